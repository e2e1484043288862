"""Whether arrays meet what was assumed of them. The derived formulas may rely on it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from symgrad.expr import Name, Trait

Array = np.ndarray


def _close(left: Array, right: Any) -> bool:
    return bool(np.abs(left - right).max() <= 1e-9 * max(np.abs(left).max(), np.abs(right).max()))


def _least_eigenvalue(matrix: Array) -> float:
    """Relative to the diagonal, so that units do not matter."""
    scale = np.sqrt(np.abs(matrix.diagonal())) + 1e-150
    return np.linalg.eigvalsh(matrix / scale / scale[:, None])[0]


# A vector is tested as a column.
_TESTS: dict[Trait, Callable[[Array], Any]] = {
    Trait.WHOLE: lambda x: (x == np.round(x)).all(),
    Trait.POSITIVE: lambda x: x.min() > 0,
    Trait.NONNEGATIVE: lambda x: x.min() >= 0,
    Trait.NONZERO: lambda x: x.any(),
    Trait.PROBABILITY: lambda x: x.max() < 1,
    Trait.BINARY: lambda x: ((x == 0) | (x == 1)).all(),
    Trait.SIGN: lambda x: (np.abs(x) == 1).all(),
    Trait.SUMS_TO_ONE: lambda x: _close(x.sum(axis=int(x.shape[1] > 1)), 1),
    Trait.SYMMETRIC: lambda x: _close(x, x.T),
    Trait.SKEW: lambda x: _close(x, -x.T),
    Trait.DIAGONAL: lambda x: _close(x, np.diag(x.diagonal())),
    Trait.POSITIVE_DEFINITE: lambda x: _least_eigenvalue(x) > 0,
    Trait.POSITIVE_SEMIDEFINITE: lambda x: _least_eigenvalue(x) > -1e-10,
    Trait.FULL_COLUMN_RANK: lambda x: _least_eigenvalue(x.T @ x) > 0,
    Trait.FULL_ROW_RANK: lambda x: _least_eigenvalue(x @ x.T) > 0,
    Trait.ORTHONORMAL: lambda x: _close(x.T @ x, np.eye(x.shape[1])),
}


def broken_trait(name: Name, value: Any) -> Trait | None:
    matrix = np.reshape(value, (-1, 1)) if np.ndim(value) < 2 else value
    return next((t for t, test in _TESTS.items() if name.assumed(t) and not test(matrix)), None)
