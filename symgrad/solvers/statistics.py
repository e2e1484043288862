"""How well a fit does, and how far its parameters can be trusted."""

from dataclasses import dataclass

import numpy as np

from symgrad.codegen import sum_over_blocks
from symgrad.expr import ONE
from symgrad.solvers.curvature import Array
from symgrad.solvers.curve import column_function
from symgrad.solvers.regression import Regression
from symgrad.solvers.run import Run


@dataclass(frozen=True)
class Statistics:
    rss: float
    r_squared: float
    freedom: int  # the rows that count, less the parameters
    covariance: Array  # NaN where there is none
    lacking: str  # why there is none at all, if so


def statistics(regression: Regression, run: Run) -> Statistics:
    with np.errstate(all="ignore"):
        rows, total = _spread_of_observed(regression)
        if regression.model.errors == "residuals" and not regression.is_penalised:
            rss = 2 * run.value
        else:
            rss = _residual_squares(regression, run.point)
        size = len(run.point)
        free = ~regression.task.limits.at_bound(run.point)
        freedom = int(rows - free.sum())
        covariance = np.full((size, size), np.nan)
        lacking = _why_no_errors(regression, run, freedom)
        if not lacking:
            covariance[np.ix_(free, free)] = _covariance(regression, run, free, rss, freedom)
        return Statistics(rss, 1 - rss / total if total else np.nan, freedom, covariance, lacking)


def _why_no_errors(regression: Regression, run: Run, freedom: int) -> str:
    if run.position is None:
        return "the run stopped short of the minimum"
    if regression.is_penalised:
        return "a regulariser biases the estimates"
    if freedom <= 0 and regression.model.errors != "likelihood":
        return "no rows are left over to show the noise"
    return ""


def _covariance(regression: Regression, run: Run, free: Array, rss: float, freedom: int) -> Array:
    assert run.position is not None
    errors, curvature = regression.model.errors, run.position.curvature
    if run.exact:
        inverse = run.exact.inverse_hessian
    else:
        inverse = (curvature.unbent if errors == "residuals" else curvature).bowl(free).inverse()
    if errors == "sandwich":
        scatter = regression.data_cost.scatter(run.point)[np.ix_(free, free)]
        return inverse @ scatter @ inverse * (freedom + free.sum()) / freedom
    return inverse * (rss / freedom if errors == "residuals" else 1)


def _spread_of_observed(regression: Regression) -> tuple[int, float]:
    """How many rows have weight, and their weighted sum of squares about the mean."""
    model = regression.model
    observed = regression.evaluate(model.observed)
    if model.weight is ONE:
        deviations = observed - observed.sum() / len(observed)
        return len(observed), float(deviations @ deviations)
    weights = regression.evaluate(model.weight)
    deviations = observed - np.average(observed, weights=weights)
    return int(np.count_nonzero(weights)), float(weights @ deviations**2)


def _residual_squares(regression: Regression, point: Array) -> float:
    model = regression.model

    def squares(rows: slice) -> tuple[float]:
        columns = [column[rows] for column in regression.columns]
        observed, weight = (
            column_function(node, model.columns)(*columns)[0]
            for node in (model.observed, model.weight)
        )
        return (np.sum(weight * (observed - regression.predictions(point, columns)) ** 2),)

    return float(sum_over_blocks(squares, regression.rows, len(model.columns))[0])
