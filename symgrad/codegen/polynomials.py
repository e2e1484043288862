"""Sums and products of tensors, kept open so that they can be evaluated in the best order.

A product holds any number of factors, each to a whole power, and may sum over axes. So one op
stands for a matrix chain, a trace, an inner product or a sum over samples.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

from symgrad.codegen.tensors import (
    UNIT,
    Axis,
    Op,
    Sizes,
    Tensor,
    amount,
    constant,
    count,
    make,
    sizes_of,
)
from symgrad.expr import Node

Factor = tuple[Tensor, int]

MOST_FACTORS = 10  # ordering a product takes cubic time, so longer ones are not merged into others
MOST_TERMS = 32  # that multiplying out may give


def add(terms: Iterable[Tensor]) -> Tensor:
    """The sum, with like terms collected and its sign taken out, so that a − b is b − a's op."""
    scales: dict[Tensor, float] = {}
    for term in terms:
        scales[term.unscaled] = scales.get(term.unscaled, 0) + term.scale
    kept = sorted((t.times(scale) for t, scale in scales.items() if scale), key=_place)
    if len(kept) < 2:
        return kept[0] if kept else constant(0)
    sign = math.copysign(1, scales.get(constant(1)) or kept[0].scale)
    return make("sum", [term.times(sign) for term in kept]).times(sign)


def subtract(left: Tensor, right: Tensor) -> Tensor:
    return add([left, right.times(-1)])


def terms_of(tensor: Tensor) -> list[Tensor]:
    return [t.times(tensor.scale) for t in tensor.operands] if tensor.kind == "sum" else [tensor]


def factors_of(tensor: Tensor) -> tuple[list[Factor], dict[Axis, Node]]:
    """The factors besides the scale, and the axes that are summed over."""
    if tensor.kind != "product":
        return ([] if tensor.op is UNIT else [(tensor.unscaled, 1)]), {}
    operands, over = tensor.opened()
    return list(zip(operands, tensor.op.detail, strict=True)), over


def is_entrywise(tensor: Tensor) -> bool:
    """Whether the tensor's op uses up no axis."""
    return len(tensor.op.sizes) == tensor.op.ndim


def eye(first: Axis, second: Axis, size: Node) -> Tensor:
    return make("eye", [count(size)], new={first: size, second: size})


def times(*tensors: Tensor, over: Sizes | None = None) -> Tensor:
    return multiply([(tensor, 1) for tensor in tensors], over)


def multiply(factors: Iterable[Factor], over: Sizes | None = None) -> Tensor:
    """The product of the factors, summed `over` some axes."""
    over = dict(over or {})
    scale, merged = _merged(factors)
    merged = _merged(_without_eyes(_flattened(merged, over), over))[1]
    if not scale:
        return constant(0)
    if (position := _sum_to_open(merged, over)) is not None:
        return multiplied_out(merged, position, over).times(scale)
    present = sizes_of(tensor for tensor, _ in merged)
    if absent := [(amount(size), 1) for axis, size in over.items() if axis not in present]:
        over = {axis: size for axis, size in over.items() if axis in present}
        return multiply([*merged, *absent], over).times(scale)
    if not merged:
        return constant(scale)
    if len(merged) == 1 and merged[0][1] == 1 and not over:
        return merged[0][0].times(scale)
    merged.sort(key=lambda factor: _place(factor[0]))
    tensors, powers = zip(*merged, strict=True)
    return make("product", tensors, powers, over=over).times(scale)


def multiplied_out(factors: Sequence[Factor], position: int, over: Sizes) -> Tensor:
    """The product, distributed over the sum at `position`."""
    rest = [*factors[:position], *factors[position + 1 :]]
    return add(multiply([(term, 1), *rest], over) for term in terms_of(factors[position][0]))


def is_sparse(tensor: Tensor) -> bool:
    """Whether some term is diagonal or banded, so that it should never be written out."""
    return _is_sparse(tensor.op)


@lru_cache(maxsize=1024)
def _is_sparse(op: Op) -> bool:
    if op.kind in ("sum", "product") and op.ndim >= 2:
        return any(_is_sparse(operand.op) for operand in op.operands)
    return op.kind in ("eye", "band")


def _place(tensor: Tensor) -> tuple[int, int, int]:
    return tensor.op.order


def _merged(factors: Iterable[Factor]) -> tuple[float, list[Factor]]:
    """The product of the scales, and each tensor once with its total power."""
    scale = 1.0
    powers: dict[Tensor, int] = {}
    for tensor, power in factors:
        if tensor.scale != 1:
            base = tensor.scale if power > 0 else 1 / tensor.scale if tensor.scale else math.inf
            scale *= math.prod([base] * abs(power))
            tensor = tensor.unscaled
        if tensor.op is not UNIT:
            powers[tensor] = powers.get(tensor, 0) + power
    return scale, [(tensor, power) for tensor, power in powers.items() if power]


def _flattened(factors: list[Factor], over: dict[Axis, Node]) -> list[Factor]:
    """Open the products among the factors, adding their summed axes to `over`.

    A vector such as Xw stays closed, being cheap and often shared, unless an inverse may need it.
    """
    solving = any(tensor.kind == "inverse" for tensor, _ in factors)
    flat: list[Factor] = []
    for tensor, power in factors:
        if (
            tensor.kind == "product"
            and len(flat) + len(tensor.op.operands) <= MOST_FACTORS
            and (is_entrywise(tensor) or (power == 1 and len(tensor.axes) >= 2 - solving))
        ):
            inner, summed = factors_of(tensor)
            flat += [(factor, own * power) for factor, own in inner]
            over.update(summed)
        else:
            flat.append((tensor, power))
    return flat


def _without_eyes(factors: list[Factor], over: dict[Axis, Node]) -> list[Factor]:
    """Σⱼ δᵢⱼ xⱼ = xᵢ. The axes that go are taken out of `over`."""
    for position, (tensor, power) in enumerate(factors):
        if tensor.kind != "eye" or power < 0:
            continue
        gone, kept = tensor.axes if tensor.axes[0] in over else tensor.axes[::-1]
        if gone == kept or gone in over:
            if gone != kept:
                del over[gone]
            rest = [*factors[:position], *factors[position + 1 :]]
            return _without_eyes([(t.renamed({gone: kept}), p) for t, p in rest], over)
    return factors


def _sum_to_open(factors: list[Factor], over: Sizes) -> int | None:
    """The position of a sum that would be needlessly large if it were added up first."""
    if len(factors) == 1 and factors[0][1] == 1 and _is_sum_of_dots(factors[0][0], over):
        return 0
    wide = [
        position
        for position, (tensor, power) in enumerate(factors)
        if tensor.kind == "sum" and power == 1 and _is_wasteful(tensor, over)
    ]
    terms = math.prod(len(factors[position][0].op.operands) for position in wide)
    return wide[0] if wide and (len(wide) == 1 or terms <= MOST_TERMS) else None


def _is_sum_of_dots(total: Tensor, over: Sizes) -> bool:
    """Σ (ab + cd) is two dot products. A difference stays whole, since its terms may cancel."""
    return (
        total.kind == "sum"
        and len(total.axes) == 1
        and total.axes[0] in over
        and all(term.kind == "product" and term.scale > 0 for term in total.op.operands)
    )


def _is_wasteful(total: Tensor, over: Sizes) -> bool:
    if len(set(total.axes)) < len(total.axes):
        return True
    if over.keys().isdisjoint(total.axes):
        return False
    return is_sparse(total) or (
        len(total.axes) > 2
        and all(term.kind == "product" or len(term.axes) < 3 for term in total.op.operands)
        and any(len(term.axes) > 2 for term in total.op.operands)
    )
