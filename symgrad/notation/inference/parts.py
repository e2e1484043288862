"""Entries, rows and columns of any formula."""

from __future__ import annotations

from collections.abc import Sequence

from symgrad.errors import ShapeError
from symgrad.expr import Column, Entry, Node, Row, Transpose, describe
from symgrad.notation.inference.axes import Axes, Axis, unit
from symgrad.notation.inference.indices import Count
from symgrad.notation.inference.kinds import ANY, COLUMN, MATRIX, ROW, SCALAR, VECTOR, Rank, table
from symgrad.notation.inference.sketch import Draft, Sketch
from symgrad.notation.syntax import Syntax

PICKED = table((SCALAR, VECTOR), (VECTOR, MATRIX))


def picked(sketch: Sketch, base: Draft, scripts: Sequence[Syntax]) -> Draft:
    """vᵢ, Aᵢⱼ, Aᵢ, A_{i,:} or A_{:,j} of any formula."""
    wanted = [axis for axis, script in enumerate(scripts) if script.op != "all"]
    if len(scripts) > 2 or not wanted:
        raise scripts[0].error("A vector takes one index, and a matrix one or two.")
    counts = [Count(sketch, scripts[axis], sketch.is_free) for axis in wanted]

    def along() -> list[Axis]:
        return [base.axes[1]] if base.kind == ROW else [base.axes[axis] for axis in wanted]

    def measure() -> Axes | None:
        for count, axis in zip(counts, along(), strict=False):
            count.runs_along(axis)
        rest = base.axes[1 - wanted[0]]
        return {COLUMN: (rest, unit()), ROW: (unit(), rest)}.get(result.kind)

    def build() -> Node:
        if len(scripts) == 2 and not base.node.is_matrix:
            raise ShapeError(f"{describe(base.node)} does not take two indices.")
        if result.kind == SCALAR:
            return checked_part(Entry, base.node, counts, along())
        part = checked_part(Column if wanted[0] else Row, base.node, counts, along())
        return Transpose(part) if result.kind == ROW else part

    kinds = {(0, 1): SCALAR, (0,): ROW, (1,): COLUMN}[tuple(wanted)] if scripts[1:] else ANY
    result = sketch.new(kinds, build, measure)
    if scripts[1:]:
        sketch.require(MATRIX, base)
    else:
        sketch.require(PICKED, result, base)
        sketch.wish(Rank.LAST, SCALAR | COLUMN, result)
    return result


def checked_part(kind: type, base: Node, counts: Sequence[Count], axes: Sequence[Axis]) -> Node:
    if base.is_scalar:
        raise ShapeError(f"{describe(base)} has no entry {counts[0].node}.")
    across = kind is Column or base.is_row
    for count, axis, length in zip(counts, axes, base.shape[across:], strict=False):
        count.check_within(base, length, axis.root.origin)
    origins = tuple(axis.root.origin for axis in axes)
    return kind(base, *(count.node for count in counts), origins=origins)
