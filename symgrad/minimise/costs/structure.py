"""What the form of a formula tells a solver: its degree, its linear part and its L1 term."""

import math
from collections.abc import Collection, Sequence

from symgrad import expr as ex
from symgrad.algebra import factorise
from symgrad.calculus import derivative
from symgrad.expr import Node

_LINEAR_IN_THE_FIRST = (
    ex.Transpose,
    ex.Trace,
    ex.Total,
    ex.Diagonal,
    ex.Part,
    ex.Sum,
    ex.Table,
    ex.Integral,
    ex.Quotient,
)


def degree(root: Node, variables: Collection[ex.Name]) -> float:
    """An upper bound on the degree as a polynomial in the variables, or infinity."""
    known: dict[Node, float] = dict.fromkeys(variables, 1)

    def of(node: Node) -> float:
        if node not in known:
            known[node] = 0 if node.free.isdisjoint(variables) else by_rule(node)
        return known[node]

    def by_rule(node: Node) -> float:
        match node:
            case ex.Plus() | ex.Blocks():
                return max(map(of, node.args))
            case ex.Times() | ex.Hadamard() | ex.Inner():
                return sum(map(of, node.args))
            case ex.Cases() if not any(of(condition) for _, condition in node.branches):
                return max(map(of, node.args))
            case ex.Power(ex.Norm(body, ex.Number(2)), ex.Number(2)):
                return 2 * of(body)
            case ex.Power(ex.WeightedNorm(body, weight), ex.Number(2)):
                return 2 * of(body) + of(weight)
            case ex.Power(base, ex.Number(int(count))) | ex.MatrixPower(
                base, ex.Number(int(count))
            ):
                return count * of(base) if count > 0 else math.inf
        linear = isinstance(node, _LINEAR_IN_THE_FIRST) and not any(map(of, node.args[1:]))
        return of(node.args[0]) if linear else math.inf

    return of(root)


def linear_part(model: Node, parameters: Sequence[ex.Name]) -> list[ex.Name]:
    """As many parameters as can be found in which the model is linear, all at once."""
    each = [name for name in parameters if degree(model, [name]) <= 1]
    if degree(model, each) <= 1:
        return each
    clashes = {a: sum(degree(model, [a, b]) > 1 for b in each) for a in each}
    chosen: list[ex.Name] = []
    for name in sorted(each, key=clashes.__getitem__):
        if degree(model, [*chosen, name]) <= 1:
            chosen.append(name)
    return [name for name in each if name in chosen]


def without_l1(cost: Node, variables: Sequence[ex.Name]) -> tuple[Node, list[Node] | None]:
    """Split off Σ weightₖ |θₖ|, however it is written. Gives the weights of each variable."""
    sizes = {name: ex.Name(f"size of {name.text}", name.shape) for name in variables}

    def size_of(node: Node) -> Node | None:
        if isinstance(node, ex.Part) and node.base in sizes:
            return node.with_args([sizes[node.base], *node.indices])
        moving, fixed = factorise(node).partition(lambda base: not base.free.isdisjoint(sizes))
        if fixed.node is ex.ONE or moving.node is node:
            return sizes.get(node)
        inner = size_of(moving.node)
        return inner and ex.hadamard(ex.Apply("abs", fixed.node), inner)

    def marked(node: Node) -> Node:
        match node:
            case ex.Apply("abs", (body,)):
                return size_of(body) or node
            case ex.Norm(body, ex.Number(1)) if size := size_of(body):
                return ex.Total(size)
        return node

    rewritten = ex.transform(cost, marked)
    if rewritten is cost:
        return cost, None
    weights = [derivative(rewritten, size) for size in sizes.values()]
    if not all(weight.free.isdisjoint([*sizes, *sizes.values()]) for weight in weights):
        return cost, None
    smooth = ex.substitute(rewritten, {size: ex.zeros(size.shape) for size in sizes.values()})
    return ex.transform(smooth, lambda node: node, tidy=True), weights
