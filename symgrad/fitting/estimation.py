"""Estimating a regression's parameters: the starts that the data suggests to the solver."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from symgrad.errors import LimitError, Option, Remedy
from symgrad.fitting import diagnosis
from symgrad.fitting.random_starts import Guesser
from symgrad.fitting.regression import Regression
from symgrad.fitting.start_search import search
from symgrad.fitting.variable_projection import Projection
from symgrad.minimise import Options, Run, Starts, from_start, solve

MAX_SEARCHED = 20
_SEARCHED_ROWS = 600
_WORTH_A_RUN = 2  # the most times the lowest cost that another valley's may be

_guesser = lru_cache(maxsize=64)(Guesser)


def estimate(regression: Regression, options: Options) -> Run:
    return solve(regression.program, _DataGuide(regression), options)


@dataclass(frozen=True)
class _DataGuide:
    regression: Regression

    judges_uniqueness = True

    def starts(self, options: Options) -> Starts:
        choose = _nonlinear if self.regression.model.curve.nonlinear else _linear
        return choose(self.regression, self.regression.start, options)

    def explain(self, last: np.ndarray) -> None:
        diagnosis.explain(self.regression, last)

    def examine(self, run: Run) -> None:
        diagnosis.require_determined(self.regression, run)
        run.doubts += diagnosis.left_to_the_regulariser(self.regression, run)


def _linear(regression: Regression, start: np.ndarray, options: Options) -> Starts:
    """From 0; but far from the data a robust loss is flat, so that starts from least squares."""
    program, first = regression.program, np.zeros(len(start))
    if regression.model.errors == "sandwich" and not (options.descends or program.cost.quadratic):
        fitted = from_start(regression.by_least_squares().program, first, Options()).point
        first = first if program.value(first) < program.value(fitted) else fitted
    return Starts([np.where(np.isnan(start), first, start)], Starts.Kind.ANY)


def _nonlinear(regression: Regression, start: np.ndarray, options: Options) -> Starts:
    model, unset = regression.model, np.isnan(start)
    linear = np.array([name in model.mean_curve.linear for name in model.parameters])
    if (unset & ~linear).any():
        return _searched(regression, start, options)
    if unset.any():
        fitted = _projection(regression, options).completed(np.nan_to_num(start)[None])[0][0]
        start = np.where(unset, np.nan_to_num(fitted), start)
    automatic = options.method == "auto" and not options.descends and options.steps is None
    may_search = automatic and (~linear).sum() <= MAX_SEARCHED
    others = partial(_searched, regression, np.where(linear, np.nan, start), options)
    return Starts([start], Starts.Kind.GIVEN, fallback=others if may_search else None)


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


def _searched(regression: Regression, start: np.ndarray, options: Options) -> Starts:
    model, program, surface = regression.model, regression.program, _projection(regression, options)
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
        raise program.failure(
            "No values of the parameters were found at which the model is finite in every row. "
            "Look for a logarithm or root of a negative number, or give a start.",
            np.nan_to_num(start),
        )
    # The search ranks by plain squares on a sample, which need not be the order of the true cost.
    plain = model.errors == "residuals" and not (regression.is_penalised or program.limits.any)
    close = found.costs <= _WORTH_A_RUN * found.costs[0]
    starts = found.points[close] if plain and regression.rows <= _SEARCHED_ROWS else found.points
    return Starts(
        list(starts[:1] if options.descends else starts),
        Starts.Kind.SEARCHED,
        found_once=found.agreeing == 1 and not program.limits.any,
    )
