"""Figures of a minimiser's path."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from symgrad.output.figures.canvas import INK, axes, finish, line_style

Array = np.ndarray

_MARKED_STEPS = 60


class DescentPath(NamedTuple):
    steps: Array
    points: Array  # one row for each step
    costs: Array


def cost_by_step(traces: Mapping[str, DescentPath], ax: Any = None) -> Any:
    ax = axes(ax)
    for number, (label, trace) in enumerate(traces.items()):
        marker = "o" if len(trace.steps) <= _MARKED_STEPS else ""
        ax.plot(
            trace.steps, trace.costs, marker=marker, markersize=3, label=label, **line_style(number)
        )
    costs = np.concatenate([trace.costs for trace in traces.values()])
    first = next(iter(traces.values())).costs[0]
    if costs.min() > 0 and costs.max() > 10 * costs.min():
        ax.set_yscale("log")
        ax.set_ylim(costs.min() / 1.3, min(costs.max() * 1.3, 20 * first))
    if max(trace.steps[-1] for trace in traces.values()) > 300:
        ax.set_xscale("symlog", linthresh=10)
        ax.set_xlim(left=0)
    else:
        ax.xaxis.get_major_locator().set_params(integer=True)
    return finish(ax, "step", "cost")


def descent_on_curve(
    cost: Callable[[Array], float],
    traces: Mapping[str, DescentPath],
    best: Array,
    name: str,
    ax: Any = None,
) -> Any:
    """The steps in one variable, on the graph of the cost."""
    ax = axes(ax)
    ((low, high),) = _frame(traces, best)
    reach = max(best[0] - low, high - best[0])
    grid = np.linspace(best[0] - reach, best[0] + reach, 400)
    ax.plot(grid, [cost(np.array([x])) for x in grid], color="#888888", linewidth=1.2, label="cost")
    frame = ax.get_xlim(), ax.get_ylim()
    for number, (label, trace) in enumerate(traces.items()):
        shown = _worth_drawing(trace)
        _path(ax, trace.points[shown, 0], trace.costs[shown], label, number)
    ax.set(xlim=frame[0], ylim=frame[1])
    return finish(ax, name, "cost")


def path_on_contours(
    cost: Callable[[Array], float],
    traces: Mapping[str, DescentPath],
    best: Array,
    names: list[str],
    ax: Any = None,
) -> Any:
    ax = axes(ax)
    across, up = _frame(traces, best)
    xs, ys = np.linspace(*across, 100), np.linspace(*up, 100)
    heights = np.ma.masked_invalid([[cost(np.array([x, y])) for x in xs] for y in ys])
    # Levels that crowd towards the bottom show the shape of the valley.
    floor = min(heights.min(), cost(best))
    levels = np.unique(floor + (heights.max() - floor) * np.linspace(0.04, 0.95, 12) ** 2.4)
    ax.contour(xs, ys, heights, levels, colors="#b0b0b0", linewidths=0.7, linestyles="-")
    for number, (label, trace) in enumerate(traces.items()):
        x, y = trace.points[_worth_drawing(trace)].T
        _path(ax, x, y, label, number)
    ax.plot(*best, "*", color=INK, markersize=11, label="minimum", zorder=4)
    ax.set(xlim=across, ylim=up)
    return finish(ax, *names)


def _worth_drawing(trace: DescentPath) -> slice:
    """A path that diverges would soon cover the whole frame."""
    return slice(None if trace.costs[-1] <= trace.costs[0] else 12)


def _path(ax: Any, x: Array, y: Array, label: str, number: int) -> None:
    marked = list(range(min(len(x), _MARKED_STEPS)))
    style = {"marker": "o", "markersize": 3, "markevery": marked, "linewidth": 1.1}
    ax.plot(x, y, label=label, zorder=3 - number / 100, **style, **line_style(number))


def _frame(traces: Mapping[str, DescentPath], best: Array) -> list[tuple[float, float]]:
    """Limits that hold the minimum and the paths, but only the first steps of one that diverges."""
    shown = [t.points if t.costs[-1] <= t.costs[0] else t.points[:3] for t in traces.values()]
    points = np.vstack([best, *shown])
    spans = np.ptp(points, axis=0)
    room = np.where(spans > 1e-6 * np.abs(best), 0.18 * spans, 0.2 * np.abs(best) + (best == 0))
    return list(zip(points.min(axis=0) - room, points.max(axis=0) + room, strict=True))
