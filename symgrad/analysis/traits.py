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


def has_trait(value: Any, trait: str) -> bool:
    """Whether numbers have it, to within rounding. A saved module carries a copy of this."""
    x = np.asarray(value, float)
    x = x if x.ndim > 1 else x.reshape(-1, 1)

    def close(left: Any, right: Any) -> Any:
        return np.abs(left - right).max() <= 1e-9 * max(np.abs(left).max(), np.abs(right).max())

    def least_eigenvalue(matrix: Any) -> Any:
        scale = np.sqrt(np.abs(matrix.diagonal())) + 1e-150  # so that units do not matter
        return np.linalg.eigvalsh(matrix / scale / scale[:, None])[0]

    tests = {
        "whole": lambda: (x == np.round(x)).all(),
        "positive": lambda: x.min() > 0,
        "nonnegative": lambda: x.min() >= 0,
        "nonzero": lambda: x.any(),
        "probability": lambda: x.min() > 0 and x.max() < 1,
        "binary": lambda: ((x == 0) | (x == 1)).all(),
        "sign": lambda: (np.abs(x) == 1).all(),
        "sums_to_one": lambda: close(x.sum(axis=int(x.shape[1] > 1)), 1),
        "symmetric": lambda: close(x, x.T),
        "skew": lambda: close(x, -x.T),
        "diagonal": lambda: close(x, np.diag(x.diagonal())),
        "positive_definite": lambda: close(x, x.T) and least_eigenvalue(x) > 0,
        "positive_semidefinite": lambda: close(x, x.T) and least_eigenvalue(x) > -1e-10,
        "full_column_rank": lambda: least_eigenvalue(x.T @ x) > 0,
        "full_row_rank": lambda: least_eigenvalue(x @ x.T) > 0,
        "orthonormal": lambda: close(x.T @ x, np.eye(x.shape[1])),
    }
    return bool(tests[trait]())


def tested_traits(name: Name) -> list[Trait]:
    """Those that a value must pass, for the name's assumptions to hold."""
    return [trait for trait in _EXACT_TESTS if name.assumed(trait)]


def broken_trait(name: Name, value: Any) -> Trait | None:
    """An assumption on the name that its value does not meet. The trait's words are the reason.

    A SymPy matrix is tested exactly, and a number or a NumPy array to within rounding.
    """
    traits = tested_traits(name)
    if isinstance(value, sympy.MatrixBase):
        return next((trait for trait in traits if not _EXACT_TESTS[trait](value)), None)
    return next((trait for trait in traits if not has_trait(value, trait.name.lower())), None)
