"""What the second-derivative test needs to know at one point."""

from collections.abc import Sequence

from symgrad import oracle
from symgrad.algebra import (
    expand,
    factorise,
    ink,
    is_positive,
    negated,
    shortest,
    simplify,
    terms_of,
    tidy,
    vectorise,
)
from symgrad.calculus.derivatives import derivative
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.elimination import Point, value_at
from symgrad.calculus.stationary.slopes import gradients_of
from symgrad.calculus.working_out.explicit import (
    Exact,
    cells_of,
    flipped,
    grid_of,
    matrix,
    numbers_in,
)
from symgrad.expr import (
    Given,
    Inner,
    Name,
    Node,
    Relation,
    expand_definitions,
    minus,
    plus,
    replace,
    substitute,
    times,
    zeros,
)


def packed(point: Point) -> Point:
    return {name: vectorise(expand_definitions(value)) for name, value in point.items()}


def is_level(given: Given, point: Point) -> bool:
    """Whether the slopes by these variables vanish at the point, whatever the others are."""
    slopes = [substitute(g.right, point) for g in gradients_of(Script(given), given)]
    return all(oracle.compare(s, zeros(s.shape), given.facts).equal for s in slopes)


def in_the_solution(hessian: Node, point: Point) -> Node:
    """The solution read backwards: where λ = (1/n) ∑xᵢ, the Hessian's ∑xᵢ is nλ."""
    for name, value in [*point.items(), *packed(point).items()]:
        term = factorise(value)
        if plain := [base for base, exponent in term.factors if exponent == 1]:
            data = max(plain, key=ink)
            if data.shape == name.shape:
                scale = term.without(data).scalar ** -1
                hessian = replace(hessian, {data: times(scale.node, name)})
    if isinstance(hessian, Inner):
        return Inner(simplify(expand(hessian.left)), hessian.right)
    return _signs_in_front(shortest(simplify(hessian), simplify(expand(hessian))))


def _signs_in_front(node: Node) -> Node:
    """n/(p − 1) as −n/(1 − p), where 1 − p is known to be positive."""
    term = factorise(node)
    for base, exponent in term.factors:
        if exponent % 2 == 1 and is_positive(turned := _turned_round(base)):
            term = term.without(base).scaled(-1) * factorise(turned) ** exponent
    return term.node


def _turned_round(node: Node) -> Node:
    """b − a for a − b."""
    return plus(*(tidy(negated(part)) for part in reversed(terms_of(node))))


def tangents_at(
    constraints: Sequence[Relation], variables: Sequence[Name], point: Point
) -> Node | None:
    """A basis, as columns, of the directions in which the constraints hold to first order."""
    gaps = [minus(*constraint.args) for constraint in constraints]
    if not all(part.is_scalar for part in (*gaps, *variables)):
        return None
    slopes = [[derivative(gap, name) for name in variables] for gap in gaps]
    there = value_at(matrix(slopes), point)
    if there is None or (grid := numbers_in(there)) is None:
        return None
    exact = Exact()
    basis = exact.basis(exact.out(grid).nullspace(simplify=True))
    return matrix(flipped([cells_of(grid_of(vector) or []) for vector in basis])) if basis else None
