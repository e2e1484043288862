"""`work_out` for any formula, and `put_in` to carry a finished derivation on with numbers."""

from collections.abc import Iterator
from dataclasses import replace as changed
from itertools import product
from math import prod
from typing import Any

from symgrad.algebra import entry
from symgrad.calculus.script import Script
from symgrad.calculus.working_out.arithmetic import values_of
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.claims import check_conditions, work_relation
from symgrad.calculus.working_out.explicit import column_of
from symgrad.calculus.working_out.features import write_features
from symgrad.calculus.working_out.pending import take_over, write_derivative
from symgrad.calculus.working_out.subspaces import write_equations
from symgrad.calculus.working_out.values import UserValues, read_values
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import (
    At,
    Directional,
    Given,
    Index,
    Link,
    Name,
    Node,
    Number,
    Prose,
    Relation,
    Space,
    Step,
    Use,
    Working,
    describe,
    equation,
    fresh_text,
    letters_in,
    names_in,
    substitute,
    transpose,
)
from symgrad.expr.stock import literal
from symgrad.notation import read_formula

_MOST_ENTRIES = 12  # of a formula with a free index, each worked out on its own


def put_in(working: Working, values: UserValues) -> Working:
    """The derivation, carried on from its results with the numbers put in."""
    found = read_values(working.given, values, *working.results)
    if not found:
        return working
    script = Script(working.given)
    take_over(script, working)
    calculator = Calculator(script, found)
    check_conditions(calculator, {})
    results = [
        calculator.work(*each.args)
        for result in working.results
        for each in _for_each_index(calculator, found.sized(result))
    ]
    return calculator.finish(working.title, *results)


def _for_each_index(calculator: Calculator, result: Relation) -> Iterator[Relation]:
    """∂f/∂xₖ for k = 1, 2, …, where k is free and has few values."""
    free = [n for n in names_in(result) if isinstance(n, Index) and n not in calculator.known]
    ranges = [values_of(index) or [index] for index in free]
    if prod(map(len, ranges)) > _MOST_ENTRIES:
        ranges = [[index] for index in free]
    for places in product(*ranges):
        yield substitute(result, dict(zip(free, places, strict=True)))


def along(
    given: Given,
    direction: Any,
    values: UserValues = None,
    unit: bool = False,
    detail: str = "normal",
) -> Working:
    """D[u]f for a direction in text, SymPy or numbers, with one entry for each scalar variable."""
    variables = given.variables
    if given.cost is None or (len(variables) > 1 and not all(x.is_scalar for x in variables)):
        raise SymgradError(
            "A direction needs a cost in one variable, or in scalars. Choose with wrt."
        )
    point = column_of(variables)
    node = read_formula(direction, given) if isinstance(direction, str) else literal(direction)
    if not node.free:
        text = fresh_text("uvwhd", letters_in(*given.names, *given.definitions))
        node, values = Name(text, point.shape), {**(values or {}), text: node}
    elif isinstance(direction, str):
        node = read_formula(direction, given, like=point)
    node = transpose(node) if node.is_row and point.is_column else node
    if node.shape != point.shape:
        raise ShapeError(f"The direction {describe(node)} needs the shape of {describe(point)}.")
    parts = (
        [entry(node, Number(at + 1)) for at in range(len(variables))] if variables[1:] else [node]
    )
    pairs = [side for pair in zip(variables, parts, strict=True) for side in pair]
    working = work_out(given, Directional(given.cost, *pairs), values, unit, detail)
    return changed(working, title="Directional derivative")


def work_out(
    given: Given,
    formula: Node,
    values: UserValues = None,
    unit: bool = False,
    detail: str = "normal",
) -> Working:
    """The formula, step by step. With `unit`, a direction is scaled to length 1."""
    found = read_values(given, values, formula)
    script = Script(given, detail)
    sides = formula.args if isinstance(formula, Relation) else (formula,)
    valued = {name.text for name in found.numbers}
    derived = [write_derivative(script, side, unit, valued) for side in sides]
    calculator = Calculator(script, found)
    results = []
    for side, (result, point) in zip(sides, derived, strict=True):
        if result is not None:
            check_conditions(calculator, point)
        if isinstance(side, Name) and isinstance(formula, Relation):
            results.append(equation(found.sized(side), calculator.value(side)))
        else:
            results.append(_work_side(calculator, side, result))
    if isinstance(formula, Relation):
        results = work_relation(calculator, formula, results)
    if not script.steps:
        script.add(Step(results[0], Prose("there is nothing to work out"), Link.STARTS))
    return calculator.finish("Working out", *results)


def _work_side(calculator: Calculator, formula: Node, derived: Relation | None) -> Relation:
    script = calculator.script
    if derived is not None:
        plain = not calculator.values and not isinstance(formula, At)
        return derived if plain else calculator.work(*derived.args)
    result = calculator.work(formula)
    if isinstance(formula, Space) and formula.kind in ("im", "span"):
        write_equations(script, *result.args)
    if isinstance(formula, Use) and formula.arguments and not calculator.values.numbers:
        return write_features(script, result)
    if script.steps and script.last is result.right and result.right.free:
        return result if calculator.known else equation(result.left, script.simplify())
    return result
