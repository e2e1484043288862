"""A derivative that is asked for as a formula gets the steps of the method that gives it."""

from dataclasses import replace as changed

from symgrad.calculus import methods
from symgrad.calculus.script import Script
from symgrad.calculus.working_out import linearity
from symgrad.errors import SymgradError
from symgrad.expr import (
    TWO,
    At,
    Definition,
    Derivative,
    Directional,
    Given,
    Name,
    Node,
    Norm,
    Part,
    Quotient,
    Relation,
    Use,
    Working,
    equation,
    fresh_text,
    letters_in,
    replace,
)

Point = dict[Name, Node]


def take_over(script: Script, working: Working) -> None:
    script.steps += working.steps
    script.remarks += working.remarks
    script.require(working.conditions)


def write_derivative(
    script: Script, formula: Node, unit: bool, valued: set[str]
) -> tuple[Relation | None, Point]:
    """If the formula is a derivative, perhaps at a point, derive it in letters.

    `valued` holds the texts of the names that will get numbers.
    """
    core, point = formula, {}
    while isinstance(core, At):
        point[core.variable] = core.value
        core = core.body
    if unit and not isinstance(core, Directional):
        raise SymgradError("Only a directional derivative, such as D[u]f(x), has a unit direction.")
    if isinstance(core, Directional) and not core.differential:
        result = _write_slope(script, core, unit, valued)
    elif isinstance(core, Derivative) and (working := _derivation(script.given, core)):
        take_over(script, working)
        result = equation(core, working.results[0].right)
    else:
        return None, point
    return equation(*(replace(formula, {core: side}) for side in result.args)), point


def _write_slope(script: Script, whole: Directional, unit: bool, valued: set[str]) -> Relation:
    direction = linearity.direction_of(whole)
    own = direction.free.difference(whole.body.free, *(count.free for count in direction.shape))
    is_open = any(name.text not in valued for name in own)
    if unit and is_open:
        return linearity.write_steepest_ascent(script, whole)
    problem = _about(script.given, whole.body, tuple(whole.moves))
    working = methods.directional(problem, whole.moves, script.detail)
    take_over(script, working)
    slope = equation(whole, working.results[0].right)
    if not unit:
        return linearity.write_linearity(script, slope) if not valued else slope
    scaled = Quotient(slope.right, Norm(direction, TWO))
    script.start(linearity.of_unit_length(whole), scaled, "linear in the direction")
    return script.steps[-1].formula


def _about(given: Given, body: Node, variables: tuple[Name, ...]) -> Given:
    """The problem whose cost is `body`."""
    if not isinstance(body, Use) or body.arguments != body.definition.bound:
        text = fresh_text("gfhq", letters_in(body, *given.names, *given.definitions))
        body = Use(Definition(Name(text, body.shape), body, *variables), *variables)
    return changed(given, cost=body, variables=variables)


def _derivation(given: Given, pending: Derivative) -> Working | None:
    body, variable = pending.args
    whole = variable.base if isinstance(variable, Part) else variable
    if not isinstance(whole, Name) or pending.sign == "row":
        return None
    if isinstance(body, Derivative):
        twice = body.variable is variable is whole and body.body.is_scalar
        return methods.hessian(_about(given, body.body, (whole,))) if twice else None
    problem = _about(given, body, (whole,))
    if isinstance(variable, Part):
        return methods.partial(problem, variable) if body.is_scalar and variable.is_scalar else None
    return methods.gradient(problem) if body.is_scalar else methods.jacobian(problem)
