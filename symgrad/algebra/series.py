"""Rules for sums over an index, Kronecker deltas and unit vectors."""

from symgrad.algebra.expansion import expand, multiplied_out
from symgrad.algebra.factoring import MOST_TERMS, refactored
from symgrad.algebra.parts import apart_from, is_unit, sift
from symgrad.algebra.rules import ALWAYS, rule
from symgrad.algebra.terms import (
    Term,
    factorise,
    terms_of,
)
from symgrad.algebra.tidying import tidy
from symgrad.expr import (
    Index,
    Indicator,
    Inner,
    Node,
    Plus,
    Sum,
    Times,
    Total,
    Trace,
    plus,
    spread,
    substitute,
    walk,
)


@rule(
    Sum,
    "a Kronecker delta picks one term of its sum",
    r"x in R^n; \sum_{i=1}^n x_i \delta_{ik}",
    saving=ALWAYS,
)
def pick_term(node: Sum) -> Node | None:
    index = node.index

    def has_delta(part: Node) -> bool:
        return index in part.free and any(
            isinstance(inner, Indicator) and index in inner.free and _compares_indices(inner)
            for inner in walk(part)
        )

    if not has_delta(node.body):
        return None
    parts = [
        tidy(piece)
        for part in terms_of(node.body)
        for piece in multiplied_out(part, has_delta, MOST_TERMS) or [part]
    ]
    sifted = [sift(spread(part, node.shape), index) for part in parts]
    if all(result is None for result in sifted):
        return None
    left = [part for part, result in zip(parts, sifted, strict=True) if result is None]
    rest = [Sum(spread(plus(*left), node.shape), index)] if left else []
    return plus(*(result for result in sifted if result is not None), *rest)


def _compares_indices(indicator: Indicator) -> bool:
    return indicator.args[0].sign == "=" and all(name.is_scalar for name in indicator.free)


@rule(
    (Times, Trace, Inner, Total),
    "a unit vector picks one entry",
    "A in R^(n x n); tr(A (e_k e_l^T + e_l e_k^T))",
    saving=ALWAYS,
)
def pick_entry(node: Node) -> Node | None:
    def holds_unit(part: Node) -> bool:
        return any(is_unit(inner) and inner.free <= node.free for inner in walk(part))

    if not node.is_scalar or factorise(node).factors != ((node, 1),):
        return None
    if not any(isinstance(name, Index) for name in node.free) or not holds_unit(node):
        return None
    return expand(node, holds_unit)


@rule(Plus, "join the sums", "x in R^n; y in R^n; sum_{i=1}^n x_i y_i + sum_{j=1}^n x_j")
def join_sums(node: Plus) -> Node | None:
    found: list[tuple[int, Term, Sum]] = []
    for at, term in enumerate(map(factorise, node.args)):
        sums = [base for base, e in term.factors if isinstance(base, Sum) and e == 1]
        if len(sums) != 1:
            continue
        for before, other, series in found:
            if series.index.args == sums[0].index.args:
                series = apart_from(series, node)
                second = substitute(sums[0].body, {sums[0].index: series.index})
                bodies = (other * factorise(series.body), term.without(sums[0]) * factorise(second))
                joint = Sum(refactored(plus(*(body.node for body in bodies))), series.index)
                parts = [joint if n == before else p for n, p in enumerate(node.args) if n != at]
                return plus(*parts)
        found.append((at, term.without(sums[0]), sums[0]))
    return None


@rule(Sum, "split the sum", "x in R^n; c in R; sum_{i=1}^n (x_i + c/n)", saving=3)
def split_sum(node: Sum) -> Node | None:
    if not isinstance(node.body, Plus):
        return None
    return plus(*(Sum(spread(part, node.shape), node.index) for part in node.body.args))
