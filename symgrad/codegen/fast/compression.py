"""Sums of squares over many rows, as the same sums over a few.

If rows are only combined linearly and then multiplied in pairs and summed, the result depends on
the data D only through DᵀD. So the triangle R of D = QR can stand in for D, and unlike DᵀD it
loses no accuracy.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from symgrad.codegen.fast.blocks import sum_over_blocks
from symgrad.codegen.fast.kernels import row_label
from symgrad.codegen.tensors import UNIT, Op, Tensor, call, constant, filled, make, reachable
from symgrad.expr import Node

MOST_COLUMNS = 64  # the factorisation costs about as much as one evaluation for each column
FEWEST_ROWS = 500
PIECES = 6  # of a block: QR reads a piece once for each column, so it needs the inner cache


def compressed(
    outputs: Sequence[Tensor], arrays: dict[Op, Any], rows: Node
) -> tuple[tuple[Tensor, ...], dict[Op, Any]] | None:
    """The outputs and the arrays that they start from, with few rows, if that is possible."""
    ones = filled(constant(1), {0: rows})
    data = {op: array for op, array in arrays.items() if rows in op.shape}
    count = max(array.shape[op.shape.index(rows)] for op, array in data.items())
    if count < FEWEST_ROWS or sum(map(np.size, data.values())) > MOST_COLUMNS * count:
        return None
    if any(rows in t.op.shape for t in outputs) or any(op.shape.count(rows) > 1 for op in data):
        return None
    done = {op: op.view for op in (UNIT, *arrays)}
    for op in reachable((tensor.op for tensor in outputs), stop=done):
        operands = [_redone(operand, done) for operand in op.operands]
        if rows in op.sizes:
            label = row_label(op, rows)
            found = label is not None and _bilinear(op, operands, label, ones.renamed({0: label}))
            if not found:
                return None
            operands = found
        spanned = {axis for operand in operands for axis in operand.axes}
        done[op] = make(
            op.kind,
            operands,
            op.detail,
            over=() if op.cores else range(op.ndim, len(op.sizes)),
            cores=op.cores,
            new={axis: size for axis, size in enumerate(op.shape) if axis not in spanned},
        )
    data[ones.op] = np.broadcast_to(1.0, count)
    return tuple(_redone(tensor, done) for tensor in outputs), arrays | _triangle(data, rows, count)


def _redone(tensor: Tensor, done: dict[Op, Tensor]) -> Tensor:
    return done[tensor.op].renamed(dict(enumerate(tensor.axes)))._replace(scale=tensor.scale)


def _bilinear(op: Op, operands: list[Tensor], label: int, ones: Tensor) -> list[Tensor] | None:
    """The operands, with a column of ones written out where it is implied, if the op qualifies."""
    along = [label in operand.axes for operand in operands]
    if label >= op.ndim:
        return [*operands, ones] if along == [True] else operands if all(along) else None
    if op.kind in ("add", "subtract"):
        return [t if label in t.axes else call("multiply", t, ones) for t in operands]
    scales = op.kind in ("multiply", "contract", "negative") and sum(along) == 1
    return operands if scales or (op.kind == "divide" and along == [True, False]) else None


def _triangle(data: dict[Op, Any], rows: Node, count: int) -> dict[Op, Any]:
    """Each array's columns of R."""
    tall = {op: np.moveaxis(array, op.shape.index(rows), 0) for op, array in data.items()}
    widths = [math.prod(array.shape[1:]) for array in tall.values()]

    def factor(block: slice) -> list[Any]:
        parts = [
            a[block].reshape(-1, width).T for a, width in zip(tall.values(), widths, strict=True)
        ]
        pieces = np.array_split(np.vstack(parts).T, PIECES)
        return [[np.linalg.qr(piece, mode="r") for piece in pieces]]

    triangle = np.linalg.qr(np.vstack(*sum_over_blocks(factor, count, sum(widths))), mode="r")
    pieces = np.hsplit(triangle, np.cumsum(widths)[:-1])
    return {
        op: np.moveaxis(piece.reshape(-1, *array.shape[1:]), 0, op.shape.index(rows)).copy()
        for (op, array), piece in zip(tall.items(), pieces, strict=True)
    }
