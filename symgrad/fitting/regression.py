"""A model together with its columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from symgrad.errors import DataError
from symgrad.expr import HALF, TWO, Given, Node, minus, power, times
from symgrad.expr.sympy_bridge import literal
from symgrad.fitting.model import PREDICTION, Model, column_function
from symgrad.fitting.row_costs import RowCost, penalty_cost
from symgrad.minimise import Array, Blend, Cost, Limits, Task, Unknowns


@dataclass(frozen=True)
class Regression:
    model: Model
    columns: Sequence[Array]
    bounds: Limits
    strength: float  # of the model's penalty
    headers: Mapping[str, str]  # of each column, by its name
    place: Callable[[int], str]  # of a row, for messages

    maximised = False

    @cached_property
    def layout(self) -> Unknowns:
        return Unknowns(self.model.parameters)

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

    def require(self, met: Array, fault: str) -> None:
        if not met.all():
            index = int(met.argmin())
            raise DataError(f"In {self.place(index)}, {fault}. Mend the data or the model.")

    def by_least_squares(self) -> Regression:
        squared = times(HALF, power(minus(PREDICTION, self.model.observed), TWO))
        return replace(self, model=replace(self.model, loss=squared))
