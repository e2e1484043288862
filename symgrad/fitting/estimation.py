"""Estimating a regression's parameters: from which starts, and with what to say of them."""

from functools import lru_cache, partial

import numpy as np

from symgrad.errors import LimitError, Option, Remedy
from symgrad.fitting import diagnosis
from symgrad.fitting.guesses import Guesser
from symgrad.fitting.regression import Regression
from symgrad.fitting.search import search
from symgrad.fitting.variable_projection import Projection
from symgrad.minimise import Array, NoMinimum, Options, Run, best_of, is_lower, minimise

MAX_SEARCHED = 20
_SEARCHED_ROWS = 600
_RIVAL = 2  # a minimum whose cost is more times the lowest is not worth a mention
_FROM_THE_START = "This is the minimum reached from the given start; without one, many are tried."

_guesser = lru_cache(maxsize=64)(Guesser)


def estimate(regression: Regression, start: Array, options: Options) -> Run:
    """`start` is NaN where the user gave none."""
    with np.errstate(all="ignore"):
        try:
            run = (_nonlinear if regression.model.curve.nonlinear else _linear)(
                regression, start, options
            )
        except NoMinimum as failure:
            diagnosis.explain(regression, failure.point)
            raise
        diagnosis.require_determined(regression, run)
        run.doubts += diagnosis.left_to_the_regulariser(regression, run)
        run.redo_in_fractions(regression.task, regression.rows * len(start))
    return run


def _linear(regression: Regression, start: Array, options: Options) -> Run:
    """From 0; but far from the data a robust loss is flat, so that starts from least squares."""
    task, first = regression.task, np.zeros(len(start))
    if regression.model.errors == "sandwich" and not (options.descends or task.cost.quadratic):
        fitted = minimise(regression.by_least_squares().task, first, Options()).point
        first = first if task.value(first) < task.value(fitted) else fitted
    return minimise(task, np.where(np.isnan(start), first, start), options)


def _nonlinear(regression: Regression, start: Array, options: Options) -> Run:
    model, unset = regression.model, np.isnan(start)
    linear = np.array([name in model.mean_curve.linear for name in model.parameters])
    if (unset & ~linear).any():
        return _searched(regression, start, options)
    if unset.any():
        fitted = _projection(regression, options).completed(np.nan_to_num(start)[None])[0][0]
        start = np.where(unset, np.nan_to_num(fitted), start)
    automatic = options.method == "auto" and not options.descends and options.steps is None
    may_search = automatic and (~linear).sum() <= MAX_SEARCHED
    try:
        run = minimise(regression.task, start, options)
        if not (may_search and diagnosis.is_confounded(run.position)):
            run.notes += [_FROM_THE_START] * run.converged
            return run
    except NoMinimum:
        if not may_search:
            raise
    run = _searched(regression, np.where(linear, np.nan, start), options)
    run.notes.insert(0, "The given start led to no minimum, so others were searched for.")
    return run


def _projection(regression: Regression, options: Options) -> Projection:
    """On a sample, if the rows are many. It favours rows that stand out, such as a narrow peak."""
    model, part, shares = regression.model, regression, np.ones(1)
    if regression.rows > _SEARCHED_ROWS:
        observed = regression.evaluate(model.observed)
        chances = (observed - observed.mean()) ** 4
        chances = np.nan_to_num(chances / chances.sum()) + 2 / regression.rows
        random = np.random.default_rng(options.seed)
        drawn = random.choice(regression.rows, _SEARCHED_ROWS, p=chances / chances.sum())
        rows, repeats = np.unique(drawn, return_counts=True)
        part, shares = regression.on_rows(rows), repeats / (chances[rows] * regression.rows)
    target, weights = map(part.evaluate, (model.observed, model.weight))
    return Projection(model.mean_curve, part.columns, target, weights * shares, regression.bounds)


def _searched(regression: Regression, start: Array, options: Options) -> Run:
    model, task, surface = regression.model, regression.task, _projection(regression, options)
    if (count := len(model.mean_curve.nonlinear)) > MAX_SEARCHED:
        raise LimitError(
            f"symgrad searches for the starts of at most {MAX_SEARCHED} parameters that are not "
            f"linear, and this model has {count}.",
            Remedy("Give a start near the answer for each, with {}.", Option("start")),
        )
    guesser = _guesser(model.mean_curve, model.observed)
    random = np.random.default_rng(options.seed)
    known = {int(k): start[k] for k in np.flatnonzero(~np.isnan(start))}
    draw = partial(guesser.draw, guesser.lengths(regression.columns), surface.columns, random)
    found = search(surface, draw, known, random)
    if found is None:
        raise task.failure(
            "No values of the parameters were found at which the model is finite in every row. "
            "Look for a logarithm or root of a negative number, or give a start.",
            np.nan_to_num(start),
        )
    # The search ranks by plain squares on a sample, which need not be the order of the true cost.
    plain = model.errors == "residuals" and not (regression.is_penalised or task.limits.any)
    close = found.costs <= _RIVAL * found.costs[0]
    starts = found.points[close] if plain and regression.rows <= _SEARCHED_ROWS else found.points
    run, reached = best_of(task, starts[:1] if options.descends else starts, options)
    run.notes.append("The start was found by a seeded search over the scales of the data.")
    if found.agreeing == 1 and not task.limits.any:
        run.doubts.append(
            "The starts disagree: only one of them reached this minimum, so a lower one may "
            "exist. Look at the plot, or give a start."
        )
    _describe_rival(run, [other.value for other in reached if is_lower(run.value, other)])
    return run


def _describe_rival(run: Run, higher: list[float]) -> None:
    if run.converged and higher and min(higher) - run.value < (_RIVAL - 1) * abs(run.value):
        run.doubts.append(
            f"The starts disagree: some reached another minimum, with the cost {min(higher):.4g}. "
            "This is the lowest that was found."
        )
