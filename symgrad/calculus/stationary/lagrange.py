"""Equality constraints, by Lagrange multipliers."""

from dataclasses import replace

from symgrad.algebra import (
    expand,
    factorise,
    inner,
    is_negative,
    is_symmetric,
    negated,
    same,
    terms_of,
    tidy,
)
from symgrad.calculus.stationary.affine import apart, coefficients, sandwiches
from symgrad.calculus.stationary.design import Restatement
from symgrad.calculus.stationary.elimination import Stage
from symgrad.calculus.stationary.moves import Goal, Move
from symgrad.calculus.stationary.rearranging import moves_towards
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.explicit import Exact, matrix, numbers_in
from symgrad.errors import Unsupported
from symgrad.expr import (
    MINUS_ONE,
    ONE,
    TWO,
    Definition,
    Given,
    Index,
    Name,
    Node,
    Norm,
    Power,
    Prose,
    Relation,
    Times,
    Trait,
    Use,
    equation,
    expand_definitions,
    fresh_text,
    is_zero,
    letters_in,
    minus,
    plus,
    times,
)


def write_lagrangian(form: Restatement) -> tuple[Given, list[Name]]:
    """The problem of making L = f − Σ λ(g − c) stationary, and its multipliers."""
    given = form.script.given
    taken = letters_in(*given.names, *given.definitions, *given.constraints)
    multipliers, terms = [], []
    for constraint in given.constraints:
        if constraint.sign != "=" or any(isinstance(name, Index) for name in constraint.free):
            raise Unsupported(
                f"Lagrange multipliers cannot take {constraint}: they need an equation, "
                "in whole vectors and not entry by entry."
            )
        gap = expand_definitions(minus(*constraint.args))
        letters = ["Lambda", "Gamma"] if gap.is_matrix else ["lambda", "mu", "nu", "kappa"]
        taken.add(text := fresh_text(letters, taken))
        symmetric = gap.is_matrix and is_symmetric(tidy(gap))
        multipliers.append(Name(text, gap.shape, [Trait.SYMMETRIC] * symmetric))
        terms.append(times(MINUS_ONE, inner(multipliers[-1], gap)))
    unknowns = (*form.variables, *multipliers)
    definition = Definition(Name(fresh_text("LFG", taken)), plus(form.body, *terms), *unknowns)
    lagrangian = Use(definition, *unknowns)
    form.script.define(lagrangian, definition.body, "the Lagrangian")
    return replace(form.given, cost=lagrangian, constraints=()), multipliers


def as_eigenproblem(stage: Stage, unknown: Name) -> Stage | None:
    """The stage, taken to Su = λu if it is an equation of that kind: Su = λBu, or SU = UΛ."""
    linear, constant = apart(stage.start.left, [unknown])
    if unknown.is_scalar or not is_zero(constant) or not sandwiches(linear, unknown):
        return None
    moves = moves_towards(stage.start, Goal(unknown))[:1]
    if moves and not is_zero(moves[0].equation.right):
        moves = []
    parts = terms_of(expand((moves[0].equation if moves else stage.start).left))
    scaled = [part for part in parts if _eigenvalue(part, unknown) is not None]
    if len(scaled) != 1 or len(parts) == 1 or not is_negative(scaled[0]):
        return None
    left = tidy(plus(*(part for part in parts if part is not scaled[0])))
    last = Move(equation(left, tidy(negated(scaled[0]))), Prose("rearrange"))
    return Stage(stage.start, stage.reason, [*moves, last])


def _eigenvalue(term: Node, unknown: Name) -> Node | None:
    """The letter that scales the unknown in this term."""
    parts = factorise(term)
    match parts.scalar.factors, parts.chain:
        case ((Name() as letter, 1),), _:
            return letter
        case (), (first, Name() as letter) if first is unknown:
            return letter
    return None


def eigen_remarks(form: Restatement, ending: Relation, unknown: Name) -> list[Prose]:
    value = _eigenvalue(ending.right, unknown)
    if value is None or not unknown.is_column:
        return [Prose("So the columns of {} span an invariant subspace.", unknown)]
    plain = same(ending.right, times(value, unknown))
    kind = "an eigenvector" if plain else "a generalised eigenvector"
    remarks = [Prose("So {} is {}, with the eigenvalue {}.", unknown, kind, value)]
    unit = factorise(ending.right).without(value).node
    normalised = any(
        same(minus(*constraint.args), minus(inner(unknown, unit), ONE))
        or (plain and same(constraint.left, _squared(unknown)) and constraint.right is ONE)
        for constraint in form.script.given.constraints
    )
    if normalised and same(form.body, inner(unknown, ending.left)):
        remarks.append(
            Prose(
                "There {}, so the largest eigenvalue is the maximum, the smallest the minimum.",
                equation(form.cost, value),
            )
        )
    return remarks


def write_eigenvectors(calculator: Calculator, ending: Relation) -> None:
    """Sv = λv for each eigenvalue of a matrix in numbers, where they are short to write."""
    *links, unknown = factorise(ending.right).chain
    sides = coefficients(ending.left, unknown) if unknown.is_column and not links else None
    grid = sides and numbers_in(calculator.value(sides[0]))
    if not grid:
        return
    exact = Exact()
    stock = exact.out(grid)
    if any(factor.degree() > 2 for factor, _ in stock.charpoly().factor_list()[1]):
        calculator.script.remarks.append(Prose("These eigenvalues have no short closed form."))
        return
    pairs = [(value, vector) for value, _, basis in stock.eigenvects() for vector in basis]
    for value, vector in sorted((pair for pair in pairs if pair[0].is_real), key=lambda p: -p[0]):
        (scaled,), factor = exact.basis([vector.expand()]), exact.back(value)
        reason = Prose("an eigenvector for {}", factor)
        calculator.script.start(Times(matrix(grid), scaled), Times(factor, scaled), reason)


def _squared(vector: Node) -> Node:
    return Power(Norm(vector, TWO), TWO)
