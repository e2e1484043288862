"""How well a fit does, and how far its parameters can be trusted."""

from functools import cached_property

import numpy as np

from symgrad.codegen import sum_over_blocks
from symgrad.expr import ONE
from symgrad.fitting.regression import Regression
from symgrad.minimise import Run, column_function


class Statistics:
    def __init__(self, regression: Regression, run: Run) -> None:
        self.regression, self.run = regression, run
        self._free = ~regression.program.limits.at_bound(run.point)
        with np.errstate(all="ignore"):
            rows, self._spread = _spread_of_observed(regression)
        self.freedom = int(rows - self._free.sum())
        self.lacking = _why_no_errors(regression, run, self.freedom)

    @cached_property
    def covariance(self) -> np.ndarray:
        free = self._free
        covariance = np.full((len(free), len(free)), np.nan)
        if not self.lacking:
            with np.errstate(all="ignore"):
                covariance[np.ix_(free, free)] = self._covariance(free)
        return covariance

    @cached_property
    def rss(self) -> float:
        regression = self.regression
        if regression.model.errors == "residuals" and not regression.is_penalised:
            return 2 * self.run.value
        with np.errstate(all="ignore"):
            return _residual_squares(regression, self.run.point)

    @property
    def r_squared(self) -> float:
        return 1 - self.rss / self._spread if self._spread else np.nan

    def _covariance(self, free: np.ndarray) -> np.ndarray:
        run, errors, program = self.run, self.regression.model.errors, self.regression.program
        assert run.position is not None
        # On many rows, a run takes its last step without reading them again.
        current = program.cost.quadratic or np.array_equal(run.position.point, run.point)
        curvature = (run.position if current else program.position(run.point)).curvature
        if run.exact:
            inverse = run.exact.inverse_hessian
        else:
            inverse = (
                (curvature.unbent if errors == "residuals" else curvature).bowl(free).inverse()
            )
        if errors == "sandwich":
            scatter = self.regression.data_cost.scatter(run.point)[np.ix_(free, free)]
            return inverse @ scatter @ inverse * (self.freedom + free.sum()) / self.freedom
        return inverse * (self.rss / self.freedom if errors == "residuals" else 1)


def _why_no_errors(regression: Regression, run: Run, freedom: int) -> str:
    """Empty if there are standard errors."""
    if run.position is None:
        return "the run stopped short of the minimum"
    if regression.is_penalised:
        return "a regulariser biases the estimates"
    if freedom <= 0 and regression.model.errors != "likelihood":
        return "no rows are left over to show the noise"
    return ""


def _spread_of_observed(regression: Regression) -> tuple[int, float]:
    """How many rows have weight, and their weighted sum of squares about the mean."""
    model = regression.model
    observed = regression.evaluate(model.observed)
    if model.weight is ONE:
        mean = observed.sum() / len(observed)
        squares = sum_over_blocks(lambda rows: (_squared(observed[rows] - mean),), len(observed))
        return len(observed), squares[0]
    weights = regression.evaluate(model.weight)
    deviations = observed - np.average(observed, weights=weights)
    return int(np.count_nonzero(weights)), float(
        np.einsum("i,i,i", weights, deviations, deviations)
    )


def _squared(vector: np.ndarray) -> float:
    return float(vector @ vector)


def _residual_squares(regression: Regression, point: np.ndarray) -> float:
    model = regression.model

    def squares(rows: slice) -> tuple[float]:
        columns = [column[rows] for column in regression.columns]
        observed, weight = (
            column_function(node, model.columns)(*columns)[0]
            for node in (model.observed, model.weight)
        )
        return (np.sum(weight * (observed - regression.predictions(point, columns)) ** 2),)

    return float(sum_over_blocks(squares, regression.rows, len(model.columns))[0])
