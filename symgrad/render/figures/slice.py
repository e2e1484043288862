"""A function along one line, with its tangent."""

from typing import Any

import numpy as np

from symgrad.render.figures.canvas import INK, axes, finish, line_style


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
