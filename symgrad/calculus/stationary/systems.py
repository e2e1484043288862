"""Normal equations with the numbers put in."""

from typing import NamedTuple

from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.claims import write_solutions
from symgrad.calculus.working_out.explicit import Exact, Grid, matrix, numbers_in
from symgrad.errors import NoSolution
from symgrad.expr import (
    Blocks,
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Step,
    Times,
    Use,
    equation,
    inverse,
    residual_name,
    unfold,
    walk,
)


class System(NamedTuple):
    """matrix · unknown = right"""

    matrix: Node
    unknown: Node
    right: Node


def write_numeric_system(calculator: Calculator, system: System) -> Relation:
    """Work out both sides, and solve. A singular system gets all of its solutions."""
    script, unknown = calculator.script, calculator.values.sized(system.unknown)
    left, right = (
        calculator.value(side) if isinstance(side, Name | Blocks) else calculator.work(side).right
        for side in (system.matrix, system.right)
    )
    posed = equation(Times(left, unknown), right)
    script.add(Step(posed, Prose("the normal equations"), Link.POSES))
    grid, values = numbers_in(left), numbers_in(right)
    if grid is not None and Exact().out(grid).rank() < len(grid):
        return _write_all_solutions(calculator, posed, system.matrix, grid, values)
    solution = equation(unknown, Times(inverse(left), right))
    witness = Times(inverse(left), residual_name(posed))
    return calculator.carry_on(
        Step(solution, Prose("multiply by the inverse"), Link.IMPLIES, witness)
    )


def _write_all_solutions(
    calculator: Calculator, posed: Relation, name: Node, grid: Grid, values: Grid | None
) -> Relation:
    script = calculator.script
    singular = f"With these numbers {name} is singular"
    if values is None or len(values[0]) > 1:
        raise NoSolution(f"{singular}, so there is no single solution.")
    inverted = inverse(name)
    script.steps[:] = [step for step in script.steps if inverted not in walk(step.formula)]
    script.conditions.clear()
    script.remarks.append(Prose("With these numbers {} is singular, so it has no inverse.", name))
    if solution := write_solutions(script, posed, grid, values):
        return solution
    raise NoSolution(f"{singular} and {posed} has no solution: the cost has no stationary point.")


def unstacked(solution: Relation) -> list[Relation]:
    """θ = (4, −3/2) as one equation for each variable that θ collects."""
    stack = unfold(solution.left) if isinstance(solution.left, Use) else solution.left
    grid = numbers_in(solution.right)
    if not isinstance(stack, Blocks) or grid is None:
        return [solution]
    found = []
    for name in stack.args:
        count = int(name.shape[0].value)
        found.append(equation(name, matrix(grid[:count])))
        grid = grid[count:]
    return found
