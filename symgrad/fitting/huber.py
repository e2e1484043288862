"""The threshold of Huber's loss, which is found together with the fit, as in statsmodels' RLM."""

from dataclasses import replace

import numpy as np

from symgrad.errors import NoSolution
from symgrad.expr import Name
from symgrad.fitting.estimation import starts_for
from symgrad.fitting.regression import Regression
from symgrad.minimise import Options, Starts, from_start

_SCALE = 1.345 / 0.6744897501960817  # in median absolute residuals: 95% efficient on normal noise
_MOST_ROUNDS = 300
_SETTLED = 1e-9


def with_threshold(regression: Regression, options: Options) -> tuple[Regression, Starts | None]:
    """A threshold that the residuals of its own fit confirm, and that fit as the start."""
    threshold = regression.model.threshold
    if not isinstance(threshold, Name):
        return regression, None
    with np.errstate(all="ignore"):
        starts = starts_for(regression.with_constant(threshold, 1e100), Options(seed=options.seed))
        point = min(starts.points, key=lambda point: _spread(regression, point))
        # If most rows are fitted exactly, the threshold would shrink for ever.
        floor = 1e-7 * (np.median(np.abs(regression.evaluate(regression.model.observed))) or 1)
        delta = max(_spread(regression, point), floor)
        for _ in range(_MOST_ROUNDS):
            regression = regression.with_constant(threshold, delta)
            try:
                point = from_start(regression.program, point, Options()).point
            except NoSolution:
                break  # the run that follows meets the same, and explains it
            before, delta = delta, max(_spread(regression, point), floor)
            if abs(delta - before) <= _SETTLED * delta:
                break
    return regression, None if options.descends else replace(starts, points=[point])


def _spread(regression: Regression, point: np.ndarray) -> float:
    residuals = regression.residuals(point)[regression.evaluate(regression.model.weight) > 0]
    return float(np.nan_to_num(_SCALE * np.median(np.abs(residuals)), nan=1e100))
