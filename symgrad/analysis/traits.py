"""Whether numbers meet the assumptions. A derivation that used them would be false otherwise."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from symgrad.expr import Name, Trait

Test = Callable[[sympy.Matrix], object]


def _each(test: Callable[[sympy.Expr], object]) -> Test:
    return lambda matrix: all(map(test, matrix))


def _vanishes(matrix: sympy.Matrix) -> bool:
    return all(cell.equals(0) for cell in matrix)


def _sums_to_one(matrix: sympy.Matrix) -> bool:
    rows = matrix.T if matrix.cols == 1 else matrix
    return _vanishes(rows * sympy.ones(rows.cols, 1) - sympy.ones(rows.rows, 1))


def _orthonormal(matrix: sympy.Matrix) -> bool:
    columns = matrix.T if matrix.rows == 1 else matrix
    return _vanishes(columns.T * columns - sympy.eye(columns.cols))


_EXACT_TESTS: dict[Trait, Test] = {
    Trait.WHOLE: _each(lambda cell: cell.is_integer),
    Trait.POSITIVE: _each(lambda cell: cell.is_positive),
    Trait.NONNEGATIVE: _each(lambda cell: cell.is_nonnegative),
    Trait.NONZERO: lambda matrix: not _vanishes(matrix),
    Trait.PROBABILITY: _each(lambda cell: (cell * (1 - cell)).is_positive),
    Trait.BINARY: _each(lambda cell: cell in (0, 1)),
    Trait.SIGN: _each(lambda cell: cell in (-1, 1)),
    Trait.SUMS_TO_ONE: _sums_to_one,
    Trait.SYMMETRIC: lambda matrix: matrix.is_symmetric(),
    Trait.SKEW: lambda matrix: matrix.is_anti_symmetric(),
    Trait.DIAGONAL: lambda matrix: matrix.is_diagonal(),
    Trait.POSITIVE_DEFINITE: lambda matrix: matrix.is_positive_definite,
    Trait.POSITIVE_SEMIDEFINITE: lambda matrix: matrix.is_positive_semidefinite,
    Trait.FULL_COLUMN_RANK: lambda matrix: matrix.rank() == matrix.cols,
    Trait.FULL_ROW_RANK: lambda matrix: matrix.rank() == matrix.rows,
    Trait.ORTHONORMAL: _orthonormal,
}


def _close(left: np.ndarray, right: Any) -> bool:
    return bool(np.abs(left - right).max() <= 1e-9 * max(np.abs(left).max(), np.abs(right).max()))


def _least_eigenvalue(matrix: np.ndarray) -> float:
    """Relative to the diagonal, so that units do not matter."""
    scale = np.sqrt(np.abs(matrix.diagonal())) + 1e-150
    return np.linalg.eigvalsh(matrix / scale / scale[:, None])[0]


# A vector is tested as a column.
_FLOAT_TESTS: dict[Trait, Callable[[np.ndarray], Any]] = {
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
    """An assumption on the name that its value does not meet. The trait's words are the reason.

    A SymPy matrix is tested exactly, and a number or a NumPy array to within rounding.
    """
    exact = isinstance(value, sympy.MatrixBase)
    tests: dict[Trait, Callable[[Any], Any]] = _EXACT_TESTS if exact else _FLOAT_TESTS
    matrix = value if exact or np.ndim(value) > 1 else np.reshape(value, (-1, 1))
    return next((t for t, test in tests.items() if name.assumed(t) and not test(matrix)), None)
