"""The second-order Taylor expansion."""

from symgrad.algebra import expand, inner, tidy
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.curvature import write_second_derivative
from symgrad.calculus.stationary.design import Restatement
from symgrad.calculus.stationary.slopes import gradients_of
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.explicit import column_of
from symgrad.calculus.working_out.values import UserValues, read_values
from symgrad.expr import (
    HALF,
    TWO,
    Definition,
    Directional,
    Given,
    Name,
    Node,
    Plus,
    Power,
    Prose,
    Times,
    Transpose,
    Use,
    Working,
    equation,
    fresh_text,
    letters_in,
    plus,
)


def taylor(given: Given, values: UserValues = None) -> Working:
    """T(u) = f(x) + ∇f(x)ᵀu + ½uᵀ∇²f(x)u. With `values`, about that point."""
    script = Script(given)
    form = Restatement(script)
    gradients = gradients_of(script, form.given)
    hessian = write_second_derivative(script, form.given)
    taken = letters_in(*given.names, *given.definitions)
    if isinstance(hessian.left, Directional):
        steps = list(hessian.left.moves.values())
    else:
        steps = [_step_for(variable, taken) for variable in form.variables]

    def expansion(cost: Node, side: int) -> Node:
        slopes = [inner(g.args[side], u) for g, u in zip(gradients, steps, strict=True)]
        bend = hessian.args[side]
        if not isinstance(hessian.left, Directional):
            bend = _quadratic(bend, column_of(steps))
        return Plus(cost, *slopes, Times(HALF, bend))

    label = Name(fresh_text(["T", "Q", "m"], taken))
    polynomial = Use(Definition(label, expansion(form.cost, 0), *steps), *steps)
    script.define(polynomial, polynomial.definition.body, "Taylor's formula, to second order")
    value = plus(*map(tidy, expansion(form.body, 1).args))
    script.then(value, "put in the derivatives")
    script.remarks.append(_accuracy(form, polynomial, steps))
    form.spell_out()

    result = form.spelt(equation(polynomial, value))
    calculator = Calculator(script, read_values(given, values, result))
    if calculator.values:
        result = calculator.work(*result.args)
        if all(step.is_scalar for step in steps):
            script.then(expand(result.right), "multiply out")
            result = equation(result.left, script.last)
    return calculator.finish("Second-order Taylor expansion", result)


def _step_for(variable: Name, taken: set[str]) -> Name:
    wishes = "hklst" if variable.is_scalar else "uvwhd"
    taken.add(text := fresh_text(wishes, taken))
    return Name(text, variable.shape)


def _quadratic(hessian: Node, step: Node) -> Node:
    if step.is_scalar:
        return Times(hessian, Power(step, TWO))
    return Times(Transpose(step), hessian, step)


def _accuracy(form: Restatement, polynomial: Use, steps: list[Name]) -> Prose:
    moved = [Plus(x, u) for x, u in zip(form.variables, steps, strict=True)]
    there = Use(form.cost.definition, *moved)
    if form.is_quadratic:
        return Prose("The cost is quadratic, so {} exactly.", equation(there, polynomial))
    return Prose("For small steps, {} ≈ {}, with an error of third order.", there, polynomial)
