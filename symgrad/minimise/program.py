"""A stated problem on the user's arrays: minimised, or handed over as an objective."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from symgrad.codegen import bind, lambdify, read_values, shape_of
from symgrad.errors import DataError, LimitError, Unsupported
from symgrad.expr import (
    Given,
    Index,
    Indicator,
    Name,
    Node,
    Trait,
    expand_definitions,
    names_in,
    negative,
)
from symgrad.minimise.assumptions import broken_trait
from symgrad.minimise.bounds import Limits
from symgrad.minimise.checked_derivatives import checked_derivative
from symgrad.minimise.constraints import Region, gap_of
from symgrad.minimise.cost import Cost, Restricted
from symgrad.minimise.curvature import Array
from symgrad.minimise.degenerate import is_plateau
from symgrad.minimise.formula_cost import FormulaCost, derived_formulas
from symgrad.minimise.methods import best_of, is_lower, minimise
from symgrad.minimise.options import Options
from symgrad.minimise.run import MAX_HESSIAN, NoMinimum, Run, Task
from symgrad.minimise.starts import has_one_valley, lower_far_away, starting_points
from symgrad.minimise.unknowns import Unknowns, by_name
from symgrad.optimality import cost_of

MAX_UNKNOWNS = 10_000_000
_MAX_HESSIAN_BY_PRODUCTS = 300  # each column is a pass over the data


def objective(given: Given, values: Mapping[Any, Any]) -> Callable[..., tuple[float, Any]]:
    """A function that gives the cost and its gradient.

    It takes one value for each unknown, or all their entries in one flat vector, and gives the
    gradient in the same form. A function that is to be maximised is negated.
    """
    cost, unknowns = expand_definitions(minimised(given)), given.variables
    nodes = [cost, *(checked_derivative(cost, name, given.facts) for name in unknowns)]
    data = read_data(given, values)
    by_shapes: dict[Any, Callable[..., tuple[float, Any]]] = {}

    def prepared(arguments: tuple[np.ndarray, ...]) -> Callable[..., tuple[float, Any]]:
        apart = len(arguments) == len(unknowns)
        pairs = zip(unknowns, arguments, strict=True) if apart else ()
        layout = layout_of(given, data, {n: a for n, a in pairs if a.ndim > n.is_matrix})
        examples = zip(unknowns, layout.split(np.zeros(layout.size)), strict=True)
        named = {n.text: v for n, v in [*data.items(), *examples]}
        function = bind(nodes, unknowns, named, [*data], compress=True)
        if [argument.shape for argument in arguments] == layout.shapes:
            return function if len(unknowns) == 1 else _gathered(function)
        if len(arguments) != 1 or arguments[0].size != layout.size:
            wanted = ", ".join(
                f"{n.text} {s}" for n, s in zip(unknowns, layout.shapes, strict=True)
            )
            raise DataError(f"Pass {wanted}, or one vector of all {layout.size} entries.")
        plain = arguments[0].ndim == 1 and not any(layout.shapes)
        return _of_scalars(function) if plain else _flattened(function, layout)

    def value_and_gradient(*arguments: Any) -> tuple[float, Any]:
        try:
            arrays = [np.asarray(argument, float) for argument in arguments]
        except (TypeError, ValueError):
            raise DataError("The objective takes real numbers, or arrays of them.") from None
        shapes = arrays[0].shape if len(arrays) == 1 else tuple(array.shape for array in arrays)
        if shapes not in by_shapes:
            by_shapes[shapes] = prepared(tuple(arrays))
        return by_shapes[shapes](*arrays)

    return value_and_gradient


def _gathered(function: Callable[..., Any]) -> Callable[..., tuple[float, Any]]:
    def call(*values: Any) -> tuple[float, Any]:
        value, *gradients = function(*values)
        return value, tuple(gradients)

    return call


def _of_scalars(function: Callable[..., Any]) -> Callable[..., tuple[float, Any]]:
    def call(point: np.ndarray) -> tuple[float, Any]:
        value, *slopes = function(*point)
        return value, np.array(slopes)

    return call


def _flattened(function: Callable[..., Any], layout: Unknowns) -> Callable[..., tuple[float, Any]]:
    def call(point: np.ndarray) -> tuple[float, Any]:
        value, *gradients = function(*layout.split(point.ravel()))
        return value, layout.join(gradients).reshape(point.shape)

    return call


def minimised(given: Given) -> Node:
    """The cost, or its negative if the problem says to maximise it."""
    return negative(cost_of(given)) if given.maximised else cost_of(given)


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


def layout_of(given: Given, data: dict[Name, Any], examples: Mapping[Name, Any]) -> Unknowns:
    """`examples` are values of unknowns, which tell the sizes that the data does not."""
    arrays = {name: value for name, value in examples.items() if np.ndim(value)}
    known = {**data, **arrays}
    sizes = read_values(known, {name.text: value for name, value in known.items()})
    for name in given.variables:
        if not name.free - {name} <= sizes.keys():
            raise DataError(f"Nothing tells the size of {name}. Give a start for it.")
    layout = Unknowns(given.variables, [shape_of(name, sizes) for name in given.variables])
    if layout.size > MAX_UNKNOWNS:
        raise LimitError(f"A problem has at most {MAX_UNKNOWNS:,} unknowns, not {layout.size:,}.")
    return layout


class Program:
    """A problem with its data. A value given for an unknown is its start."""

    def __init__(
        self, given: Given, values: Mapping[Any, Any], start: Any, bounds: Any, options: Options
    ) -> None:
        self.given, self.options, self.maximised = given, options, given.maximised
        unknowns = given.variables
        self.data = read_data(given, values)
        starts = {name: values[name.text] for name in unknowns if name.text in values}
        starts |= by_name(_for_the_only(start, unknowns), unknowns, "start")
        self.layout = layout = layout_of(given, self.data, starts)
        self.start = layout.partial({name.text: starts[name] for name in starts}, "start")
        self.formulas = derived_formulas(minimised(given), unknowns, given.facts)
        self.cost = FormulaCost(self.formulas, layout, self.data, options.method == "gauss-newton")
        limits = layout.limits(_for_the_only(bounds, unknowns))
        limits.weights[:] = self.cost.l1_weights()
        facts = [fact for fact in given.facts if not fact.free.isdisjoint(unknowns)]
        self.relations = [*given.constraints, *facts]
        region = Region(self.cost, self.relations, limits)
        self.limits, self.plane = region.limits, region.plane
        self.task = self._task()

    def solve(self) -> Run:
        with np.errstate(all="ignore"):
            try:
                run, reached, starts = self._searched()
            except NoMinimum as failure:
                self._require_finite_data()  # only now, as it takes a pass over the data
                if self.given.maximised:
                    failure.cause = f"{_NEGATED} {failure.cause}"
                raise
            if run.is_singular and not self.cost.quadratic:
                run = self._probed(run)
            elif run.converged and run.position is None and not self.options.descends:
                run, reached = self._restarted(run)
            self._check_admissible(run)
            if not run.is_singular:
                run.redo_in_fractions(self.task, self.cost.numbers)
        self._describe(run, reached, starts)
        return run

    def _searched(self) -> tuple[Run, list[Run], int]:
        """The lowest minimum, all that were reached, and from how many starts."""
        starts = starting_points(self.task, self.cost, self.start, self._inside, self.options)
        run, reached = best_of(self.task, starts, self.options)
        if len(starts) > 1 and (far := lower_far_away(self.task, run)) is not None:
            starts.append(far)
            run, reached = best_of(self.task, starts, self.options)
        return run, reached, len(starts)

    def _probed(self, run: Run) -> Run:
        """A singular Hessian proves nothing, so look for a plateau and for a curved way down."""
        task, here = self.task, run.position
        if here and not (self.formulas.has_kinks or task.limits.any) and is_plateau(task, here):
            raise task.drift(run.point)
        return run if task.convex or self.options.descends else self._restarted(run)[0]

    def _restarted(self, run: Run) -> tuple[Run, list[Run]]:
        """From close by, a second run leaves a saddle, and ends elsewhere on level ground."""
        task = self.task
        nudge = np.random.default_rng(self.options.seed).normal(size=len(run.point))
        try:
            other = minimise(task, run.point + 1e-2 * nudge * (np.abs(run.point) + 1), self.options)
        except NoMinimum as failure:
            if is_lower(task.value(failure.point), run):
                raise
            return run, [run]
        return other if is_lower(other.value, run) else run, [run, other]

    def _describe(self, run: Run, reached: list[Run], starts: int) -> None:
        run.notes += [_NEGATED] * self.given.maximised
        if run.is_singular:
            run.doubts.append(_NOT_UNIQUE if self.cost.quadratic else _MAYBE_NOT_UNIQUE)
        elif run.converged and any(_is_twin(run, other) for other in reached):
            run.doubts.append(_TWINS)
        if run.converged and run.position is None and not self.cost.convex:
            run.doubts.append("The gradient is zero here, but the Hessian was not examined.")
        if starts > 1:
            run.notes.append(f"This is the lowest minimum reached from {starts} starts.")
            if higher := [other.value for other in reached if is_lower(run.value, other)]:
                run.doubts.append(
                    f"The starts disagree: {len(higher)} ended in a higher local minimum, the "
                    f"best of them at {min(higher):.6g}. A still lower one may exist."
                )
        elif run.converged and not has_one_valley(self.task, self.cost):
            run.notes.append("The cost is not known to be convex, so this minimum may be local.")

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
                raise self._on_the_edge(f"{name} {trait.value}", run)
        for relation in self.relations:
            if run.converged and relation.sign in ("<", ">"):
                gap = self.cost.bound([gap_of(relation)])(*self.layout.split(point))[0]
                if not np.all(gap):
                    raise self._on_the_edge(str(relation), run)

    def _on_the_edge(self, region: str, run: Run) -> NoMinimum:
        return self.task.failure(
            f"The cost has no minimum where {region}: it is lowest at the edge of that region. "
            "Allow the edge, as ≥ does in place of >.",
            run.point,
        )


_NEGATED = "To maximise the function, symgrad minimises its negative as the cost."
_NOT_UNIQUE = (
    "The minimiser is not unique: to within rounding, the cost is level along some direction, and "
    "this is one of many. A regulariser would single one out."
)
_MAYBE_NOT_UNIQUE = "The Hessian is singular or nearly so: the minimiser is perhaps not unique."
_TWINS = (
    "The minimiser is not unique: another start reached the same cost, to within the tolerance, "
    "at a different point."
)


def _is_twin(run: Run, other: Run) -> bool:
    apart = np.abs(other.point - run.point) > 1e-3 * (np.abs(run.point) + 1)
    # With no Hessian to say what rounding is, the way down from the start gives the scale.
    fall = 0 if other.position else other.path.arrays()[2][0] - other.value
    return bool(other.converged and apart.any() and not is_lower(run.value + 1e-12 * fall, other))


def _for_the_only(value: Any, unknowns: tuple[Name, ...]) -> Any:
    bare = value is not None and not isinstance(value, Mapping) and len(unknowns) == 1
    return {unknowns[0].text: value} if bare else value
