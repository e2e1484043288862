"""What the form of a formula tells a solver: its degree, its linear part and its L1 term."""

import math
from collections.abc import Collection, Sequence

from symgrad.algebra import factorise
from symgrad.calculus import derivative
from symgrad.expr import (
    ONE,
    Apply,
    Blocks,
    Cases,
    Diagonal,
    Hadamard,
    Inner,
    Integral,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Quotient,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    Transpose,
    WeightedNorm,
    hadamard,
    substitute,
    transform,
    zeros,
)

_LINEAR_IN_THE_FIRST = (Transpose, Trace, Total, Diagonal, Part, Sum, Table, Integral, Quotient)


def degree(root: Node, variables: Collection[Name]) -> float:
    """An upper bound on the degree as a polynomial in the variables, or infinity."""
    known: dict[Node, float] = dict.fromkeys(variables, 1)

    def of(node: Node) -> float:
        if node not in known:
            known[node] = 0 if node.free.isdisjoint(variables) else by_rule(node)
        return known[node]

    def by_rule(node: Node) -> float:
        match node:
            case Plus() | Blocks():
                return max(map(of, node.args))
            case Times() | Hadamard() | Inner():
                return sum(map(of, node.args))
            case Cases() if not any(of(condition) for _, condition in node.branches):
                return max(map(of, node.args))
            case Power(Norm(body, Number(2)), Number(2)):
                return 2 * of(body)
            case Power(WeightedNorm(body, weight), Number(2)):
                return 2 * of(body) + of(weight)
            case Power(base, Number(int(count))) | MatrixPower(base, Number(int(count))):
                return count * of(base) if count > 0 else math.inf
        linear = isinstance(node, _LINEAR_IN_THE_FIRST) and not any(map(of, node.args[1:]))
        return of(node.args[0]) if linear else math.inf

    return of(root)


def linear_part(model: Node, parameters: Sequence[Name]) -> list[Name]:
    """As many parameters as can be found in which the model is linear, all at once."""
    each = [name for name in parameters if degree(model, [name]) <= 1]
    if degree(model, each) <= 1:
        return each
    clashes = {a: sum(degree(model, [a, b]) > 1 for b in each) for a in each}
    chosen: list[Name] = []
    for name in sorted(each, key=clashes.__getitem__):
        if degree(model, [*chosen, name]) <= 1:
            chosen.append(name)
    return [name for name in each if name in chosen]


def without_l1(cost: Node, variables: Sequence[Name]) -> tuple[Node, list[Node] | None]:
    """Split off Σ weightₖ |θₖ|, however it is written. Gives the weights of each variable."""
    sizes = {name: Name(f"size of {name.text}", name.shape) for name in variables}

    def size_of(node: Node) -> Node | None:
        if isinstance(node, Part) and node.base in sizes:
            return node.with_args([sizes[node.base], *node.indices])
        moving, fixed = factorise(node).partition(lambda base: not base.free.isdisjoint(sizes))
        if fixed.node is ONE or moving.node is node:
            return sizes.get(node)
        inner = size_of(moving.node)
        return inner and hadamard(Apply("abs", fixed.node), inner)

    def marked(node: Node) -> Node:
        match node:
            case Apply("abs", (body,)):
                return size_of(body) or node
            case Norm(body, Number(1)) if size := size_of(body):
                return Total(size)
        return node

    rewritten = transform(cost, marked)
    if rewritten is cost:
        return cost, None
    weights = [derivative(rewritten, size) for size in sizes.values()]
    if not all(weight.free.isdisjoint([*sizes, *sizes.values()]) for weight in weights):
        return cost, None
    smooth = substitute(rewritten, {size: zeros(size.shape) for size in sizes.values()})
    return transform(smooth, lambda node: node, tidy=True), weights
