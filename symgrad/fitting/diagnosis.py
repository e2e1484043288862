"""Why a fit has no answer, in terms of the data."""

from dataclasses import replace

import numpy as np

from symgrad.errors import DataError
from symgrad.fitting.regression import Regression
from symgrad.minimise import Iterate, Run

_NAMED = 20
_SATURATED = 15  # a logit or logarithm beyond which a prediction is as good as certain


def explain(regression: Regression, last: np.ndarray) -> None:
    """After a run has failed at `last`, raise a more telling error if there is one."""
    curve = regression.model.curve
    for node in (curve.offset, *curve.slopes):
        if node.free.isdisjoint(curve.parameters):
            finite = np.isfinite(regression.evaluate(node))
            regression.require(finite, f"{node} is not a finite number")
    _refuse_separable(regression, last)
    _refuse_vanished_term(regression, regression.program.position(last, exact=False))


def require_determined(regression: Regression, run: Run) -> None:
    if run.position is None:
        return
    if run.position.is_confounded:
        _refuse_separable(regression, run.point)
        raise _confounded(regression, run.position)
    _refuse_vanished_term(regression, run.position)


def left_to_the_regulariser(regression: Regression, run: Run) -> list[str]:
    """A misspelt column leaves a product of parameters, and a regulariser would hide that."""
    if not (regression.is_penalised and regression.model.curve.nonlinear and run.converged):
        return []
    here = replace(regression, strength=0.0).program.position(run.point, exact=False)
    if not here.is_confounded:
        return []
    return [
        f"The data cannot {_fault(regression, here)}. Only the regulariser settles this, so look "
        "for a misspelt column among the parameters."
    ]


def _refuse_vanished_term(regression: Regression, here: Iterate) -> None:
    """An amplitude that is 0 but for rounding leaves the parameters of its term without effect."""
    curve = regression.model.curve
    if not (curve.nonlinear and here.finite):
        return
    vanished = here.scale * np.abs(here.point) < 1e-13 * here.extent
    vanished &= [name in curve.linear for name in curve.parameters]
    if vanished.any() or here.value <= here.noise:
        there = regression.program.position(np.where(vanished, 0, here.point), exact=False)
        if there.is_confounded:
            raise _confounded(regression, there)


def _refuse_separable(regression: Regression, point: np.ndarray) -> None:
    """The likelihood has no maximum if some rows can be fitted ever more certainly."""
    model = regression.model
    if model.predictor is model.mean or regression.is_penalised:
        return
    if np.abs(model.curve.value(*point, *regression.columns)[0]).max() > _SATURATED:
        unweighted = regression.by_least_squares().program.position(point, exact=False)
        if unweighted.is_confounded:
            raise _confounded(regression, unweighted)
        raise regression.program.failure(
            "The cost has no minimum, as the data is separable: the model can predict some rows "
            "with certainty, and does better the larger its parameters grow. Add a regulariser, "
            "such as ridge, or remove the column that gives the answer away.",
            point,
        )


def _fault(regression: Regression, here: Iterate) -> str:
    bowl = here.curvature.unbent.bowl(here.free)
    names = np.array([*regression.layout.labels()])[here.free]
    *others, last = names[np.abs(bowl.vectors[:, bowl.flat]).max(axis=1) > 1e-6]
    if len(others) > _NAMED:
        others, last = others[:_NAMED], f"{len(others) + 1 - _NAMED} more"
    if others:
        return f"tell {', '.join(others)} and {last} apart: a change in one is undone by the rest"
    return f"determine {last}: at the best fit, changing it changes nothing"


def _confounded(regression: Regression, here: Iterate) -> DataError:
    fault, count = _fault(regression, here), len(here.point)
    if regression.rows < count:
        cause = f"There are {regression.rows} rows for {count} parameters."
    else:
        cause = "Look for a misspelt or repeated column, or centre one that is far from 0."
    return DataError(
        f"The data cannot {fault}. {cause} Fix or remove a parameter, or add a regulariser. "
        f"(Read as columns: {', '.join(regression.headers)}.)"
    )
