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
from symgrad.fitting.model import Model
from symgrad.minimise import (
    PREDICTION,
    Limits,
    Program,
    RowCost,
    Unknowns,
    column_function,
    penalised,
)


@dataclass(frozen=True)
class Regression:
    model: Model
    columns: Sequence[np.ndarray]
    bounds: Limits
    start: np.ndarray  # NaN where the user gave none
    strength: float  # of the model's penalty
    headers: Mapping[str, str]  # of each column, by its name
    place: Callable[[int], str]  # of a row, for messages

    @cached_property
    def layout(self) -> Unknowns:
        return Unknowns(self.model.parameters)

    @cached_property
    def data_cost(self) -> RowCost:
        return RowCost(self.model.curve, times(self.model.weight, self.model.loss), self.columns)

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def is_penalised(self) -> bool:
        return self.model.penalty is not None and self.strength > 0

    @cached_property
    def program(self) -> Program:
        model, strength = self.model, self.strength
        program = Program(
            self.layout,
            self.data_cost,
            self.bounds,
            self.start,
            statement=lambda: model.given(literal(strength)),
            values=self.values,
            numbers=self.rows * self.layout.size,
        )
        if model.penalty is None or not self.is_penalised:
            return program
        return penalised(program, model.penalty, strength)

    @property
    def given(self) -> Given:
        return self.program.given

    @property
    def values(self) -> dict[str, Any]:
        return dict(zip(self.headers, self.columns, strict=True))

    def evaluate(self, node: Node) -> np.ndarray:
        """A formula in the columns, for each row."""
        with np.errstate(all="ignore"):
            (values,) = column_function(node, self.model.columns)(*self.columns)
        return np.broadcast_to(values, self.rows)

    def predictions(self, point: np.ndarray, columns: Sequence[np.ndarray]) -> np.ndarray:
        with np.errstate(all="ignore"):
            (values,) = self.model.mean_curve.value(*point, *columns)
        return np.broadcast_to(values, max(map(np.shape, columns)))

    def residuals(self, point: np.ndarray) -> np.ndarray:
        return self.evaluate(self.model.observed) - self.predictions(point, self.columns)

    def on_rows(self, rows: np.ndarray) -> Regression:
        return replace(self, columns=[column[rows] for column in self.columns])

    def require(self, met: np.ndarray, fault: str) -> None:
        if not met.all():
            index = int(met.argmin())
            raise DataError(f"In {self.place(index)}, {fault}. Mend the data or the model.")

    def by_least_squares(self) -> Regression:
        squared = times(HALF, power(minus(PREDICTION, self.model.observed), TWO))
        return replace(self, model=replace(self.model, loss=squared))
