"""How far a prediction can be trusted: bands from the parameters' covariance, to first order."""

from typing import Any, NamedTuple

import numpy as np

from symgrad.errors import Unsupported
from symgrad.fitting.regression import Columns
from symgrad.fitting.statistics import Statistics

_ROWS_AT_ONCE = 5000


class Band(NamedTuple):
    value: Any
    lower: Any
    upper: Any


def band(statistics: Statistics, columns: Columns, level: float, of_new_rows: bool) -> Band:
    """For the curve itself, or for new observations, which scatter about it as the data does.

    With a link it is that of the predictor, carried through, so it stays among possible means.
    """
    regression, point = statistics.regression, statistics.run.point
    model, reach = regression.model, statistics.reach(level)
    if statistics.lacking:
        raise Unsupported(f"There is no band without standard errors, as {statistics.lacking}.")
    if model.copies > 1:
        raise Unsupported("symgrad gives no band for the probabilities of several classes.")
    covariance, (scores,) = np.nan_to_num(statistics.covariance), regression.scores(point, columns)
    variances = np.empty(len(scores))
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        design = regression.design(point, [np.broadcast_to(x, len(scores))[rows] for x in columns])
        variances[rows] = np.vecdot(design @ covariance, design)
    if of_new_rows:
        noise = 1.0 if model.errors == "known" else statistics.reduced_chi2
        with np.errstate(divide="ignore"):
            variances += noise / regression.evaluate(model.weight, columns)
    half = reach * np.sqrt(np.maximum(variances, 0))
    ends = np.array([scores - half, scores + half])
    if model.link:
        from scipy.special import expit

        ends = np.exp(ends) if model.link == "exp" else expit(ends)
    return Band(np.array(regression.predictions(point, columns)), *ends)
