"""The kinds of plot that a solution offers: each gathers arrays for one figure."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from symgrad.errors import SymgradError, Unsupported
from symgrad.expr import Node
from symgrad.fitting import Regression, estimate
from symgrad.minimise import Options, Program, Run, first_steps, from_start
from symgrad.output.figures import descent, fits
from symgrad.output.results.numbers import entry_labels, figure

Array = np.ndarray
Traces = dict[str, descent.DescentPath]

_FOLDS = 5


class PlotKind(NamedTuple):
    draw: Callable[..., Any]  # takes its subject, the run, the axes, and then options
    caption: str
    shows_data: bool = False  # its subject is then the regression, not the program

    def drawn(
        self, subject: Program | Regression, run: Run, ax: Any, options: Mapping[str, Any]
    ) -> Any:
        known = list(inspect.signature(self.draw).parameters)[3:]
        for name in options.keys() - set(known):
            raise SymgradError(
                f"This plot has no option {name}. It takes: {', '.join(known) or 'none'}."
            )
        with np.errstate(all="ignore"):
            return self.draw(subject, run, ax, **options)


def _numbers(values: Any, name: str) -> list[float]:
    try:
        numbers = np.array(values, float).ravel()
    except (TypeError, ValueError):
        numbers = np.array([])
    if not len(numbers) or not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise SymgradError(f"{name} must be a list of numbers that are not negative.")
    return numbers.tolist()


# The path


def _traces(program: Program, run: Run, rates: Sequence[float] | None, steps: int | None) -> Traces:
    """The run's own path, or descent from its start at each of the rates."""
    numbers, points, costs = run.path.arrays()
    if rates is None:
        end = None if steps is None else (Options.of({"steps": steps}).steps or 0) + 1
        return {"path": descent.DescentPath(numbers[:end], points[:end], costs[:end])}
    traces = {}
    for rate in _numbers(rates, "rates"):
        path, values = first_steps(program, points[0], rate, steps or 50)
        label = f"α = {figure(rate, 6)}" + (" (diverges)" if values[-1] > values[0] else "")
        traces[label] = descent.DescentPath(np.arange(len(path)), path, values)
    return traces


def _landscape(program: Program, run: Run, size: int) -> tuple[Callable[[Array], float], Array]:
    """The cost as a function, and its minimum."""
    if not len(run.point) == program.layout.size == size:
        raise Unsupported(
            f"This plot needs {size} free unknown{'s' if size > 1 else ''}, not {len(run.point)}. "
            "Fix the others, or plot the history."
        )
    best = run.point if run.converged else from_start(program, run.point, Options()).point
    if program.cost.quadratic:
        program = program.expanded(best)
    return program.value, best


def _labels(program: Program) -> list[str]:
    return list(map(str, entry_labels(program.layout, program.layout.size)))


def _history(program: Program, run: Run, ax: Any, rates: Any = None, steps: Any = None) -> Any:
    return descent.cost_by_step(_traces(program, run, rates, steps), ax)


def _descent(program: Program, run: Run, ax: Any, rates: Any = None, steps: Any = None) -> Any:
    cost, best = _landscape(program, run, 1)
    traces = _traces(program, run, rates, steps)
    return descent.descent_on_curve(cost, traces, best, _labels(program)[0], ax)


def _contours(program: Program, run: Run, ax: Any, rates: Any = None, steps: Any = None) -> Any:
    cost, best = _landscape(program, run, 2)
    return descent.path_on_contours(
        cost, _traces(program, run, rates, steps), best, _labels(program), ax
    )


OF_ANY_SOLUTION = {
    "history": PlotKind(_history, "The cost at each step."),
    "descent": PlotKind(_descent, "The steps on the graph of the cost."),
    "contours": PlotKind(_contours, "The path on the contours of the cost."),
}


# The data


def _label(regression: Regression, node: Node) -> str:
    return regression.headers.get(getattr(node, "text", ""), str(node))


def _over_data(regression: Regression, points: Mapping[str, Array], ax: Any) -> Any:
    model = regression.model
    if len(model.inputs) != 1:
        raise Unsupported("Curves over the data need a model of one column.")
    (x,) = model.inputs

    def curve(point: Array) -> Callable[[Array], Array]:
        return lambda grid: regression.predictions(point, [grid] * len(model.columns))

    return fits.curves_over_data(
        regression.evaluate(x),
        regression.evaluate(model.observed),
        {label: curve(point) for label, point in points.items()},
        (_label(regression, x), _label(regression, model.observed)),
        ax,
    )


def _fit(regression: Regression, run: Run, ax: Any, guesses: Sequence[Any] = ()) -> Any:
    model = regression.model
    if len(model.inputs) != 1 and not guesses:
        predicted = regression.predictions(run.point, regression.columns)
        name = _label(regression, model.observed)
        return fits.observed_against_predicted(
            predicted, regression.evaluate(model.observed), name, ax
        )
    points = {"best fit" if run.converged else "last step": run.point}
    for guess in guesses:
        point = regression.layout.partial(guess, "guesses")
        point = np.where(np.isnan(point), run.point, point)
        values = zip(model.parameters, point, strict=True)
        label = ", ".join(f"{name} = {figure(value, 4)}" for name, value in values)
        points[f"{label}: cost {figure(regression.program.value(point), 6)}"] = point
    return _over_data(regression, points, ax)


def _residuals(regression: Regression, run: Run, ax: Any) -> Any:
    model, errors = regression.model, regression.residuals(run.point)
    if len(model.inputs) == 1:
        x, label = regression.evaluate(model.inputs[0]), _label(regression, model.inputs[0])
    else:
        x = regression.predictions(run.point, regression.columns)
        label = f"predicted {_label(regression, model.observed)}"
    return fits.residuals(x, errors, (label, "residual"), ax)


def _refitted(regression: Regression, run: Run, strength: float) -> Array:
    if regression.model.penalty is None:
        raise Unsupported("This plot needs a fit with a regulariser, such as ridge or smoothness.")
    return estimate(replace(regression, strength=strength, start=run.point), Options()).point


def _around(regression: Regression, decades: Array) -> list[float]:
    return ((regression.strength or 1.0) * 10.0**decades).tolist()


def _strengths(regression: Regression, run: Run, ax: Any, strengths: Any = None) -> Any:
    single = len(regression.model.inputs) == 1
    usual = _around(regression, np.linspace(-3, 3, 3 if single else 13))
    chosen = sorted(usual if strengths is None else _numbers(strengths, "strengths"))
    points = {f"λ = {figure(s, 3)}": _refitted(regression, run, s) for s in chosen}
    if single:
        return _over_data(regression, points, ax)
    lines = dict(zip(_labels(regression.program), np.transpose([*points.values()]), strict=True))
    return fits.against_strength(chosen, lines, "parameter", ax)


def _overfitting(regression: Regression, run: Run, ax: Any, strengths: Any = None) -> Any:
    """By cross-validation: each part of the rows is held out in turn."""
    usual = _around(regression, np.linspace(-4, 4, 17))
    chosen = sorted(usual if strengths is None else _numbers(strengths, "strengths"))
    folds = np.random.default_rng(0).permutation(regression.rows) % _FOLDS
    seen, unseen = np.zeros((2, len(chosen)))
    for fold in np.unique(folds):
        kept, held = regression.on_rows(folds != fold), regression.on_rows(folds == fold)
        for k, strength in enumerate(chosen):
            point = _refitted(kept, run, strength)
            seen[k] += kept.data_cost.slope(point)[0] / kept.rows / len(np.unique(folds))
            unseen[k] += held.data_cost.slope(point)[0] / regression.rows
    lines = {"rows that were fitted": seen.tolist(), "rows held out": unseen.tolist()}
    return fits.against_strength(chosen, lines, "mean loss", ax)


OF_A_FIT = {
    "fit": PlotKind(_fit, "The model and the data.", shows_data=True),
    "residuals": PlotKind(
        _residuals, "The residuals: each observed value less its prediction.", shows_data=True
    ),
    "strengths": PlotKind(
        _strengths, "The fit for several weights of the regulariser.", shows_data=True
    ),
    "overfitting": PlotKind(
        _overfitting,
        "The loss on fitted and on held-out rows, by cross-validation.",
        shows_data=True,
    ),
    **OF_ANY_SOLUTION,
}
