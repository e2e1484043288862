"""Evaluating a product two factors at a time, in a cheap order."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations

from symgrad.codegen.polynomials import factors_of, is_entrywise
from symgrad.codegen.tensors import Axis, Op, Tensor, call, constant, count, filled, make, sizes_of
from symgrad.expr import Name, Node, Shape, offset

# These factors are applied to another one where possible, and only else written out.
IMPLICIT = ("inverse", "pseudoinverse", "band")
MOST_PAIRS = 64  # that are weighed for each step, so that a long product compiles quickly


def is_narrow(height: float, width: float) -> bool:
    """Whether a matrix is fastest kept column by column, so that NumPy's inner loops run long."""
    return width <= 64 and width < height


@dataclass
class Contractor:
    estimate: Callable[[Node], float]  # of a size
    written_out: Callable[[Tensor], Tensor]  # gives an operand that NumPy can compute
    varying: frozenset[Name] | None  # what has none of these is computed only once
    shapes: set[Shape] = field(default_factory=set)  # of the matrices that are given
    _made: set[Op] = field(default_factory=set)

    def contract(self, factors: list[Tensor], over: set[Axis]) -> Tensor:
        factors = _with_pseudoinverse(factors, over)
        while True:
            factors = [self._reduced(t, _own(factors, over, i)) for i, t in enumerate(factors)]
            if len(factors) == 1:
                return self._explicit(factors[0])
            pairs = list(combinations(range(len(factors)), 2))
            meeting = [(i, j) for i, j in pairs if {*factors[i].axes} & {*factors[j].axes}]
            pairs = (meeting or pairs)[:MOST_PAIRS]
            i, j = pairs[0] if len(pairs) == 1 else min(pairs, key=self._ranking(factors, over))
            joined = self._joined(factors[i], factors[j], _own(factors, over, i, j))
            self._made.add(joined.op)
            factors = [joined, *(t for k, t in enumerate(factors) if k not in (i, j))]

    def is_fixed(self, *tensors: Tensor) -> bool:
        varying = self.varying
        return varying is not None and all(varying.isdisjoint(t.op.names) for t in tensors)

    def _explicit(self, tensor: Tensor) -> Tensor:
        return self.written_out(tensor) if tensor.kind in IMPLICIT else tensor

    def _reduced(self, tensor: Tensor, over: set[Axis]) -> Tensor:
        if tensor.kind == "band" and over and len({*tensor.axes}) == 2:
            axis = next(axis for axis in tensor.axes if axis in over)
            ones = filled(constant(1), {axis: tensor.sizes[axis]})
            return self._reduced(self._applied(tensor, ones, axis), over - {axis})
        return make("contract", [self._explicit(tensor)], over=over) if over else tensor

    def _ranking(
        self, factors: list[Tensor], over: set[Axis]
    ) -> Callable[[tuple[int, int]], tuple[float, ...]]:
        """The pair with the least work comes first, and then the one with the least result."""
        sizes = {axis: self.estimate(size) for axis, size in sizes_of(factors).items()}

        def volume(axes: Iterable[Axis]) -> float:
            return math.prod([sizes[axis] for axis in axes])

        def rank(pair: tuple[int, int]) -> tuple[float, ...]:
            left, right = factors[pair[0]], factors[pair[1]]
            axes, summed = {*left.axes, *right.axes}, _own(factors, over, *pair)
            work, result = volume(axes), volume(axes - summed)
            if _applied_along(left, right, summed) or _applied_along(right, left, summed):
                work = min(work, result) if "band" in (left.kind, right.kind) else work
            elif left.kind in IMPLICIT or right.kind in IMPLICIT:
                work *= 1e6
            elif self._paired(left, right, summed).op in self._made:
                work = 0
            elif self.is_fixed(left, right) and (summed or len(axes) < 2):
                work = result if result <= max(volume(left.axes), volume(right.axes)) else work
                work /= 2
            return work, result

        return rank

    def _joined(self, left: Tensor, right: Tensor, summed: set[Axis]) -> Tensor:
        for matrix, other in ((left, right), (right, left)):
            inverted_once = matrix.kind == "inverse" and self.is_fixed(matrix)
            if _applied_along(matrix, other, summed) and not (
                inverted_once and not self.is_fixed(other)
            ):
                return self._applied(matrix, self._explicit(other), *summed)
        return self._paired(self._explicit(left), self._explicit(right), summed)

    def _paired(self, left: Tensor, right: Tensor, summed: set[Axis]) -> Tensor:
        pair = sorted((left, right), key=lambda tensor: tensor.op.order)
        kept = [[size for axis, size in t.sizes.items() if axis not in summed] for t in pair]
        if len(kept[0]) == len(kept[1]) == 1 and self._lies_better(*kept[1], *kept[0]):
            pair.reverse()
        return make("contract", pair, over=summed) if summed else call("multiply", *pair)

    def _lies_better(self, rows: Node, columns: Node) -> bool:
        """Whether a matrix is better laid out in this shape than transposed: as the data is."""
        height, width = self.estimate(rows), self.estimate(columns)
        if self.varying is not None and (is_narrow(height, width) or is_narrow(width, height)):
            return width > height
        return ((rows, columns) in self.shapes, height) > ((columns, rows) in self.shapes, width)

    def _applied(self, matrix: Tensor, other: Tensor, along: Axis) -> Tensor:
        transposed = matrix.axes[-1] != along
        axis = matrix.axes[-1 if transposed else -2]
        new = {axis: matrix.sizes[axis]}
        if matrix.kind == "band":
            limits = matrix.op.detail
            if transposed:
                limits = [None if end is None else offset(less=[end]) for end in limits[::-1]]
            operands = [other, count(new[axis]), *map(count, limits)]
            return make("band_times", operands, cores=[[along], [], [], []], new=new)
        [operand], inner = matrix.opened()
        core = [[*inner][number - matrix.op.ndim] for number in matrix.op.cores[0]]
        return make(
            "solve_linear" if matrix.kind == "inverse" else "least_squares",
            [self.written_out(operand), other],
            cores=[core[::-1] if transposed else core, [along]],
            new=new,
        )


def _own(factors: list[Tensor], over: set[Axis], *chosen: int) -> set[Axis]:
    """The summed axes that only the chosen factors have."""
    axes = {axis for position in chosen for axis in factors[position].axes if axis in over}
    if not axes:
        return axes
    return axes.difference(*[t.axes for k, t in enumerate(factors) if k not in chosen])


def _applied_along(matrix: Tensor, other: Tensor, summed: set[Axis]) -> bool:
    """Whether an implicit matrix meets `other` in one of its two axes, which is summed."""
    if matrix.kind not in IMPLICIT or len(summed) != 1:
        return False
    met = [axis for axis in matrix.axes[-2:] if axis in other.axes]
    return [*summed] == met and (matrix.kind != "pseudoinverse" or met == [matrix.axes[-1]])


def _with_pseudoinverse(factors: list[Tensor], over: set[Axis]) -> list[Tensor]:
    """Replace (AᵀA)⁻¹Aᵀ by one factor, which is applied by least squares."""
    for i, j in ((i, j) for i in range(len(factors)) for j in range(len(factors))):
        inverse, other = factors[i], factors[j]
        if inverse.kind != "inverse" or len(inverse.axes) != 2 or len(other.axes) != 2:
            continue
        summed = _own(factors, over, i, j) & {*inverse.axes} & {*other.axes}
        if len(summed) == 1 and (tall := _gram_root(inverse)) and tall.op is other.op:
            rows, columns = (other.axes[tall.axes.index(role)] for role in ("long", "short"))
            if columns in summed and rows not in inverse.axes:
                [kept] = {*inverse.axes} - summed
                new = {kept: other.sizes[columns], rows: other.sizes[rows]}
                pseudo = make("pseudoinverse", [tall], cores=[["long", "short"]], new=new)
                return [pseudo, *(t for k, t in enumerate(factors) if k not in (i, j))]
    return factors


def _gram_root(inverse: Tensor) -> Tensor | None:
    """A with its axes labelled "long" and "short", if this is the inverse of AᵀA."""
    gram = inverse.operands[0]
    if gram.kind != "product" or gram.op.detail != (1, 1) or is_entrywise(gram):
        return None
    [(left, _), (right, _)], over = factors_of(gram)
    roles = [tuple("long" if axis in over else "short" for axis in t.axes) for t in (left, right)]
    if left.op is right.op and roles[0] == roles[1] and sorted(roles[0]) == ["long", "short"]:
        return Tensor(left.op, roles[0])
    return None
