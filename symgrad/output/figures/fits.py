"""Figures of a model and its data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from symgrad.output.figures.canvas import COLOURS, INK, axes, finish, line_style

Array = np.ndarray
Labels = tuple[str, str]

_MOST_POINTS = 5000


def _scatter(ax: Any, x: Array, y: Array, label: str = "") -> None:
    if len(x) > _MOST_POINTS:
        shown = np.random.default_rng(0).choice(len(x), _MOST_POINTS, replace=False)
        x, y = x[shown], y[shown]
    size, alpha = (5, 1) if len(x) <= 40 else (3, 0.7) if len(x) <= 400 else (1.5, 0.35)
    ax.plot(x, y, "o", color=INK, markersize=size, alpha=alpha, markeredgewidth=0, label=label)


def curves_over_data(
    x: Array,
    y: Array,
    curves: Mapping[str, Callable[[Array], Array]],
    labels: Labels,
    ax: Any = None,
) -> Any:
    """Each labelled curve over the data. One that swings far from the data leaves the frame."""
    ax = axes(ax)
    _scatter(ax, x, y, "data")
    grid = np.linspace(x.min(), x.max(), 1000)
    for number, (label, curve) in enumerate(curves.items()):
        ax.plot(grid, curve(grid), label=label, linewidth=1.6, **line_style(number))
    (low, high), room = ax.get_ylim(), 0.4 * (np.ptp(y) or np.inf)
    ax.set_ylim(max(low, y.min() - room), min(high, y.max() + room))
    return finish(ax, *labels)


def observed_against_predicted(predicted: Array, observed: Array, name: str, ax: Any = None) -> Any:
    ax = axes(ax)
    _scatter(ax, predicted, observed, "data")
    ends = [predicted.min(), predicted.max()]
    ax.plot(ends, ends, color=COLOURS[0], label="perfect fit")
    return finish(ax, f"predicted {name}", name)


def residuals(x: Array, errors: Array, labels: Labels, ax: Any = None) -> Any:
    ax = axes(ax)
    ax.axhline(0, color=COLOURS[0], linewidth=1)
    if len(x) <= 40:
        ax.vlines(x, 0, errors, color="#999999", linewidth=0.8, zorder=1)
    _scatter(ax, x, errors)
    return finish(ax, *labels)


def against_strength(
    strengths: Sequence[float], lines: Mapping[str, Sequence[float]], label: str, ax: Any = None
) -> Any:
    """How some figures change with the weight of the regulariser."""
    ax = axes(ax)
    for number, (name, values) in enumerate(lines.items()):
        ax.plot(strengths, values, marker="o", markersize=3, label=name, **line_style(number))
    if min(strengths) > 0:
        ax.set_xscale("log")
    else:
        least = min((strength for strength in strengths if strength), default=1)
        ax.set_xscale("symlog", linthresh=least)
    heights = np.array([*lines.values()])
    if heights.min() > 0 and heights.max() > 30 * heights.min():
        ax.set_yscale("log")
    return finish(ax, "λ, the weight of the regulariser", label)
