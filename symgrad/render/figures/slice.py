"""A function along one line, with its tangent."""

from typing import Any

import numpy as np

from symgrad.render.figures.canvas import COLOURS, axes


def draw_slice(
    steps: np.ndarray, heights: np.ndarray, value: float, slope: float, labels: list[str], ax: Any
) -> Any:
    """`labels` name the step, the curve and the slope."""
    step, curve, derivative = labels
    ax = axes(ax)
    ax.plot(steps, heights, color=COLOURS[0], label=curve)
    near = 0.7 * steps[[0, -1]]
    tangent = f"tangent, of slope {derivative} = {slope:.4g}".replace("= -", "= −")
    ax.plot(near, value + slope * near, "--", color=COLOURS[1], label=tangent)
    ax.plot([0], [value], "o", color="black", markersize=4)
    ax.set_xlabel(step)
    ax.set_ylabel(curve)
    ax.legend(frameon=False)
    return ax
