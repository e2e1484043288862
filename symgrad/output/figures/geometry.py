"""Figures of a function along one line, and of a vector projected onto a subspace."""

from typing import Any, NamedTuple

import numpy as np

from symgrad.output.figures.canvas import COLOURS, INK, axes, finish, line_style


class Names(NamedTuple):
    space: str
    target: str
    nearest: str
    residual: str


def draw_projection(matrix: np.ndarray, target: np.ndarray, names: Names, ax: Any) -> Any:
    """In the plane of the target and its projection, so lengths are true for any size of matrix."""
    nearest = matrix @ np.linalg.lstsq(matrix, target)[0]
    along, across = np.linalg.norm(nearest), np.linalg.norm(target - nearest)
    scale = max(along, across) or 1.0
    foot, tip = np.array([along, 0.0]) / scale, np.array([along, across]) / scale
    ax = axes(ax)
    _draw_space(ax, foot[0], int(np.linalg.matrix_rank(matrix)), names.space)
    _arrow(ax, tip, COLOURS[0])
    _arrow(ax, foot, COLOURS[1])
    ax.plot([0], [0], "o", color="black", markersize=3)
    _label(ax, "0", (0, 0), (-5, 2), "right")
    _label(ax, names.target, tip, (0, 5), "center", COLOURS[0])
    _label(ax, names.nearest, foot, (0, -15), "center", COLOURS[1])
    if tip[1] > 1e-9:
        ax.plot(*np.transpose([foot, tip]), "--", color="0.25", linewidth=1)
        side = min(0.06, tip[1] / 2)
        corner = foot + side * np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
        ax.plot(*corner.T, color="0.25", linewidth=0.8)
        _label(ax, names.residual, foot + [0, 0.7 * tip[1]], (10, 0), "left")
    ax.update_datalim([tip + [0.2, 0.06]])
    ax.margins(0.02)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _draw_space(ax: Any, reach: float, rank: int, name: str) -> None:
    """A line, or a parallelogram for a plane and anything larger."""
    left, right = -0.4, reach + 0.55
    if rank < 2:
        ax.plot([left, right], [0, 0], color="0.6", linewidth=1, zorder=0)
        _label(ax, name, (right, 0), (4, -3), "left")
        return
    depth = np.array([0.2, 0.19])
    near, far = (np.array([[left, 0], [right, 0]]) + side * depth for side in (-1, 1))
    ax.fill(*np.vstack([near, far[::-1]]).T, facecolor="0.93", edgecolor="0.6", linewidth=0.8)
    _label(ax, name, near[0], (20, 5), "left")


def _arrow(ax: Any, tip: np.ndarray, colour: str) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tip, (0, 0), arrowprops=style)


def _label(
    ax: Any, text: str, point: Any, offset: tuple[int, int], side: str, colour: str = "black"
) -> None:
    ax.annotate(text, point, offset, textcoords="offset points", ha=side, color=colour)


def draw_slice(
    steps: np.ndarray, heights: np.ndarray, value: float, slope: float, labels: list[str], ax: Any
) -> Any:
    """`labels` name the step, the curve and the slope."""
    step, curve, derivative = labels
    ax = axes(ax)
    ax.plot(steps, heights, label=curve, **line_style(0))
    near = 0.7 * steps[[0, -1]]
    tangent = f"tangent, of slope {derivative} = {slope:.4g}".replace("= -", "= −")
    ax.plot(near, value + slope * near, label=tangent, **line_style(1))
    ax.plot([0], [value], "o", color=INK, markersize=4)
    return finish(ax, step, curve)
