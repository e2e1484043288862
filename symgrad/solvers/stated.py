"""Minimising a stated problem on the user's arrays."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from symgrad.calculus.stationary.design import cost_of
from symgrad.codegen import lambdify, read_values, shape_of
from symgrad.errors import DataError, LimitError, NoSolution, Unsupported
from symgrad.expr import Given, Index, Indicator, Name, Relation, Trait, names_in
from symgrad.solvers.assumptions import broken_trait
from symgrad.solvers.constraints import Region
from symgrad.solvers.cost import Cost, Restricted
from symgrad.solvers.curvature import Array
from symgrad.solvers.formula import FormulaCost, derived_formulas
from symgrad.solvers.layout import Layout, by_name
from symgrad.solvers.limits import Limits
from symgrad.solvers.methods import best_of, is_lower
from symgrad.solvers.options import Options
from symgrad.solvers.run import MAX_HESSIAN, Run, Task

MAX_UNKNOWNS = 10_000_000
_MAX_HESSIAN_BY_PRODUCTS = 300  # each column is a pass over the data
_SEARCHED_UNKNOWNS, _SEARCHED_NUMBERS = 30, 50_000
_START_SIZES = (1, 1, 1, 3, 3, 10, 0.3)


def read_data(given: Given, values: Mapping[Any, Any]) -> dict[Name, Any]:
    """The arrays and sizes that the problem needs, checked against its assumptions."""
    stated = [cost_of(given), *given.constraints]
    names = [n for n in names_in(*stated) if n not in given.variables and not isinstance(n, Index)]
    data = read_values([name for name in names if not name.assumed(Trait.SIZE)], values)
    for size in (name for name in names if name not in data):
        with suppress(DataError):
            data |= read_values([size], values, given.names)
    for name, value in data.items():
        if name.traits and (trait := broken_trait(name, value)):
            raise DataError(
                f"The problem says that {name} {trait.value}, but the value given for it is not "
                "like that. Change the value, or drop the assumption."
            )
    for fact in given.facts:
        testable = fact.sign in ("<", "<=", ">", ">=", "!=") and fact.free <= data.keys()
        if testable and not np.all(lambdify(Indicator(fact))({n.text: data[n] for n in data})):
            raise DataError(f"The problem says that {fact}, but the values given are not so.")
    return data


def layout_of(given: Given, data: dict[Name, Any], examples: Mapping[Name, Any]) -> Layout:
    """`examples` are values of unknowns, which tell the sizes that the data does not."""
    arrays = {name: value for name, value in examples.items() if np.ndim(value)}
    known = {**data, **arrays}
    sizes = read_values(known, {name.text: value for name, value in known.items()})
    for name in given.variables:
        if not name.free - {name} <= sizes.keys():
            raise DataError(f"Nothing tells the size of {name}. Give a start for it.")
    layout = Layout(given.variables, [shape_of(name, sizes) for name in given.variables])
    if layout.size > MAX_UNKNOWNS:
        raise LimitError(f"A problem has at most {MAX_UNKNOWNS:,} unknowns, not {layout.size:,}.")
    return layout


class Stated:
    """A problem with its data. A value given for an unknown is its start."""

    def __init__(
        self, given: Given, values: Mapping[Any, Any], start: Any, bounds: Any, options: Options
    ) -> None:
        self.given, self.options = given, options
        unknowns = given.variables
        self.data = read_data(given, values)
        self.numbers = sum(map(np.size, self.data.values()))
        starts = {name: values[name.text] for name in unknowns if name.text in values}
        starts |= by_name(_for_the_only(start, unknowns), unknowns, "start")
        self.layout = layout = layout_of(given, self.data, starts)
        self.start = layout.partial({name.text: starts[name] for name in starts}, "start")
        self.formulas = derived_formulas(cost_of(given), unknowns, given.facts)
        self.cost = FormulaCost(self.formulas, layout, self.data, options.method == "gauss-newton")
        limits = layout.limits(_for_the_only(bounds, unknowns))
        limits.weights[:] = self.cost.l1_weights()
        facts = [fact for fact in given.facts if not fact.free.isdisjoint(unknowns)]
        self.relations: list[Relation] = [*given.constraints, *facts]
        region = Region(self.cost, self.relations, limits)
        self.limits, self.plane = region.limits, region.plane
        self.task = self._task()

    def solve(self) -> Run:
        starts = self._starts()
        try:
            run, reached = best_of(self.task, starts, self.options)
        except NoSolution:
            self._require_finite_data()  # only now, as it takes a pass over the data
            raise
        self._check_admissible(run)
        if run.position and run.position.bowl.flat.any():
            run.doubts.append(_NOT_UNIQUE if self.cost.quadratic else _MAYBE_NOT_UNIQUE)
        else:
            run.redo_in_fractions(self.task, self.numbers)
        if run.converged and run.position is None:
            run.doubts.append("The gradient is zero here, but the Hessian was not examined.")
        if len(starts) > 1:
            run.notes.append(f"This is the lowest minimum reached from {len(starts)} starts.")
            if higher := [v for v in reached if is_lower(run.value, replace(run, value=v))]:
                run.doubts.append(
                    f"The starts disagree: {len(higher)} ended in a higher local minimum, the "
                    f"best of them at {min(higher):.6g}. A still lower one may exist."
                )
        elif run.converged and not (self.cost.quadratic or self.cost.convex):
            run.notes.append("The cost is not known to be convex, so this minimum may be local.")
        return run

    @property
    def values(self) -> dict[str, Any]:
        return {name.text: value for name, value in self.data.items() if name in self.given.names}

    def whole(self, points: Array) -> Array:
        return points if self.plane is None else self.plane[0] + points @ self.plane[1].T

    def _task(self) -> Task:
        cost: Cost = self.cost
        limits = self.limits
        if self.plane is not None:
            if limits.weights.any():
                raise Unsupported("An L1 term cannot be minimised under equations or symmetry.")
            cost, limits = Restricted(cost, *self.plane), Limits.none(self.plane[1].shape[1])
        formulas = self.formulas
        if formulas.hessian or cost.quadratic:
            most = MAX_HESSIAN
        else:
            most = _MAX_HESSIAN_BY_PRODUCTS if formulas.hessian_products else 0
        convex = not cost.quadratic and self.cost.convex
        return Task(cost, limits, lambda point: self.layout.named(self.whole(point)), most, convex)

    def _starts(self) -> list[Array]:
        """Zero, or the plainest point in the domain, then random ones for a small uneven cost."""
        unset = np.isnan(self.start)
        plain = self.layout.join(map(_plain_value, self.layout.names, self.layout.shapes))
        first = self._inside(np.where(unset, plain, self.start))
        if self.cost.quadratic or not unset.any() or self._zero_will_do(first):
            return [first]
        random = np.random.default_rng(self.options.seed)
        others = [plain + 1, *(plain + s * random.normal(size=len(plain)) for s in _START_SIZES)]
        trials = [first, *(self._inside(np.where(unset, p, self.start)) for p in others)]
        options = self.options
        small = len(plain) <= _SEARCHED_UNKNOWNS and self.numbers <= _SEARCHED_NUMBERS
        several = small and not (options.descends or options.steps is not None or self.cost.convex)
        usable = (point for point in trials if self._can_start_at(point))
        return list(islice(usable, len(trials) if several else 1)) or [first]

    def _zero_will_do(self, point: Array) -> bool:
        """For a convex cost on many rows, a few of them tell whether a point is in the domain."""
        if not (self.task.convex and self.task.cost.rows > 1000):
            return False
        return math.isfinite(self.task.cost.sample(np.arange(10)).slope(point)[0])

    def _can_start_at(self, point: Array) -> bool:
        with np.errstate(all="ignore"):
            value, gradient = self.task.cost.slope(point)
        # Where all of a network's weights are 0, its units are alike and stay so.
        alike = not point.any() and not self.cost.convex and self._has_idle_unknown(gradient)
        return bool(np.isfinite(value + gradient.sum())) and not alike

    def _has_idle_unknown(self, gradient: Array) -> bool:
        parts = self.layout.split(gradient) if self.plane is None else []
        return any(np.ndim(part) and not part.any() for part in parts)

    def _require_finite_data(self) -> None:
        for name, value in self.data.items():
            if not np.isfinite(value).all():
                place = ", ".join(map(str, np.argwhere(~np.isfinite(np.atleast_1d(value)))[0]))
                raise DataError(f"{name.text}[{place}] is not a finite number. Mend or remove it.")

    def _inside(self, point: Array) -> Array:
        point = self.limits.clip(point)
        return point if self.plane is None else (point - self.plane[0]) @ self.plane[1]

    def _check_admissible(self, run: Run) -> None:
        point = self.whole(run.point)
        if np.abs(self.limits.clip(point) - point).max() > 1e-12 * np.abs(point).max():
            raise Unsupported(
                "The minimum under the equations breaks a bound, and symgrad cannot hold both at "
                "once. Drop one, or remove an unknown by means of the equation."
            )
        for name, value in zip(self.layout.names, self.layout.split(point), strict=True):
            if run.converged and name.traits and (trait := broken_trait(name, value)):
                raise self.task.failure(
                    f"The cost has no minimum where {name} {trait.value}: it is lowest at the "
                    "edge of that region. Allow the edge, as ≥ does in place of >.",
                    run.point,
                )


_NOT_UNIQUE = (
    "The minimiser is not unique: the cost is level along some direction, and this is one of "
    "many. A regulariser would single one out."
)
_MAYBE_NOT_UNIQUE = "The Hessian is singular here, so the minimiser may be not unique."


def _for_the_only(value: Any, unknowns: tuple[Name, ...]) -> Any:
    bare = value is not None and not isinstance(value, Mapping) and len(unknowns) == 1
    return {unknowns[0].text: value} if bare else value


def _plain_value(name: Name, shape: tuple[int, ...]) -> Any:
    if name.is_matrix and (
        name.assumed(Trait.POSITIVE_SEMIDEFINITE) or name.assumed(Trait.INVERTIBLE)
    ):
        return np.eye(shape[0])
    return 0.5 if name.assumed(Trait.PROBABILITY) else float(name.assumed(Trait.POSITIVE))
