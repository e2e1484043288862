"""What the form of the Hessian shows: convexity, and so whether a stationary point is a minimum."""

from collections.abc import Iterator
from typing import Literal

from symgrad import expr as ex
from symgrad.algebra import expand, shortest, tidy, transposed
from symgrad.analysis import obstacle
from symgrad.calculus import (
    Motion,
    Script,
    change,
    conditions,
    derivative,
    evaluate_derivatives,
    write_hessian,
)
from symgrad.exact import Calculator, UserValues, matrix, numbers_in, read_values, worked
from symgrad.expr import Node
from symgrad.optimality.affine import apart, coefficients
from symgrad.optimality.definiteness import definiteness
from symgrad.optimality.matrix_form import use_matrices
from symgrad.optimality.restated_cost import Restatement, cost_of, gradients_of

Bend = Literal["convex", "concave"]


def slope_of(given: ex.Given, body: Node, variable: ex.Name) -> ex.Derivative:
    """The pending derivative, written with ∇, d or ∂ as suits the problem's variables."""
    alone = len(given.variables) == 1
    return ex.Derivative(
        body, variable, "nabla" if not variable.is_scalar else "d" if alone else "partial"
    )


def second_derivative(given: ex.Given) -> ex.Relation:
    """The Hessian, or D[U]D[U]f where a variable is a matrix."""
    variables = given.variables
    if any(variable.shape[1] is not ex.ONE for variable in variables):
        return _along_a_direction(given)
    blocks = [[_block(given, down, across) for across in variables] for down in variables]
    left, right = (matrix([[b.args[side] for b in row] for row in blocks]) for side in (0, 1))
    if right.is_scalar and not definiteness(right):
        loose = _term_by_term(cost_of(given), *variables)
        right = loose if definiteness(loose) else right
    return ex.equation(left, right)


def _block(given: ex.Given, down: ex.Name, across: ex.Name) -> ex.Relation:
    cost = cost_of(given)
    second = slope_of(given, slope_of(given, cost, down), across)
    value = derivative(derivative(cost, down), across)
    value = value if value.free else worked(value)
    if len(given.variables) == 1 and any(isinstance(node, ex.Table) for node in ex.walk(value)):
        value = shortest(value, _read_off(given) or value)
    turned = down.is_scalar and not across.is_scalar
    return (
        ex.equation(ex.Transpose(second), transposed(value))
        if turned
        else ex.equation(second, value)
    )


def _read_off(given: ex.Given) -> Node | None:
    """The matrix of a gradient that is linear, which is plain to see while its sums are kept."""
    (variable,), (gradient,) = given.variables, gradients_of(Script(given), given)
    sides = coefficients(apart(gradient.right, [variable])[0], variable)
    return sides and ex.times(sides[0], ex.identity(variable.shape[0]))


def _term_by_term(cost: Node, variable: ex.Name) -> Node:
    """The second derivative with its terms left apart: a common denominator can hide its sign."""
    form = tidy(ex.expand_definitions(cost))
    for _ in range(2):
        form = expand(change(form, Motion({variable: ex.ONE})), lambda part: variable in part.free)
    return form


def _along_a_direction(given: ex.Given) -> ex.Relation:
    cost, taken = cost_of(given), ex.letters_in(*given.names, *given.definitions)
    pairs: list[Node] = []
    for variable in given.variables:
        taken.add(text := ex.fresh_text("UVHE" if variable.is_matrix else "uvhe", taken))
        symmetric = [ex.Trait.SYMMETRIC] if variable.assumed(ex.Trait.SYMMETRIC) else []
        pairs += [variable, ex.Name(text, variable.shape, symmetric)]
    left = ex.Directional(ex.Directional(cost, *pairs), *pairs)
    if len(given.variables) > 1:
        return ex.equation(left, evaluate_derivatives(left))
    (gradient,) = gradients_of(Script(given), given)  # its sums over samples are kept whole
    moved = evaluate_derivatives(ex.Directional(gradient.right, *pairs))
    return ex.equation(left, ex.Inner(moved, pairs[1]))


def _obstacle(given: ex.Given) -> Node | None:
    return obstacle(cost_of(given), given.variables)


def kinks(given: ex.Given) -> Iterator[ex.Prose]:
    cost = cost_of(given)
    return conditions(ex.expand_definitions(cost), Motion(dict.fromkeys(given.variables, cost)))


def write_second_derivative(script: Script, given: ex.Given) -> ex.Relation:
    hessian = second_derivative(given)
    script.require(kinks(given))
    script.start(
        hessian.left, hessian.right, "differentiate twice" if hessian.is_scalar else "the Hessian"
    )
    return hessian


def write_sign(
    script: Script, given: ex.Given, hessian: ex.Relation
) -> tuple[ex.Relation, Bend | None, bool]:
    """The Hessian's sign, if shown. Gives the claim, the cost's shape, and if it is strict."""
    found = definiteness(hessian.right)
    if found is None or _obstacle(given) is not None:
        return hessian, None, False
    claim, reason = found
    convex = claim.left is hessian.right
    if not convex and hessian.is_scalar:
        claim = ex.Relation(hessian.right, claim.sign.replace(">", "<"), ex.ZERO)
    elif not convex:
        hessian = ex.equation(ex.negative(hessian.left), claim.left)
        script.start(hessian.left, hessian.right, "change the sign")
    continues = claim.left is script.last
    script.add(ex.Step(claim, reason, ex.Link.CONTINUES if continues else ex.Link.STARTS))
    result = claim.with_args([hessian.left, claim.right]) if continues else claim
    return result, "convex" if convex else "concave", claim.sign in (">", "<", "succ")


def _derive_hessian(form: Restatement) -> ex.Relation:
    """With all its steps, unless only another form of it shows its sign."""
    if all(name.shape[1] is ex.ONE for name in form.variables):
        hessian = write_hessian(aside := Script(form.given))[1]
        if definiteness(hessian.right) or not definiteness(second_derivative(form.given).right):
            form.script.steps += aside.steps
            form.script.require(aside.conditions)
            return hessian
    return write_second_derivative(form.script, form.given)


def convexity(given: ex.Given, values: UserValues = None) -> ex.Working:
    """Whether the Hessian's form shows the cost to be convex, or concave."""
    script = Script(given)
    form = Restatement(script)
    if len(given.variables) > 1:
        use_matrices(form)
    hessian = _derive_hessian(form)
    calculator = Calculator(script, read_values(given, values).without(given.variables))
    if calculator.values:
        hessian = calculator.work(*form.spelt(hessian).args)
    result, bend, strictly = write_sign(script, given, hessian)
    script.remarks.append(_verdict(given, hessian.right, bend, strictly))
    form.spell_out()
    return calculator.finish("Convexity", form.spelt(result))


def _verdict(given: ex.Given, hessian: Node, bend: Bend | None, strictly: bool) -> ex.Prose:
    label = cost_of(given).definition.label
    if bend:
        return ex.Prose("So {} is {}{}.", label, "strictly " if strictly else "", bend)
    if (part := _obstacle(given)) is not None:
        doubt = "The Hessian cannot decide whether {} is convex, as {} may have kinks or gaps."
        return ex.Prose(doubt, label, part)
    if numbers_in(hessian):
        return ex.Prose(
            "It has eigenvalues of both signs, so {} is neither convex nor concave.", label
        )
    return ex.Prose("The form of the Hessian does not show whether {} is convex.", label)
