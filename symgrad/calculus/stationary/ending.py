"""The end of a derivation of stationary points: the solution with the user's numbers in."""

from contextlib import suppress
from dataclasses import dataclass

from symgrad.calculus.stationary.classification import global_kind
from symgrad.calculus.stationary.curvature import second_derivative, slope_of
from symgrad.calculus.stationary.definiteness import definiteness
from symgrad.calculus.stationary.design import Restatement, cost_of
from symgrad.calculus.stationary.eigenproblems import write_eigenvectors
from symgrad.calculus.stationary.least_squares import design_of
from symgrad.calculus.stationary.squares import squares_of
from symgrad.calculus.stationary.systems import System, unstacked, write_numeric_system
from symgrad.calculus.working_out.admissible import broken_trait
from symgrad.calculus.working_out.calculator import Calculator
from symgrad.calculus.working_out.claims import check_conditions
from symgrad.calculus.working_out.explicit import numbers_in
from symgrad.calculus.working_out.subspaces import write_equations
from symgrad.calculus.working_out.values import UserValues, read_values
from symgrad.errors import NoSolution, Unsupported
from symgrad.expr import (
    ZERO,
    Link,
    Name,
    Node,
    Prose,
    Relation,
    Space,
    Step,
    Times,
    Working,
    equation,
    minus,
    substitute,
    zeros,
)

_MOST_ROWS = 8  # of a design matrix whose image and its complement are given bases


@dataclass(frozen=True)
class Ending:
    form: Restatement
    results: list[Relation]
    system: System | None = None  # if the results solve one
    projects: bool = False
    eigen: bool = False  # whether the result is Su = λu

    def finish(self, title: str, values: UserValues) -> Working:
        form, given = self.form, self.form.script.given
        form.spell_out()
        results = [form.spelt(result) for result in self.results]
        calculator = Calculator(form.script, read_values(given, values).without(given.variables))
        check_conditions(calculator, {})
        if self.system is not None:
            system = System(*map(form.spelt, self.system))
            if calculator.values or not system.matrix.free:
                results = self._solve(calculator, system)
        elif calculator.values:
            results = [self._carry_on(calculator, result) for result in results]
            if form.is_quadratic and not (given.constraints or self.eigen):
                self._write_kind(calculator)
        return calculator.finish(title, *results)

    def _carry_on(self, calculator: Calculator, result: Relation) -> Relation:
        if calculator.values.sized(result).free.isdisjoint(calculator.known):
            return result
        if self.eigen:
            write_eigenvectors(calculator, result)
            return result
        found = calculator.carry_on(Step(result, Prose("from above"), Link.POSES))
        grid = numbers_in(found.right) if isinstance(found.left, Name) else None
        if grid and (broken := broken_trait(found.left, grid)):
            raise NoSolution(f"With these numbers {found}, but {found.left} {broken.value}.")
        return found

    def _solve(self, calculator: Calculator, system: System) -> list[Relation]:
        script, given, sized = calculator.script, calculator.script.given, calculator.values.sized
        design = self._design()
        columns = numbers_in(calculator.value(design[0])) if design and self.projects else None
        if design and columns and len(columns) <= _MOST_ROWS:
            write_equations(script, *calculator.work(Space("im", design[0])).args)
            calculator.work(Space("perp", Space("im", design[0])))
        solution = write_numeric_system(calculator, system)
        results = unstacked(solution)
        if numbers_in(solution.right) is None:
            return results
        if results != [solution]:
            slopes = [slope_of(given, cost_of(given), name) for name in given.variables]
            flat = tuple(sized(equation(slope, zeros(slope.shape))) for slope in slopes)
            reason = Prose("every partial derivative is 0 here")
            script.steps += [Step(line, reason, Link.SOLVES, premises=flat) for line in results]
        if design:
            self._write_fit(calculator, *design, solution)
        there = substitute(sized(cost_of(given)), {line.left: line.right for line in results})
        script.start(there, calculator.value(there), "the cost there")
        self._write_kind(calculator)
        return results

    def _write_kind(self, calculator: Calculator) -> None:
        """Numbers settle what the Hessian in letters leaves open."""
        hessian = second_derivative(self.form.given)
        if calculator.values and definiteness(hessian.right) is None:
            numeric = calculator.work(*self.form.spelt(hessian).args).right
            if numbers_in(numeric):
                kind = global_kind(numeric)
                calculator.script.remarks.append(Prose("With these numbers it is {}.", kind))

    def _design(self) -> tuple[Node, Node] | None:
        """The A and y of a plain least-squares cost."""
        form = self.form
        with suppress(Unsupported):
            square, *others = squares_of(form.body, form.variables, "")
            design, target = design_of(square.residual, form.variables[0])
            return None if others else (form.spelt(design), form.spelt(target))
        return None

    def _write_fit(
        self, calculator: Calculator, design: Node, target: Node, solution: Relation
    ) -> None:
        sized = calculator.values.sized
        fitted = Times(sized(design), solution.right)
        if self.projects:
            projection = Prose("the projection of {}", target)
            calculator.script.start(fitted, calculator.value(fitted), projection)
        exact = all(cell is ZERO for cell in calculator.cells(minus(fitted, sized(target))))
        wanted = equation(Times(sized(design), solution.left), sized(target))
        ending = "holds exactly" if exact else "has no solution: even the best fit misses"
        calculator.script.remarks.insert(0, Prose("{} {}.", wanted, ending))
