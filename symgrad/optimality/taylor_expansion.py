"""Taylor expansions: to second order in any variables, and to any order in one scalar."""

from math import factorial

from symgrad import expr as ex
from symgrad.algebra import expand, inner, tidy
from symgrad.analysis import exposed, kinks_of, limits_of
from symgrad.calculus import Motion, Script, conditions, derivative, pattern_of
from symgrad.errors import LimitError, Unsupported
from symgrad.exact import Calculator, UserValues, check_conditions, column_of, read_values
from symgrad.expr import Node
from symgrad.optimality.curvature import slope_of, write_second_derivative
from symgrad.optimality.restated_cost import Restatement, gradients_of

MAX_ORDER = 6  # the numeric check nests one difference for each order
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")

Terms = list[ex.Relation]  # each term with its derivative pending, and with it put in


def taylor(given: ex.Given, values: UserValues = None, order: int = 2) -> ex.Working:
    """T(u) = f(x) + ∇f(x)ᵀu + ½uᵀ∇²f(x)u + …. With `values`, about that point."""
    if order not in range(1, MAX_ORDER + 1):
        raise LimitError(f"Ask for an expansion of order 1 to {MAX_ORDER}.")
    script = Script(given)
    form = Restatement(script)
    taken = ex.letters_in(*given.names, *given.definitions)
    steps, terms = (_in_any_variables if order <= 2 else _in_one_scalar)(form, order, taken)

    label, ordinal = ex.Name(ex.fresh_text(["T", "Q", "m"], taken)), _ORDINALS[order - 1]
    body = ex.Plus(form.cost, *(term.left for term in terms))
    polynomial = ex.Use(ex.Definition(label, body, *steps), *steps)
    script.define(polynomial, body, f"Taylor's formula, to {ordinal} order")
    value = ex.plus(tidy(form.body), *(tidy(term.right) for term in terms))
    script.then(value, "put in the derivatives")
    script.remarks.append(_accuracy(form, polynomial, steps, order))
    form.spell_out()

    result = form.spelt(ex.equation(polynomial, value))
    calculator = Calculator(script, read_values(given, values, result))
    if calculator.values:
        check_conditions(calculator, {})
        result = calculator.work(*result.args)
        if all(step.is_scalar for step in steps):
            script.then(expand(result.right), "multiply out")
            result = ex.equation(result.left, script.last)
    return calculator.finish(f"{ordinal.title()}-order Taylor expansion", result)


def _in_any_variables(
    form: Restatement, order: int, taken: set[str]
) -> tuple[list[ex.Name], Terms]:
    gradients = gradients_of(form.script, form.given)
    hessian = write_second_derivative(form.script, form.given) if order == 2 else None
    if hessian and isinstance(hessian.left, ex.Directional):
        steps, bends = list(hessian.left.moves.values()), list(hessian.args)
    else:
        steps = [_step_for(variable, taken) for variable in form.variables]
        bends = [_quadratic(side, column_of(steps)) for side in hessian.args] if hessian else []
    pairs = zip(gradients, steps, strict=True)
    terms = [ex.equation(*(inner(side, u) for side in slope.args)) for slope, u in pairs]
    if bends:
        terms.append(ex.equation(*(ex.Times(ex.HALF, bend) for bend in bends)))
    return steps, terms


def _in_one_scalar(form: Restatement, order: int, taken: set[str]) -> tuple[list[ex.Name], Terms]:
    x, *others = form.variables
    if others or not x.is_scalar:
        raise Unsupported("An expansion beyond second order needs one scalar variable.")
    step, terms = _step_for(x, taken), []
    slope = ex.equation(form.cost, form.body)
    for count in range(1, order + 1):
        form.script.require(conditions(slope.right, Motion({x: ex.ONE})))
        slope = ex.equation(slope_of(form.given, slope.left, x), derivative(slope.right, x))
        form.script.start(slope.left, slope.right, "differentiate" + " again" * (count > 1))
        power = ex.over(ex.power(step, ex.Number(count)), ex.Number(factorial(count)))
        terms.append(ex.equation(*(ex.Times(side, power) for side in slope.args)))
    return [step], terms


def _step_for(variable: ex.Name, taken: set[str]) -> ex.Name:
    wishes = "hklst" if variable.is_scalar else "uvwhd"
    taken.add(text := ex.fresh_text(wishes, taken))
    return ex.Name(text, variable.shape, pattern_of(variable))


def _quadratic(hessian: Node, step: Node) -> Node:
    if step.is_scalar:
        return ex.Times(hessian, ex.Power(step, ex.TWO))
    return ex.Times(ex.Transpose(step), hessian, step)


def _accuracy(form: Restatement, polynomial: ex.Use, steps: list[ex.Name], order: int) -> ex.Prose:
    moved = [ex.Plus(x, u) for x, u in zip(form.variables, steps, strict=True)]
    there = ex.Use(form.cost.definition, *moved)
    if order > 1 and form.is_quadratic:
        return ex.Prose("The cost is quadratic, so {} exactly.", ex.equation(there, polynomial))
    rough = any(
        any(kinks_of(node)) or (isinstance(node, ex.Power) and any(limits_of(node)))
        for node in (
            exposed(form.body, form.varies, twice=True)
            if order <= 2
            else filter(form.varies, ex.walk(form.body))
        )
    )
    following = _ORDINALS[order]
    proviso = f" where the {following} derivative exists" if rough else ""
    near = "For small steps, {} $≈$ {}, with an error of {} order{}."
    return ex.Prose(near, there, polynomial, following, proviso)
