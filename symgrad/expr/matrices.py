"""Nodes of linear algebra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from symgrad.errors import ShapeError
from symgrad.expr.arithmetic import Apply, Times, describe
from symgrad.expr.node import EACH_OPERAND, FIRST_OPERAND, ONE, SCALAR, Node, Shape, detail, operand
from symgrad.expr.sizes import offset, size_product


def square_shape(node: Node, purpose: str) -> Shape:
    if node.shape[0] is not node.shape[1]:
        raise ShapeError(
            f"{purpose} needs a square matrix, not {describe(node)}.", code="not-square"
        )
    return node.shape


class Identity(Node):
    """Identity(n)."""

    smooth = True

    def _shape(self) -> Shape:
        return offset(self.args[0]), offset(self.args[0])


class Filled(Node):
    """Filled(rows, columns): one number in every entry."""

    smooth = True

    def _shape(self) -> Shape:
        return offset(self.args[0]), offset(self.args[1])


class Ones(Filled):
    pass


class Zeros(Filled):
    pass


class Unary(Node):
    """An operation on a whole vector or matrix."""

    __match_args__ = ("body",)
    body: Node = operand(0)


class Transpose(Unary):
    linear_in = FIRST_OPERAND

    def _shape(self) -> Shape:
        return self.body.shape[1], self.body.shape[0]


class Trace(Unary):
    linear_in = FIRST_OPERAND

    def _shape(self) -> Shape:
        square_shape(self.body, "The trace")
        return SCALAR


class Determinant(Unary):
    smooth = True

    def _shape(self) -> Shape:
        square_shape(self.body, "The determinant")
        return SCALAR


class Diagonal(Unary):
    """diag: a vector becomes a diagonal matrix, and a square matrix gives its diagonal."""

    linear_in = FIRST_OPERAND

    def _shape(self) -> Shape:
        rows, columns = self.body.shape
        if self.body.is_matrix:
            return square_shape(self.body, "diag")[0], ONE
        return (rows, rows) if columns is ONE else (columns, columns)


class Total(Unary):
    """sum(v): the sum of all entries."""

    linear_in = FIRST_OPERAND


class Softmax(Unary):
    """Of a vector, or of each row of a matrix."""

    smooth = True

    def _shape(self) -> Shape:
        return self.body.shape


class LogSumExp(Unary):
    """Of a vector, or of each row of a matrix, which gives a column."""

    smooth = True

    def _shape(self) -> Shape:
        return (self.body.shape[0], ONE) if self.body.is_matrix else SCALAR


class Norm(Unary):
    """The p-norm of all the entries, so p = 2 is Frobenius for a matrix. p may be INFINITY.

    `marked` says that the user wrote the 2, as in ‖v‖₂.
    """

    __match_args__ = ("body", "order")  # type: ignore[assignment]
    order: Node = operand(1)
    marked: bool = detail(0)

    def __new__(cls, body: Node, order: Node, marked: bool = False) -> Self:
        return cls.make((body, order), (marked,))


class WeightedNorm(Node):
    """‖v‖_W = √(vᵀWv)."""

    __match_args__ = ("body", "weight")
    body: Node = operand(0)
    weight: Node = operand(1)

    def _shape(self) -> Shape:
        if self.body.shape != (square_shape(self.weight, "A weighted norm")[0], ONE):
            raise ShapeError(f"Cannot weight {describe(self.body)} by {describe(self.weight)}.")
        return SCALAR

    def expands_to(self) -> Node:
        return Apply("sqrt", Times(Transpose(self.body), self.weight, self.body))


class Inner(Node):
    """⟨u, v⟩: the sum of the products of matching entries, for vectors or matrices."""

    linear_in = EACH_OPERAND

    __match_args__ = ("left", "right")
    left: Node = operand(0)
    right: Node = operand(1)

    def _shape(self) -> Shape:
        if self.left.shape != self.right.shape:
            raise ShapeError(
                f"Cannot take the inner product of {describe(self.left)} and "
                f"{describe(self.right)}: their shapes differ."
            )
        return SCALAR


class Kronecker(Node):
    """A ⊗ B: the matrix whose blocks are AᵢⱼB."""

    linear_in = EACH_OPERAND

    def _shape(self) -> Shape:
        rows, columns = map(size_product, *(arg.shape for arg in self.args))
        return rows, columns


class MatrixPower(Node):
    """Aᵏ by matrix products; k = −1 is the inverse. A fractional k needs A positive definite."""

    __match_args__ = ("base", "exponent")
    base: Node = operand(0)
    exponent: Node = operand(1)

    def _shape(self) -> Shape:
        if not self.exponent.is_scalar:
            raise ShapeError(f"The exponent {describe(self.exponent)} must be a scalar.")
        return square_shape(self.base, "An inverse or matrix power")


class Blocks(Node):
    """An explicit matrix, row by row, whose cells are scalars or blocks."""

    additive = True

    __match_args__ = ("rows",)

    def __new__(cls, rows: Sequence[Sequence[Node]]) -> Self:
        if len({len(row) for row in rows}) != 1 or not rows[0]:
            raise ShapeError("Every row of a matrix needs the same number of entries.")
        return cls.make(tuple(cell for row in rows for cell in row), len(rows[0]))

    @property
    def rows(self) -> list[tuple[Node, ...]]:
        return [self.args[i : i + self.tag] for i in range(0, len(self.args), self.tag)]

    def _shape(self) -> Shape:
        rows = self.rows
        for row in rows:
            for cell, top in zip(row, rows[0], strict=True):
                for other, axis in ((row[0], 0), (top, 1)):
                    if cell.shape[axis] is not other.shape[axis]:
                        raise ShapeError(
                            f"The blocks {describe(other)} and {describe(cell)} do not line up."
                        )
        return offset(*(row[0].shape[0] for row in rows)), offset(*(c.shape[1] for c in rows[0]))


class Space(Node):
    """A subspace, with the shape of its members.

    `kind` is "im" or "ker" of a matrix, "perp" of a space, or "span" of columns.
    """

    __match_args__ = ("kind", "args")
    kind: str = detail(0)

    def __new__(cls, kind: str, *args: Node) -> Self:
        return cls.make(args, (kind,))

    def _shape(self) -> Shape:
        return self.args[0].shape[self.kind == "ker"], ONE
