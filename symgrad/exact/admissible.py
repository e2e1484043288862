"""Whether numbers meet the assumptions. A derivation that used them would be false otherwise."""

from collections.abc import Callable

import sympy

from symgrad.exact.grids import ExactAlgebra, Grid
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


_TESTS: dict[Trait, Test] = {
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


def broken_trait(name: Name, grid: Grid) -> Trait | None:
    """An assumption on the name that its value does not meet."""
    tests = ((trait, test) for trait, test in _TESTS.items() if name.assumed(trait))
    return next((trait for trait, test in tests if not test(ExactAlgebra().out(grid))), None)
