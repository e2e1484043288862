"""The solver that a generated module carries a copy of, where there is no closed form."""

from typing import Any

import numpy as np


def descend(cost: Any, gradient: Any, starts: list[Any], steps: int = 20_000) -> list[Any]:
    """Minimise by quasi-Newton descent (L-BFGS), halving each step until the cost falls."""
    ends = np.cumsum([np.size(start) for start in starts])[:-1]

    def parts(point: Any) -> list[Any]:
        pieces = zip(np.split(point, ends), starts, strict=True)
        return [piece.reshape(np.shape(start))[()] for piece, start in pieces]

    def flat(arrays: Any) -> Any:
        return np.concatenate([np.ravel(array) for array in arrays]).astype(float)

    point = flat(starts)
    history: list[Any] = []
    with np.errstate(all="ignore"):
        value, slope = cost(*parts(point)), flat(gradient(*parts(point)))
        if not np.isfinite(value + slope.sum()):
            raise ValueError("The cost or its gradient is undefined at the start. Give another.")
        steepest = np.linalg.norm(slope)
        for _ in range(steps):
            move = -newton_guess(slope, history)
            for _ in range(100):
                trial = cost(*parts(point + move))
                if np.isfinite(trial) and trial <= value + 1e-4 * slope @ move + 1e-15 * abs(value):
                    break
                move = move / 2
            else:
                break
            new_slope = flat(gradient(*parts(point + move)))
            if trial >= value and np.linalg.norm(new_slope) >= np.linalg.norm(slope):
                break  # rounding allows no further progress
            bends_up = move @ (new_slope - slope) > 0
            history = [*history[-19:], (move, new_slope - slope)] if bends_up else []
            point, value, slope = point + move, trial, new_slope
            steepest = max(steepest, np.linalg.norm(slope))
        remaining = np.linalg.norm(newton_guess(slope, history))
    flat_enough = np.linalg.norm(slope) <= 1e-6 * steepest < np.inf
    if not (flat_enough and remaining <= 1e-5 * (1 + np.linalg.norm(point))):
        raise RuntimeError("Descent found no point where the gradient is 0. Is there a minimum?")
    return parts(point)


def newton_guess(slope: Any, history: list[Any]) -> Any:
    """The inverse Hessian times the gradient, judged by how recent moves changed the gradient."""
    if not history:
        return slope / max(1.0, np.linalg.norm(slope))
    shares = []
    for move, change in reversed(history):
        shares.append(move @ slope / (move @ change))
        slope = slope - shares[-1] * change
    move, change = history[-1]
    guess = slope * (move @ change) / (change @ change)
    for (move, change), share in zip(history, reversed(shares), strict=True):
        guess = guess + (share - change @ guess / (move @ change)) * move
    return guess
