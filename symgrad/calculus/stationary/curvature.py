"""What the form of the Hessian shows: convexity, and so whether a stationary point is a minimum."""

from collections.abc import Iterator
from typing import Literal

from symgrad.algebra import (
    expand,
    is_positive,
    is_positive_definite,
    shortest,
    tidy,
    transposed,
)
from symgrad.calculus.conditions import conditions
from symgrad.calculus.derivatives import change, derivative, evaluate_derivatives
from symgrad.calculus.methods import write_hessian
from symgrad.calculus.motion import Motion
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.affine import apart, coefficients, is_affine
from symgrad.calculus.stationary.definiteness import definiteness
from symgrad.calculus.stationary.design import Restatement, cost_of
from symgrad.calculus.stationary.matrix_form import use_matrices
from symgrad.calculus.stationary.slopes import gradients_of
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.explicit import matrix, numbers_in
from symgrad.calculus.working_out.values import UserValues, read_values
from symgrad.expr import (
    FUNCTIONS,
    ONE,
    ZERO,
    Apply,
    Derivative,
    Directional,
    E,
    Given,
    Inner,
    Link,
    MatrixPower,
    Name,
    Node,
    Number,
    Power,
    Prose,
    Quotient,
    Relation,
    Step,
    Table,
    Trait,
    Transpose,
    Working,
    equation,
    expand_definitions,
    fresh_text,
    identity,
    letters_in,
    negative,
    times,
    walk,
)

Bend = Literal["convex", "concave"]


def slope_of(given: Given, body: Node, variable: Name) -> Derivative:
    """The pending derivative, written with ∇, d or ∂ as suits the problem's variables."""
    alone = len(given.variables) == 1
    return Derivative(
        body, variable, "nabla" if not variable.is_scalar else "d" if alone else "partial"
    )


def second_derivative(given: Given) -> Relation:
    """The Hessian, or D[U]D[U]f where a variable is a matrix."""
    variables = given.variables
    if any(variable.shape[1] is not ONE for variable in variables):
        return _along_a_direction(given)
    blocks = [[_block(given, down, across) for across in variables] for down in variables]
    left, right = (matrix([[b.args[side] for b in row] for row in blocks]) for side in (0, 1))
    if right.is_scalar and not definiteness(right):
        loose = _term_by_term(cost_of(given), *variables)
        right = loose if definiteness(loose) else right
    return equation(left, right)


def _block(given: Given, down: Name, across: Name) -> Relation:
    cost = cost_of(given)
    second = slope_of(given, slope_of(given, cost, down), across)
    value = derivative(derivative(cost, down), across)
    value = value if value.free else worked(value)
    if len(given.variables) == 1 and any(isinstance(node, Table) for node in walk(value)):
        value = shortest(value, _read_off(given) or value)
    turned = down.is_scalar and not across.is_scalar
    return equation(Transpose(second), transposed(value)) if turned else equation(second, value)


def _read_off(given: Given) -> Node | None:
    """The matrix of a gradient that is linear, which is plain to see while its sums are kept."""
    (variable,), (gradient,) = given.variables, gradients_of(Script(given), given)
    sides = coefficients(apart(gradient.right, [variable])[0], variable)
    return sides and times(sides[0], identity(variable.shape[0]))


def _term_by_term(cost: Node, variable: Name) -> Node:
    """The second derivative with its terms left apart: a common denominator can hide its sign."""
    form = tidy(expand_definitions(cost))
    for _ in range(2):
        form = expand(change(form, Motion({variable: ONE})), lambda part: variable in part.free)
    return form


def _along_a_direction(given: Given) -> Relation:
    cost, taken = cost_of(given), letters_in(*given.names, *given.definitions)
    pairs: list[Node] = []
    for variable in given.variables:
        taken.add(text := fresh_text("UVHE" if variable.is_matrix else "uvhe", taken))
        symmetric = [Trait.SYMMETRIC] * variable.assumed(Trait.SYMMETRIC)
        pairs += [variable, Name(text, variable.shape, symmetric)]
    left = Directional(Directional(cost, *pairs), *pairs)
    if len(given.variables) > 1:
        return equation(left, evaluate_derivatives(left))
    (gradient,) = gradients_of(Script(given), given)  # its sums over samples are kept whole
    moved = evaluate_derivatives(Directional(gradient.right, *pairs))
    return equation(left, Inner(moved, pairs[1]))


def _obstacles(given: Given) -> Iterator[Node]:
    """The parts that may put a kink, a pole or a hole in the cost, which no Hessian shows."""
    body, variables = expand_definitions(cost_of(given)), given.variables

    def is_safe(argument: Node) -> bool:
        return is_positive(argument) or argument.free.isdisjoint(variables)

    for node in walk(body):
        match node:
            case _ if node.free.isdisjoint(variables):
                pass
            case Quotient(_, bottom) if not is_safe(bottom):
                yield node
            case Power(base, exponent) if base is not E and not is_safe(base):
                if not (isinstance(exponent, Number) and exponent.value > 0) or (
                    exponent.value.denominator != 1 and not is_affine(base, variables)
                ):
                    yield node
            case MatrixPower(base, exponent) if not is_positive_definite(base):
                if not (isinstance(exponent, Number) and exponent.value > 0):
                    yield node
            case Apply("tan" | "cot" | "sec" | "csc", _):
                yield node
            case Apply(function, (argument,)) if FUNCTIONS[function].domain != "real":
                if not is_safe(argument) and not is_affine(argument, variables):
                    yield node
    if any(kinks(given)):
        yield body


def kinks(given: Given) -> Iterator[Prose]:
    cost = cost_of(given)
    return conditions(expand_definitions(cost), Motion(dict.fromkeys(given.variables, cost)))


def write_second_derivative(script: Script, given: Given) -> Relation:
    hessian = second_derivative(given)
    script.require(kinks(given))
    script.start(
        hessian.left, hessian.right, "differentiate twice" if hessian.is_scalar else "the Hessian"
    )
    return hessian


def write_sign(
    script: Script, given: Given, hessian: Relation
) -> tuple[Relation, Bend | None, bool]:
    """The Hessian's sign, if shown. Gives the claim, the cost's shape, and if it is strict."""
    found = definiteness(hessian.right)
    if found is None or any(_obstacles(given)):
        return hessian, None, False
    claim, reason = found
    convex = claim.left is hessian.right
    if not convex and hessian.is_scalar:
        claim = Relation(hessian.right, claim.sign.replace(">", "<"), ZERO)
    elif not convex:
        hessian = equation(negative(hessian.left), claim.left)
        script.start(hessian.left, hessian.right, "change the sign")
    continues = claim.left is script.last
    script.add(Step(claim, reason, Link.CONTINUES if continues else Link.STARTS))
    result = claim.with_args([hessian.left, claim.right]) if continues else claim
    return result, "convex" if convex else "concave", claim.sign in (">", "<", "succ")


def _derive_hessian(form: Restatement) -> Relation:
    """With all its steps, unless only another form of it shows its sign."""
    if all(name.shape[1] is ONE for name in form.variables):
        hessian = write_hessian(aside := Script(form.given))[1]
        if definiteness(hessian.right) or not definiteness(second_derivative(form.given).right):
            form.script.steps += aside.steps
            form.script.require(aside.conditions)
            return hessian
    return write_second_derivative(form.script, form.given)


def convexity(given: Given, values: UserValues = None) -> Working:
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


def _verdict(given: Given, hessian: Node, bend: Bend | None, strictly: bool) -> Prose:
    label = cost_of(given).definition.label
    if bend:
        return Prose("So {} is {}{}.", label, "strictly " * strictly, bend)
    for obstacle in _obstacles(given):
        doubt = "The Hessian cannot decide whether {} is convex, as {} may have kinks or gaps."
        return Prose(doubt, label, obstacle)
    if numbers_in(hessian):
        return Prose(
            "It has eigenvalues of both signs, so {} is neither convex nor concave.", label
        )
    return Prose("The form of the Hessian does not show whether {} is convex.", label)
