"""Isolating the direction: a formula that is linear in u is rewritten as ⟨G, u⟩.

This is also back-propagation. Each rule hands an operation's weight on to its operands.
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import Any

from symgrad.algebra import apart_from, entry, inner, row, total, unit
from symgrad.errors import Unsupported
from symgrad.expr import (
    ONE,
    ZERO,
    Blocks,
    Cases,
    Column,
    Diagonal,
    Entry,
    Hadamard,
    Index,
    Inner,
    Integral,
    Name,
    Node,
    Number,
    Part,
    Plus,
    Quotient,
    Row,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    Transpose,
    hadamard,
    identity,
    is_zero,
    ones,
    over,
    plus,
    spread,
    times,
    transpose,
    walk,
    zeros,
)

Shares = Iterator[tuple[Node, Node]]  # operands, each with its weight
Carries = Callable[[Node], bool]  # whether a formula holds the direction


def isolate(linear: Node, direction: Name, weight: Node = ONE) -> Node:
    """The G for which ⟨weight, linear⟩ = ⟨G, direction⟩."""
    if direction not in linear.free:
        return zeros(direction.shape)
    found = _propagate(linear, weight, lambda n: direction in n.free, lambda n: n is direction)
    return found.get(direction, zeros(direction.shape))


def _propagate(root: Node, weight: Node, carries: Carries, stops: Carries) -> dict[Node, Node]:
    """The weight of each node where `stops`. Deep nodes go first, so each is visited once."""
    place = {node: at for at, node in enumerate(walk(root))}
    shares = {root: [(0, weight)]}  # each with the place it came from, to keep the user's order
    queue = [(-root.depth, 0, root)]
    found = {}
    while queue:
        _, at, node = heappop(queue)
        weight = plus(*(share for _, share in sorted(shares[node], key=lambda pair: pair[0])))
        if stops(node):
            found[node] = weight
            continue
        if type(node) not in _ADJOINTS:
            raise Unsupported(f"symgrad cannot isolate the direction in {node}.")
        for operand, share in _ADJOINTS[type(node)](node, weight, carries):
            if operand not in shares:
                shares[operand] = []
                heappush(queue, (-operand.depth, place.setdefault(operand, len(place)), operand))
            shares[operand].append((at, _fitted(share, operand)))
    return found


def _fitted(share: Node, operand: Node) -> Node:
    """A scalar that met every entry collects all their weights."""
    return (
        total(share) if operand.is_scalar and not share.is_scalar else spread(share, operand.shape)
    )


def _carrier(node: Node, carries: Carries) -> tuple[Node, tuple[Node, ...], tuple[Node, ...]]:
    """The one operand that holds the direction, and those before and after it."""
    at = next(at for at, arg in enumerate(node.args) if carries(arg))
    return node.args[at], node.args[:at], node.args[at + 1 :]


def _plus(node: Plus, weight: Node, carries: Carries) -> Shares:
    return ((term, weight) for term in node.args if carries(term))


def _times(node: Times, weight: Node, carries: Carries) -> Shares:
    factor, before, after = _carrier(node, carries)
    if factor.is_scalar:
        yield factor, inner(weight, times(*before, *after))
        return
    scalars = [other for other in (*before, *after) if other.is_scalar]
    left, right = (
        [transpose(m) for m in side[::-1] if not m.is_scalar] for side in (before, after)
    )
    yield factor, times(*scalars, *left, weight, *right)


def _hadamard(node: Hadamard, weight: Node, carries: Carries) -> Shares:
    factor, before, after = _carrier(node, carries)
    yield factor, hadamard(weight, *before, *after)


def _inner(node: Inner, weight: Node, carries: Carries) -> Shares:
    factor, before, after = _carrier(node, carries)
    yield factor, times(weight, *before, *after)


def _part(node: Part, weight: Node, carries: Carries) -> Shares:
    first, *second = map(unit, node.counts, node.indices, node.origins)
    if isinstance(node, Row):
        yield node.base, times(first, transpose(weight))
    elif node.axes == (1,):
        yield node.base, times(weight, transpose(first))
    else:
        yield node.base, times(weight, first, *map(transpose, second))


def _under(binder: Node, bound: Name, weight: Node, carries: Carries) -> Shares:
    """Weights are gathered over the bound name as soon as the operand no longer depends on it."""
    found = _propagate(binder.body, weight, carries, lambda node: bound not in node.free)
    for operand, share in found.items():
        yield operand, binder.with_args([share, *binder.args[1:]])


def _sum(node: Sum, weight: Node, carries: Carries) -> Shares:
    node = apart_from(node, weight)
    return _under(node, node.index, weight, carries)


def _table(node: Table, weight: Node, carries: Carries) -> Shares:
    first, *others = node.bound
    series = apart_from(Sum(Table(node.body, *others) if others else node.body, first), weight)
    index: Index = series.index
    pick = row if node.is_matrix else entry
    origin = index.first
    if not isinstance(origin, Number):
        raise Unsupported(f"symgrad cannot isolate the direction in {node}.")
    return _under(series, index, pick(weight, index, int(origin.value)), carries)


def _cases(node: Cases, weight: Node, carries: Carries) -> Shares:
    places = [*range(0, len(node.args) - 1, 2), len(node.args) - 1]
    values = [node.args[at] for at in places]

    def chosen(shares: list[Node]) -> Node:
        args = list(node.args)
        for at, share in zip(places, shares, strict=True):
            args[at] = share
        return node.with_args(args)

    # An entrywise condition passes only through entrywise operations.
    through = (Plus, Hadamard, Quotient, Times)

    def stops(operand: Node) -> bool:
        mixes = isinstance(operand, Times) and sum(not f.is_scalar for f in operand.args) > 1
        return mixes or not isinstance(operand, through) or operand.shape != node.shape

    found = [_propagate(v, weight, carries, stops) if carries(v) else {} for v in values]
    if not node.is_scalar and any(operand.is_scalar for shares in found for operand in shares):
        found = [{value: weight} if carries(value) else {} for value in values]
    for operand in dict.fromkeys(operand for shares in found for operand in shares):
        yield operand, chosen([shares.get(operand, ZERO) for shares in found])


def _blocks(node: Blocks, weight: Node, carries: Carries) -> Shares:
    heights = [cells[0].shape[0] for cells in node.rows]
    widths = [cell.shape[1] for cell in node.rows[0]]

    def selector(sizes: list[Node], at: int) -> Node:
        cells = [identity(s) if n == at else zeros((sizes[at], s)) for n, s in enumerate(sizes)]
        return Blocks([cells]) if len(cells) > 1 else cells[0]

    alike = isinstance(weight, Blocks) and [c.shape for c in weight.args] == [
        c.shape for c in node.args
    ]
    for at, cell in enumerate(node.args):
        if carries(cell) and not is_zero(weight):
            down, across = divmod(at, len(widths))
            sides = selector(heights, down), transpose(selector(widths, across))
            yield cell, weight.args[at] if alike else times(sides[0], weight, sides[1])


def _diagonal(node: Diagonal, weight: Node, carries: Carries) -> Shares:
    share = Diagonal(weight)
    yield node.body, transpose(share) if node.body.is_row else share


_ADJOINTS: dict[type, Callable[[Any, Node, Carries], Any]] = {
    Plus: _plus,
    Times: _times,
    Hadamard: _hadamard,
    Inner: _inner,
    Quotient: lambda node, weight, _: [(node.top, over(weight, node.bottom))],
    Transpose: lambda node, weight, _: [(node.body, transpose(weight))],
    Trace: lambda node, weight, _: [(node.body, times(weight, identity(node.body.shape[0])))],
    Total: lambda node, weight, _: [(node.body, times(weight, ones(node.body.shape)))],
    Diagonal: _diagonal,
    Entry: _part,
    Row: _part,
    Column: _part,
    Sum: _sum,
    Integral: lambda node, weight, carries: _under(node, node.variable, weight, carries),
    Table: _table,
    Cases: _cases,
    Blocks: _blocks,
}
