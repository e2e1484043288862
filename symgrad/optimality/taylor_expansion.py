"""The second-order Taylor expansion."""

from symgrad import expr as ex
from symgrad.algebra import expand, inner, tidy
from symgrad.analysis import exposed, kinks_of, limits_of
from symgrad.calculus import Script
from symgrad.exact import Calculator, UserValues, check_conditions, column_of, read_values
from symgrad.expr import Node
from symgrad.optimality.curvature import write_second_derivative
from symgrad.optimality.restated_cost import Restatement, gradients_of


def taylor(given: ex.Given, values: UserValues = None) -> ex.Working:
    """T(u) = f(x) + ∇f(x)ᵀu + ½uᵀ∇²f(x)u. With `values`, about that point."""
    script = Script(given)
    form = Restatement(script)
    gradients = gradients_of(script, form.given)
    hessian = write_second_derivative(script, form.given)
    taken = ex.letters_in(*given.names, *given.definitions)
    if isinstance(hessian.left, ex.Directional):
        steps = list(hessian.left.moves.values())
    else:
        steps = [_step_for(variable, taken) for variable in form.variables]

    def expansion(cost: Node, side: int) -> Node:
        slopes = [inner(g.args[side], u) for g, u in zip(gradients, steps, strict=True)]
        bend = hessian.args[side]
        if not isinstance(hessian.left, ex.Directional):
            bend = _quadratic(bend, column_of(steps))
        return ex.Plus(cost, *slopes, ex.Times(ex.HALF, bend))

    label = ex.Name(ex.fresh_text(["T", "Q", "m"], taken))
    polynomial = ex.Use(ex.Definition(label, expansion(form.cost, 0), *steps), *steps)
    script.define(polynomial, polynomial.definition.body, "Taylor's formula, to second order")
    value = ex.plus(*map(tidy, expansion(form.body, 1).args))
    script.then(value, "put in the derivatives")
    script.remarks.append(_accuracy(form, polynomial, steps))
    form.spell_out()

    result = form.spelt(ex.equation(polynomial, value))
    calculator = Calculator(script, read_values(given, values, result))
    if calculator.values:
        check_conditions(calculator, {})
        result = calculator.work(*result.args)
        if all(step.is_scalar for step in steps):
            script.then(expand(result.right), "multiply out")
            result = ex.equation(result.left, script.last)
    return calculator.finish("Second-order Taylor expansion", result)


def _step_for(variable: ex.Name, taken: set[str]) -> ex.Name:
    wishes = "hklst" if variable.is_scalar else "uvwhd"
    taken.add(text := ex.fresh_text(wishes, taken))
    return ex.Name(text, variable.shape)


def _quadratic(hessian: Node, step: Node) -> Node:
    if step.is_scalar:
        return ex.Times(hessian, ex.Power(step, ex.TWO))
    return ex.Times(ex.Transpose(step), hessian, step)


def _accuracy(form: Restatement, polynomial: ex.Use, steps: list[ex.Name]) -> ex.Prose:
    moved = [ex.Plus(x, u) for x, u in zip(form.variables, steps, strict=True)]
    there = ex.Use(form.cost.definition, *moved)
    if form.is_quadratic:
        return ex.Prose("The cost is quadratic, so {} exactly.", ex.equation(there, polynomial))
    rough = any(
        any(kinks_of(node)) or (isinstance(node, ex.Power) and any(limits_of(node)))
        for node in exposed(form.body, form.varies, twice=True)
    )
    proviso = " where the third derivative exists" if rough else ""
    near = "For small steps, {} $≈$ {}, with an error of third order{}."
    return ex.Prose(near, there, polynomial, proviso)
