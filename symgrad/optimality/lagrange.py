"""Equality constraints, by Lagrange multipliers."""

from dataclasses import replace

from symgrad import expr as ex
from symgrad.algebra import inner, tidy
from symgrad.analysis import is_positive, is_symmetric
from symgrad.errors import Unsupported
from symgrad.optimality.restated_cost import Restatement


def write_lagrangian(form: Restatement) -> tuple[ex.Given, list[ex.Name]]:
    """The problem of making L = f − Σ λ(g − c) stationary, and its multipliers."""
    given = form.script.given
    taken = ex.letters_in(*given.names, *given.definitions, *given.constraints)
    multipliers, terms = [], []
    for constraint in form.constraints:
        if constraint.sign != "=" or any(isinstance(name, ex.Index) for name in constraint.free):
            raise Unsupported(
                f"Lagrange multipliers cannot take {constraint}: they need an equation, "
                "in whole vectors and not entry by entry."
            )
        gap = ex.minus(*smooth(constraint).args)
        letters = ["Lambda", "Gamma"] if gap.is_matrix else ["lambda", "mu", "nu", "kappa"]
        taken.add(text := ex.fresh_text(letters, taken))
        symmetric = gap.is_matrix and is_symmetric(tidy(gap))
        multipliers.append(ex.Name(text, gap.shape, [ex.Trait.SYMMETRIC] if symmetric else []))
        terms.append(ex.times(ex.MINUS_ONE, inner(multipliers[-1], gap)))
    unknowns = (*form.variables, *multipliers)
    definition = ex.Definition(
        ex.Name(ex.fresh_text("LFG", taken)), ex.plus(form.body, *terms), *unknowns
    )
    lagrangian = ex.Use(definition, *unknowns)
    form.script.define(lagrangian, definition.body, "the Lagrangian")
    return replace(form.given, cost=lagrangian, constraints=()), multipliers


def smooth(constraint: ex.Relation) -> ex.Relation:
    """‖u‖ = c as ‖u‖² = c², whose gradient is linear."""
    match constraint.args:
        case ex.Norm(_, order) as length, radius if order is ex.TWO and is_positive(radius):
            return constraint.with_args([ex.Power(length, ex.TWO), tidy(ex.Power(radius, ex.TWO))])
    return constraint
