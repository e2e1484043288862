"""Equality constraints, by Lagrange multipliers."""

from dataclasses import replace

from symgrad.algebra import (
    inner,
    is_positive,
    is_symmetric,
    tidy,
)
from symgrad.calculus.stationary.design import Restatement
from symgrad.errors import Unsupported
from symgrad.expr import (
    MINUS_ONE,
    TWO,
    Definition,
    Given,
    Index,
    Name,
    Norm,
    Power,
    Relation,
    Trait,
    Use,
    fresh_text,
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
    for constraint in form.constraints:
        if constraint.sign != "=" or any(isinstance(name, Index) for name in constraint.free):
            raise Unsupported(
                f"Lagrange multipliers cannot take {constraint}: they need an equation, "
                "in whole vectors and not entry by entry."
            )
        gap = minus(*smooth(constraint).args)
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


def smooth(constraint: Relation) -> Relation:
    """‖u‖ = c as ‖u‖² = c², whose gradient is linear."""
    match constraint.args:
        case Norm(_, order) as length, radius if order is TWO and is_positive(radius):
            return constraint.with_args([Power(length, TWO), tidy(Power(radius, TWO))])
    return constraint
