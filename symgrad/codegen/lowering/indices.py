"""Rules for index notation and for conditions.

An index whose bounds depend on another index runs over the widest range that it ever has, and a
mask leaves out the rest.
"""

from functools import reduce

from symgrad.codegen.lowering.scope import Scope, axes_of, rule
from symgrad.codegen.polynomials import eye, is_sparse, times
from symgrad.codegen.stability import stable_product
from symgrad.codegen.tensors import COLUMN, ROW, Axis, Tensor, call, constant, count, filled, make
from symgrad.errors import Unsupported
from symgrad.expr import (
    ONE,
    ZERO,
    Column,
    Entry,
    Index,
    Indicator,
    Name,
    Node,
    Number,
    Part,
    Product,
    Relation,
    Row,
    Sum,
    Table,
    Times,
    Trait,
    linear_form,
    offset,
)

_COMPARISONS = {
    "=": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater",
    ">=": "greater_equal",
}  # fmt: skip


def _runs(node: Node, scope: Scope) -> bool:
    """Whether the node depends on a name that runs along an axis."""
    return not node.free.isdisjoint(scope.bound)


def _extreme(bound: Node, scope: Scope, highest: bool) -> Node:
    """The highest or lowest value of a bound, as the indices in it run."""
    if not _runs(bound, scope):
        return bound
    terms = []
    for part, weight in linear_form(bound).items():
        if isinstance(part, Index) and part in scope.bound:
            upper = highest == (weight > 0)
            part = _extreme(part.last if upper else part.first, scope, upper)
        elif _runs(part, scope):
            raise Unsupported(f"The bound {bound} must be linear in the indices around it.")
        terms.append(Times(Number(weight), part))
    return offset(*terms)


def _range(index: Index, scope: Scope) -> tuple[Node, Node]:
    """The first value on the index's axis, and the length of that axis."""
    first, last = _extreme(index.first, scope, False), _extreme(index.last, scope, True)
    return first, offset(last) if first is ONE else offset(last, ONE, less=[first])


def _positions(axis: Axis, first: Node, size: Node) -> Tensor:
    return make("positions", [count(first), count(size)], new={axis: size})


def _entered(index: Index, scope: Scope) -> tuple[Scope, Node, list[Tensor]]:
    """The scope in which an index runs, the length of its axis, and the masks for its bounds."""
    first, size = _range(index, scope)
    inner = scope.inside(index, _positions(index, first, size))
    limits = [Relation(index, ">=", index.first), Relation(index, "<=", index.last)]
    return inner, size, [inner.lower(limit) for limit in limits if _runs(limit.right, scope)]


@rule(Sum)
def _sum(node: Sum, scope: Scope) -> Tensor:
    inner, size, masks = _entered(node.index, scope)
    return stable_product([(t, 1) for t in (inner.lower(node.body), *masks)], {node.index: size})


@rule(Product)
def _product(node: Product, scope: Scope) -> Tensor:
    inner, size, masks = _entered(node.index, scope)
    body = reduce(
        lambda t, mask: call("where", mask, t, constant(1)), masks, inner.lower(node.body)
    )
    return make("prod", [filled(body, {node.index: size})], cores=[[node.index]])


@rule(Table)
def _table(node: Table, scope: Scope) -> Tensor:
    labels: dict[Axis, Axis] = {ROW: COLUMN}
    for index, axis in zip(node.bound, (ROW, COLUMN), strict=False):
        inner, size, masks = _entered(index, scope)
        if masks:
            raise Unsupported(f"The length of {node} changes with an index. Write it as a sum.")
        scope = scope.inside(index, scope.lower(index.first)) if size is ONE else inner
        labels[index] = axis
    return scope.lower(node.body).renamed(labels)


@rule(Entry, Row, Column)
def _part(node: Part, scope: Scope) -> Tensor:
    sizes = axes_of(node.base)
    one_of_a_row = isinstance(node, Entry) and len(node.indices) == 1 and node.base.is_row
    axes = [COLUMN] if isinstance(node, Column) or one_of_a_row else [ROW, COLUMN]
    tensor = scope.lower(node.base)
    for axis, index, origin in zip(axes, node.indices, node.origins, strict=False):
        if axis in tensor.axes:
            tensor = _taken(tensor, axis, sizes[axis], index, origin, scope)
    return tensor.renamed({COLUMN: ROW})


def _taken(
    tensor: Tensor, axis: Axis, size: Node, index: Node, origin: int, scope: Scope
) -> Tensor:
    """The tensor at `index` of one of its axes: the same array, a slice, or picked entries."""
    weights, rest = _affine(index, scope) or ({}, ZERO)
    runner = next(iter(weights)) if [*weights.values()] == [1] else None
    if runner is not None:
        first, length = _range(runner, scope)
        start = offset(first, rest, less=[Number(origin)])
        if start is ZERO and length is size:
            same = tensor.renamed({axis: runner})
            return times(same) if runner in tensor.axes else same
        if is_sparse(tensor):
            return times(
                tensor, _diagonals({runner: length, axis: size}, start, start), over={axis: size}
            )
    position = scope.lower(offset(index, less=[Number(origin)]))
    if is_sparse(tensor):
        chosen = call("indicator", call("equal", _positions(axis, ZERO, size), position))
        return times(tensor, chosen, over={axis: size})
    lenient = scope.lenient
    if runner is None or runner in tensor.axes:
        picked = make("pick", [tensor.unscaled, position], lenient, cores=[[axis], []])
        return picked.times(tensor.scale)
    operands = [tensor.unscaled, count(start), count(length)]
    sliced = make("window", operands, lenient, cores=[[axis], [], []], new={runner: length})
    return sliced.times(tensor.scale)


def _affine(node: Node, scope: Scope) -> tuple[dict[Index, int], Node] | None:
    """The weight of each running index and the whole number that is added, if that is all."""
    if not node.is_scalar:
        return None
    weights: dict[Index, int] = {}
    rest = []
    for part, weight in linear_form(node).items():
        whole = part is ONE or (isinstance(part, Name) and part.assumed(Trait.WHOLE))
        if not whole or weight.denominator != 1:
            return None
        if part in scope.bound:
            if not scope.bound[part].axes:
                return None
            weights[part] = int(weight)
        else:
            rest.append(Times(Number(weight), part))
    return weights, offset(*rest)


@rule(Indicator)
def _indicator(node: Indicator, scope: Scope) -> Tensor:
    return times(*scope.each(node.args))


@rule(Relation)
def _relation(node: Relation, scope: Scope) -> Tensor:
    if node.sign not in _COMPARISONS:
        raise Unsupported(f"{node} is a statement, and has no numeric value.")
    return _band(node, scope) or call(
        "indicator", call(_COMPARISONS[node.sign], *scope.each(node.args))
    )


def _band(relation: Relation, scope: Scope) -> Tensor | None:
    """A comparison of two indices, as the diagonals from `low` to `high` of a matrix."""
    if relation.sign == "!=" or not relation.is_scalar:
        return None
    weights, rest = _affine(offset(relation.left, less=[relation.right]), scope) or ({}, ZERO)
    if sorted(weights.values()) != [-1, 1]:
        return None
    column, row = sorted(weights, key=lambda index: weights[index])
    (top, height), (left, width) = _range(row, scope), _range(column, scope)
    # Counted from 0, the relation compares row + level with column.
    level = offset(top, rest, less=[left])
    limits = {
        "=": (level, level),
        "<=": (level, None),
        "<": (offset(level, ONE), None),
        ">=": (None, level),
        ">": (None, offset(level, less=[ONE])),
    }[relation.sign]
    return _diagonals({row: height, column: width}, *limits)


def _diagonals(sizes: dict[Axis, Node], low: Node | None, high: Node | None) -> Tensor:
    (row, height), (column, width) = sizes.items()
    if low is high is ZERO and height is width:
        return eye(row, column, height)
    return make("band", [count(n) for n in (height, width, low, high)], (low, high), new=sizes)
