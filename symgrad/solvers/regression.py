"""Fitting a model to its columns: the starts, the run, and the checks on what it reaches."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.expr import HALF, TWO, Given, Node, minus, power, times
from symgrad.expr.stock import literal
from symgrad.solvers.cost import Blend, Cost
from symgrad.solvers.curvature import Array
from symgrad.solvers.curve import PREDICTION, column_function
from symgrad.solvers.guesses import Guesser
from symgrad.solvers.layout import Layout
from symgrad.solvers.limits import Limits
from symgrad.solvers.methods import best_of, is_lower, minimise
from symgrad.solvers.model import Model
from symgrad.solvers.options import Options
from symgrad.solvers.penalties import penalty_cost
from symgrad.solvers.projection import Projection
from symgrad.solvers.rows import RowCost
from symgrad.solvers.run import Run, Stopped, Task
from symgrad.solvers.search import Findings, search

_SEARCHED_ROWS = 600
_SATURATED = 15  # a logit or logarithm beyond which the prediction is as good as certain

_guesser = lru_cache(maxsize=64)(Guesser)


def squared_loss(observed: Node) -> Node:
    return times(HALF, power(minus(PREDICTION, observed), TWO))


@dataclass(frozen=True)
class Regression:
    model: Model
    columns: Sequence[Array]
    bounds: Limits
    strength: float  # of the model's penalty
    headers: Mapping[str, str]  # of each column, by its name
    place: Callable[[int], str]  # of a row, for messages

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.model.parameters)

    @cached_property
    def data_cost(self) -> RowCost:
        return RowCost(self.model.curve, self.model.weighted_loss, self.columns)

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def is_penalised(self) -> bool:
        return self.model.penalty is not None and self.strength > 0

    @cached_property
    def task(self) -> Task:
        cost: Cost = self.data_cost
        limits = self.bounds
        if self.model.penalty is not None and self.is_penalised:
            smooth, weights = penalty_cost(self.model.penalty, self.layout)
            cost = Blend((1.0, cost), (self.strength, smooth))
            limits = replace(limits, weights=self.strength * weights)
        return Task(cost, limits, self.layout.named)

    @cached_property
    def given(self) -> Given:
        return self.model.given(literal(self.strength))

    @property
    def values(self) -> dict[str, Any]:
        return dict(zip(self.headers, self.columns, strict=True))

    def whole(self, points: Array) -> Array:
        return points

    def evaluate(self, node: Node) -> Array:
        """A formula in the columns, for each row."""
        with np.errstate(all="ignore"):
            (values,) = column_function(node, self.model.columns)(*self.columns)
        return np.broadcast_to(values, self.rows)

    def predictions(self, point: Array, columns: Sequence[Array]) -> Array:
        with np.errstate(all="ignore"):
            (values,) = self.model.mean_curve.value(*point, *columns)
        return np.broadcast_to(values, max(map(np.shape, columns)))

    def residuals(self, point: Array) -> Array:
        return self.evaluate(self.model.observed) - self.predictions(point, self.columns)

    def on_rows(self, rows: Array) -> Regression:
        return replace(self, columns=[column[rows] for column in self.columns])

    def solve(self, start: Array, options: Options) -> Run:
        """`start` is NaN where the user gave none."""
        with np.errstate(all="ignore"):
            try:
                run = self._run(start, options)
            except Stopped as failure:
                self._require_finite_features()
                self._refuse_separable(failure.point)
                raise
            if _is_confounded(run):
                self._refuse_separable(run.point)
                raise self._confounded(run)
            run.redo_in_fractions(self.task, self.rows * self.layout.size)
        return run

    def _run(self, start: Array, options: Options) -> Run:
        model, unset = self.model, np.isnan(start)
        if not model.curve.nonlinear:
            return minimise(self.task, np.where(unset, self._linear_start(options), start), options)
        linear = np.array([name in model.mean_curve.linear for name in model.parameters])
        if (unset & ~linear).any():
            return self._searched(start, options)
        if unset.any():
            fitted = self._projection(options).completed(np.nan_to_num(start)[None])[0][0]
            start = np.where(unset, np.nan_to_num(fitted), start)
        may_search = options.method == "auto" and not options.descends and options.steps is None
        try:
            run = minimise(self.task, start, options)
            if not (_is_confounded(run) and may_search):
                run.notes += [_FROM_THE_START] * run.converged
                return run
        except Stopped:
            if not may_search:
                raise
        run = self._searched(np.where(linear, np.nan, start), options)
        run.notes.insert(0, "The given start led to no minimum, so others were searched for.")
        return run

    def _linear_start(self, options: Options) -> Array:
        """Zero; but far from the data a robust loss is flat, so it starts from least squares."""
        zero, model = np.zeros(self.layout.size), self.model
        if model.errors != "sandwich" or options.descends or self.task.cost.quadratic:
            return zero
        plain = replace(self, model=replace(model, loss=squared_loss(model.observed)))
        point = minimise(plain.task, zero, Options()).point
        return zero if self.task.value(zero) < self.task.value(point) else point

    def _projection(self, options: Options) -> Projection:
        part = self
        if self.rows > _SEARCHED_ROWS:
            random = np.random.default_rng(options.seed)
            part = self.on_rows(random.choice(self.rows, _SEARCHED_ROWS, replace=False))
        target, weights = map(part.evaluate, (self.model.observed, self.model.weight))
        return Projection(self.model.mean_curve, part.columns, target, weights, self.bounds)

    def _searched(self, start: Array, options: Options) -> Run:
        model, surface = self.model, self._projection(options)
        guesser = _guesser(model.mean_curve, model.observed)
        random = np.random.default_rng(options.seed)
        known = {int(k): start[k] for k in np.flatnonzero(~np.isnan(start))}
        found = search(surface, lambda n: guesser.draw(n, surface.columns, random), known, random)
        if not len(found.points):
            raise self.task.failure(
                "No values of the parameters were found at which the model is finite in every "
                "row. Look for a logarithm or root of a negative number, or give a start.",
                np.nan_to_num(start),
            )
        # The search ranks by squares on a sample, which need not be the order of the true cost.
        same_ranking = self.rows <= _SEARCHED_ROWS and model.errors == "residuals"
        only_the_best = options.descends or (same_ranking and not self.is_penalised)
        run, reached = best_of(self.task, found.points[: 1 if only_the_best else None], options)
        _describe_search(run, found, reached)
        return run

    def _require_finite_features(self) -> None:
        curve = self.model.curve
        fixed = [n for n in (curve.offset, *curve.slopes) if n.free.isdisjoint(curve.parameters)]
        for node in fixed:
            self.require(np.isfinite(self.evaluate(node)), f"{node} is not a finite number")

    def require(self, met: Array, fault: str) -> None:
        if not met.all():
            index = int(met.argmin())
            raise DataError(f"In {self.place(index)}, {fault}. Mend the data or the model.")

    def _refuse_separable(self, point: Array) -> None:
        """The likelihood has no maximum if some rows can be fitted ever more certainly."""
        model = self.model
        if model.errors != "likelihood" or model.predictor is model.mean or self.is_penalised:
            return
        if np.abs(model.curve.value(*point, *self.columns)[0]).max() > _SATURATED:
            raise self.task.failure(
                "The cost has no minimum, as the data is separable: the model can predict some "
                "rows with certainty, and does better the larger its parameters grow. Add a "
                "regulariser, such as ridge, or remove the column that gives the answer away.",
                point,
            )

    def _confounded(self, run: Run) -> DataError:
        assert run.position is not None
        free = run.position.free
        bowl, names = (
            run.position.curvature.unbent.bowl(free),
            np.array([*self.layout.labels()])[free],
        )
        involved = names[np.abs(bowl.vectors[:, bowl.flat]).max(axis=1) > 1e-6].tolist()
        listed = " and ".join(filter(None, [", ".join(involved[:-1]), involved[-1]]))
        if len(involved) == 1:
            fault = f"determine {listed}: at the best fit, changing it changes nothing"
        else:
            fault = f"tell {listed} apart: a change in one is undone by the rest"
        if self.rows < self.layout.size:
            remedy = f"There are {self.rows} rows for {self.layout.size} parameters."
        else:
            remedy = "Look for a misspelt or repeated column, or centre one that is far from 0."
        columns = ", ".join(name.text for name in self.model.columns)
        return DataError(
            f"The data cannot {fault}. {remedy} Fix or remove a parameter, or add a regulariser. "
            f"(Read as columns: {columns}.)"
        )


_FROM_THE_START = "This is the minimum reached from the given start; without one, many are tried."


def _is_confounded(run: Run) -> bool:
    """Whether some change of the parameters leaves every prediction as it is."""
    here = run.position
    return here is not None and bool(here.curvature.unbent.bowl(here.free).flat.any())


def _describe_search(run: Run, found: Findings, reached: list[float]) -> None:
    run.notes.append("The start was found by a seeded search over the scales of the data.")
    others = len(found.costs) > 1 or any(
        is_lower(run.value, replace(run, value=v)) for v in reached
    )
    if found.agreeing == 1:
        run.doubts.append(
            "The starts disagree: only one of them reached this minimum, so a lower one may "
            "exist. Look at the plot, or give a start."
        )
    elif len(found.costs) > 1 and found.costs[1] < 1.05 * found.costs[0]:
        run.doubts.append(
            "The starts disagree: some stopped at other parameters, which fit almost as well "
            "(within 5% in the sum of squares). This is the lowest that was found."
        )
    elif others:
        run.notes.append(
            "The starts disagree: several reached this minimum, and others higher ones."
        )
