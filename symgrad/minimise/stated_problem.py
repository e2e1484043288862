"""A stated problem on the user's arrays, as a `Program` and its `Guide`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from symgrad.analysis import broken_trait
from symgrad.codegen import read_data
from symgrad.errors import DataError, Unsupported
from symgrad.expr import Given, Goal, Name
from symgrad.minimise.constraints import Region, gap_of
from symgrad.minimise.costs.cost import Restricted
from symgrad.minimise.costs.formula import FormulaCost, derived_formulas
from symgrad.minimise.curvature import Array
from symgrad.minimise.guide import Starts
from symgrad.minimise.limits import Limits
from symgrad.minimise.options import Options
from symgrad.minimise.plain_starts import plain_starts
from symgrad.minimise.program import MAX_HESSIAN, NoMinimum, Program
from symgrad.minimise.run import Run
from symgrad.minimise.unknowns import by_name, layout_of
from symgrad.optimality import cost_of

_MAX_HESSIAN_BY_PRODUCTS = 300  # each column is a pass over the data


class StatedProblem:
    """A value given for an unknown is its start."""

    judges_uniqueness = False

    def __init__(
        self, given: Given, values: Mapping[Any, Any], start: Any, bounds: Any, options: Options
    ) -> None:
        self.goal = goal = Goal(given)
        function, unknowns = goal.minimised(cost_of(given)), given.variables
        self.data = data = read_data(goal, values)
        starts = {name: values[name.text] for name in unknowns if name.text in values}
        starts |= by_name(_for_the_only(start, unknowns), unknowns, "start")
        self.layout = layout = layout_of(given, data, starts)
        first = layout.partial({name.text: starts[name] for name in starts}, "start")
        formulas = derived_formulas(function, unknowns, given.facts)
        # These two are in all the entries, also where the program is on a plane.
        self.cost = cost = FormulaCost(formulas, layout, data, options.method == "gauss-newton")
        self.limits = limits = layout.limits(_for_the_only(bounds, unknowns))
        limits.weights[:] = cost.l1_weights()
        region = Region(cost, goal, limits)
        plane = region.plane
        self.program = Program(
            layout,
            Restricted(cost, *plane) if plane else cost,
            Limits.none(plane.basis.shape[1]) if plane else limits,
            first,
            statement=lambda: given,
            values={name.text: value for name, value in data.items() if name in given.names},
            numbers=cost.numbers,
            constraints=tuple(region.constraints),
            plane=plane,
            maximised=goal.maximised,
            max_hessian=_max_hessian(cost),
        )

    def starts(self, options: Options) -> Starts:
        return plain_starts(self.program, self.cost, self._inside, options)

    def explain(self, last: Array) -> None:
        """The data is searched only now, as that takes a pass over it."""
        for name, value in self.data.items():
            if not np.isfinite(value).all():
                place = ", ".join(map(str, np.argwhere(~np.isfinite(np.atleast_1d(value)))[0]))
                raise DataError(f"{name.text}[{place}] is not a finite number. Mend or remove it.")

    def examine(self, run: Run) -> None:
        point = self.program.whole(run.point)
        if np.abs(self.limits.clip(point) - point).max() > 1e-12 * np.abs(point).max():
            raise Unsupported(
                "The minimum under the equations breaks a bound, and symgrad cannot hold both at "
                "once. Drop one, or remove an unknown by means of the equation."
            )
        for name, value in zip(self.layout.names, self.layout.split(point), strict=True):
            if run.converged and name.traits and (trait := broken_trait(name, value)):
                raise self._on_the_edge(f"{name} {trait.value}", run)
        for relation in self.goal.written_constraints:
            if run.converged and relation.sign in ("<", ">"):
                gap = self.cost.bound([gap_of(relation)])(*self.layout.split(point))[0]
                if not np.all(gap):
                    raise self._on_the_edge(str(relation), run)

    def _on_the_edge(self, region: str, run: Run) -> NoMinimum:
        return self.program.failure(
            f"The cost has no minimum where {region}: it is lowest at the edge of that region. "
            "Allow the edge, as ≥ does in place of >.",
            run.point,
        )

    def _inside(self, entries: Array) -> Array:
        entries, plane = self.limits.clip(entries), self.program.plane
        return (entries - plane.origin) @ plane.basis if plane else entries


def _max_hessian(cost: FormulaCost) -> int:
    if cost.formulas.hessian or cost.quadratic:
        return MAX_HESSIAN
    return _MAX_HESSIAN_BY_PRODUCTS if cost.formulas.hessian_products else 0


def _for_the_only(value: Any, unknowns: tuple[Name, ...]) -> Any:
    bare = value is not None and not isinstance(value, Mapping) and len(unknowns) == 1
    return {unknowns[0].text: value} if bare else value
