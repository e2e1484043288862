"""Explicit matrices as lists of rows, and exact arithmetic on their cells."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import sympy

from symgrad.algebra import tidy
from symgrad.analysis import broken_trait
from symgrad.errors import USE_FLOATS, LimitError, Option, Remedy
from symgrad.expr import (
    ONE,
    ZERO,
    Blocks,
    Filled,
    Identity,
    Name,
    Node,
    Number,
    Ones,
    Trait,
    Transpose,
    plus,
    times,
)
from symgrad.expr.sympy_bridge import MAX_ENTRIES, Scalars, bounded

Grid = list[list[Node]]

MAX_ELIMINATION = 40  # rows of a matrix to invert, or columns to row-reduce


def count_of(size: Node) -> int | None:
    return int(size.value) if isinstance(size, Number) else None


def grid_of(node: Node) -> Grid | None:
    """The cells of a scalar, or of a matrix that is written out or plain from its size."""
    if node.is_scalar:
        return [[node]]
    if isinstance(node, Blocks) and all(cell.is_scalar for cell in node.args):
        return [list(row) for row in node.rows]
    if isinstance(node, Transpose) and (grid := grid_of(node.body)):
        return flipped(grid)
    rows, columns = map(count_of, node.shape)
    if not isinstance(node, Filled | Identity) or rows is None or columns is None:
        return None
    if isinstance(node, Identity):
        return tabulate(rows, columns, lambda i, j: ONE if i == j else ZERO)
    return tabulate(rows, columns, lambda i, j: ONE if isinstance(node, Ones) else ZERO)


def numbers_in(node: Node) -> Grid | None:
    """The cells, if they are written out and hold no letter."""
    return None if node.free else grid_of(node)


def tabulate(rows: int, columns: int, cell: Callable[[int, int], Node]) -> Grid:
    if rows * columns > MAX_ENTRIES:
        raise LimitError(
            f"A {rows}×{columns} matrix is too large to work out exactly: the limit is "
            f"{MAX_ENTRIES:,} entries.",
            USE_FLOATS,
        )
    return [[cell(i, j) for j in range(columns)] for i in range(rows)]


def matrix(grid: Sequence[Sequence[Node]]) -> Node:
    return grid[0][0] if len(grid) == len(grid[0]) == 1 else Blocks(grid)


def column_of(cells: Iterable[Node]) -> Node:
    return matrix([[cell] for cell in cells])


def flipped(grid: Grid) -> Grid:
    return [list(column) for column in zip(*grid, strict=True)]


def cells_of(grid: Grid) -> list[Node]:
    return [cell for row in grid for cell in row]


def dot(left: Sequence[Node], right: Sequence[Node]) -> Node:
    pairs = list(zip(left, right, strict=True))
    if all(isinstance(cell, Number) for pair in pairs for cell in pair):
        decimal = any(cell.decimal for pair in pairs for cell in pair)
        return Number(sum((a.value * b.value for a, b in pairs), Fraction(0)), decimal)
    return tidy(plus(*(times(a, b) for a, b in pairs)))


def product(left: Grid, right: Grid) -> Grid:
    columns = flipped(right)
    return tabulate(len(left), len(columns), lambda i, j: dot(left[i], columns[j]))


class ExactAlgebra:
    """SymPy's exact linear algebra on grids."""

    def __init__(self) -> None:
        self._scalars = Scalars()

    def out(self, grid: Grid) -> sympy.Matrix:
        if min(len(grid), len(grid[0])) > MAX_ELIMINATION:
            raise LimitError(
                f"Exact elimination is limited to {MAX_ELIMINATION} unknowns.",
                Remedy("Use {} for more.", Option("solve()")),
            )
        return sympy.Matrix([[self._scalars.out(cell) for cell in row] for row in grid])

    def back(self, stock: Any) -> Node:
        return self._scalars.back(stock)

    def basis(self, vectors: Iterable[sympy.Matrix]) -> list[Node]:
        """Each vector scaled to whole numbers, the first of them positive."""
        scaled = []
        for vector in vectors:
            whole = vector * sympy.lcm([sympy.denom(cell) for cell in vector])
            lead = next(cell for cell in whole if cell != 0)
            scaled.append(self.back(-whole if lead.is_negative else whole))
        return scaled


@bounded("Testing the assumptions")
def unmet_trait(name: Name, grid: Grid) -> Trait | None:
    """An assumption on the name that these numbers do not meet."""
    return broken_trait(name, ExactAlgebra().out(grid)) if name.traits else None
