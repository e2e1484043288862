"""A stated problem on the user's arrays, as a function for other people's solvers."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from symgrad.codegen import bind, read_data
from symgrad.errors import DataError, Option, Remedy, Unsupported
from symgrad.expr import Given, Goal, Relation, expand_definitions
from symgrad.minimise.constraints import gap_of
from symgrad.minimise.costs.checked_derivatives import checked_derivative
from symgrad.minimise.unknowns import Unknowns, layout_of
from symgrad.optimality import cost_of

_INEQUALITIES = ("<", "<=", ">", ">=")


def objective(given: Given, values: Mapping[Any, Any]) -> Callable[..., tuple[float, Any]]:
    """A function that gives the cost and its gradient.

    It takes one value for each unknown, or all their entries in one flat vector, and gives the
    gradient in the same form. A function that is to be maximised is negated.

    The solver that calls it must be given any bounds, so a point outside them is refused.
    """
    goal, unknowns = Goal(given), given.variables
    cost = expand_definitions(goal.minimised(cost_of(given)))
    inequalities = _inequalities(goal)
    nodes = [cost, *(checked_derivative(cost, name, given.facts) for name in unknowns)]
    data = read_data(goal, values)
    by_shapes: dict[Any, Callable[..., tuple[float, Any]]] = {}

    def prepared(arguments: tuple[np.ndarray, ...]) -> Callable[..., tuple[float, Any]]:
        apart = len(arguments) == len(unknowns)
        pairs = zip(unknowns, arguments, strict=True) if apart else ()
        layout = layout_of(given, data, {n: a for n, a in pairs if a.ndim > n.is_matrix})
        examples = zip(unknowns, layout.split(np.zeros(layout.size)), strict=True)
        named = {n.text: v for n, v in [*data.items(), *examples]}
        function = bind(nodes, unknowns, named, [*data], compress=True)
        if inequalities:
            gaps = bind([*map(gap_of, inequalities)], unknowns, named, [*data])
            function = _only_within(inequalities, gaps, function)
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


def _inequalities(goal: Goal) -> list[Relation]:
    """Those that were declared. No function of the point alone can convey other constraints."""
    declared = [fact for fact in goal.declared_constraints if fact.sign != "!="]
    others = [*goal.given.constraints, *(f for f in declared if f.sign not in _INEQUALITIES)]
    if causes := [*map(str, others), *(f"{name} {trait.value}" for name, trait in goal.thin)]:
        raise Unsupported(
            f"An objective cannot hold a solver to this constraint: {causes[0]}.",
            Remedy(
                "Use {}, or state the cost alone and give the constraint to your solver.",
                Option("solve()"),
            ),
        )
    return [*declared, *(each for each in goal.trait_constraints if each.sign in _INEQUALITIES)]


def _only_within(
    inequalities: list[Relation], gaps: Callable[..., Any], function: Callable[..., Any]
) -> Callable[..., Any]:
    """The edge is allowed, as solvers with bounds go there."""

    def call(*values: Any) -> Any:
        for relation, gap in zip(inequalities, gaps(*values), strict=True):
            if np.any(gap < 0 if relation.sign.startswith(">") else gap > 0):
                raise DataError(
                    f"The problem says that {relation}, but the objective was called at a point "
                    "where that is not so. Give your solver the bounds, or drop the assumption."
                )
        return function(*values)

    return call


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
