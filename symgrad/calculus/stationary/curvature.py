"""What the form of the Hessian shows: convexity, and so whether a stationary point is a minimum."""

from collections.abc import Iterator
from typing import Literal

from symgrad.algebra import (
    expand,
    factorise,
    is_nonnegative,
    is_positive,
    is_positive_definite,
    is_positive_semidefinite,
    negated,
    same,
    terms_of,
    tidy,
    transposed,
)
from symgrad.calculus.conditions import conditions
from symgrad.calculus.derivatives import change, derivative, evaluate_derivatives
from symgrad.calculus.methods import write_hessian
from symgrad.calculus.motion import Motion
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.affine import is_affine, sandwiches
from symgrad.calculus.stationary.design import Restatement, cost_of
from symgrad.calculus.stationary.matrix_form import use_matrices
from symgrad.calculus.working_out.arithmetic import worked
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.explicit import Exact, matrix, numbers_in
from symgrad.calculus.working_out.values import UserValues, read_values
from symgrad.expr import (
    FUNCTIONS,
    ONE,
    ZERO,
    Apply,
    Derivative,
    Diagonal,
    Directional,
    E,
    Given,
    Identity,
    Inner,
    Link,
    MatrixPower,
    Name,
    Node,
    Norm,
    Number,
    Power,
    Prose,
    Quotient,
    Relation,
    Softmax,
    Step,
    Times,
    Trait,
    Transpose,
    Working,
    equation,
    expand_definitions,
    fresh_text,
    letters_in,
    walk,
    zeros,
)

Bend = Literal["convex", "concave"]


def slope_sign(variable: Name, variables: tuple[Name, ...]) -> str:
    return "nabla" if not variable.is_scalar else "d" if len(variables) == 1 else "partial"


def second_derivative(given: Given) -> Relation:
    """The Hessian, or D[U]D[U]f where the variable is a matrix."""
    cost, variables = cost_of(given), given.variables
    if any(variable.is_matrix or variable.is_row for variable in variables):
        taken = letters_in(cost, *given.names)
        pairs: list[Node] = []
        for variable in variables:
            taken.add(text := fresh_text("UVHE", taken))
            symmetric = [Trait.SYMMETRIC] * variable.assumed(Trait.SYMMETRIC)
            pairs += [variable, Name(text, variable.shape, symmetric)]
        left = Directional(Directional(cost, *pairs), *pairs)
        if len(variables) > 1:
            return equation(left, evaluate_derivatives(left))
        change = evaluate_derivatives(Directional(derivative(cost, pairs[0]), *pairs))
        return equation(left, Inner(change, pairs[1]))

    if (
        len(variables) == 1
        and variables[0].is_scalar
        and (plain := _term_by_term(cost, *variables))
    ):
        return equation(Derivative(Derivative(cost, *variables, "d"), *variables, "d"), plain)

    def block(down: Name, across: Name) -> Relation:
        first = Derivative(cost, down, slope_sign(down, variables))
        second = Derivative(first, across, slope_sign(across, variables))
        value = derivative(derivative(cost, down), across)
        value = value if value.free else worked(value)
        turned = down.is_scalar and not across.is_scalar
        return equation(Transpose(second), transposed(value)) if turned else equation(second, value)

    blocks = [[block(down, across) for across in variables] for down in variables]
    return equation(*(matrix([[b.args[side] for b in row] for row in blocks]) for side in (0, 1)))


def _term_by_term(cost: Node, variable: Name) -> Node | None:
    """The second derivative with its terms left apart, if only that form shows its sign."""
    if definiteness(derivative(derivative(cost, variable), variable)):
        return None
    form = tidy(expand_definitions(cost))
    for _ in range(2):
        form = expand(change(form, Motion({variable: ONE})), lambda part: variable in part.free)
    return form if definiteness(form) else None


def definiteness(hessian: Node) -> tuple[Relation, Prose] | None:
    """H ⪰ 0, H ≻ 0, H ⪯ 0 or H ≺ 0, if the form of H shows it. The last two are said of −H."""
    for candidate in (hessian, tidy(negated(hessian))):
        if (strictly := _is_definite(candidate)) is not None:
            signs = (">=", ">") if hessian.is_scalar else ("succeq", "succ")
            claim = Relation(candidate, signs[strictly], zeros(hessian.shape))
            return claim, _why_definite(candidate, strictly)
    return None


def _is_definite(hessian: Node) -> bool | None:
    """True if positive definite, False if only semidefinite, None if neither is shown."""
    if (grid := numbers_in(hessian)) is not None:
        stock = Exact().out(grid)
        return bool(stock.is_positive_definite) if stock.is_positive_semidefinite else None
    if isinstance(hessian, Inner) and isinstance(hessian.right, Name):
        parts = sandwiches(expand(hessian.left, lambda n: hessian.right in n.free), hessian.right)
        shown = parts and all(
            is_nonnegative(weight.node) and all(map(is_positive_semidefinite, sides))
            for weight, *sides in parts
        )
        return False if shown else None
    for form in (hessian, expand(hessian)):
        if is_positive_semidefinite(form):
            return is_positive_definite(form)
    return None


def _why_definite(hessian: Node, strictly: bool) -> Prose:
    if hessian.is_scalar and not isinstance(hessian, Inner):
        return Prose("by the signs of its parts" if hessian.free else "")
    if not hessian.free:
        return Prose("its eigenvalues are " + ("positive" if strictly else "not negative"))
    match factorise(hessian).chain:
        case (first, last) if same(transposed(first), last):
            v = Name(
                fresh_text("vuzw", letters_in(hessian)), (last.shape[1], hessian.shape[0].shape[0])
            )
            squared = Power(Norm(Times(last, v), Number(2)), Number(2))
            return Prose("{}", equation(Times(Transpose(v), first, last, v), squared))
    if isinstance(hessian, Inner):
        return Prose("⟨LUR, U⟩ ≥ 0 for positive semidefinite L and R")
    if any(isinstance(node, Softmax) for node in walk(hessian)):
        return Prose("vᵀ(diag(p) − ppᵀ)v is a variance, as p sums to one")
    match factorise(hessian).chain:
        case (Diagonal(),):
            return Prose("by the signs on its diagonal")
        case (Name() | Identity() | MatrixPower() as only,):
            return Prose("{} is positive {}definite", only, "semi" * (not strictly))
    each = "each term" if len(terms_of(hessian)) > 1 else "it"
    return Prose(f"{each} has the form BᵀDB with D ⪰ 0")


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
    if any(_kinks(given)):
        yield body


def _kinks(given: Given) -> Iterator[Prose]:
    cost = cost_of(given)
    return conditions(expand_definitions(cost), Motion(dict.fromkeys(given.variables, cost)))


def write_second_derivative(script: Script, given: Given) -> Relation:
    hessian = second_derivative(given)
    script.require(_kinks(given))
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
    if not convex and claim.is_scalar and claim.left.is_scalar:
        claim = Relation(hessian.right, claim.sign.replace(">", "<"), ZERO)
    continues = claim.left is script.last
    script.add(Step(claim, reason, Link.CONTINUES if continues else Link.STARTS))
    result = claim.with_args([hessian.left, claim.right]) if continues else claim
    return result, "convex" if convex else "concave", claim.sign in (">", "<", "succ")


def _derive_hessian(form: Restatement) -> Relation:
    """With all its steps, unless only another form of it shows its sign."""
    if not any(name.shape[1] is not ONE for name in form.variables):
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
