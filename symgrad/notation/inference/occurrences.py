"""Where each part of a formula stands, and what it was read as."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from symgrad.expr import Name, Use
from symgrad.notation.inference.kinds import MATRIX
from symgrad.notation.syntax import Syntax

if TYPE_CHECKING:
    from symgrad.notation.inference.sketch import Draft

PRODUCTS = ("times", "star", "multiplied", "matmul", "dot")


class Occurrence:
    """One written part. `parent` is the operation round it, not counting brackets."""

    draft: Draft

    def __init__(
        self, written: Syntax, parent: Occurrence | None, bound: Mapping[str, Draft]
    ) -> None:
        self.written, self.parent, self.locals = written, parent, bound
        self.operands: list[Occurrence] = []
        self.place = len(parent.operands) if parent else 0
        if parent:
            parent.operands.append(self)

    @property
    def kind(self) -> int:
        return self.draft.kind

    @property
    def is_square(self) -> bool:
        rows, columns = (axis.root for axis in self.draft.axes)
        return self.kind == MATRIX and (rows.size or rows) is (columns.size or columns)

    @property
    def indices(self) -> set[str]:
        """The indices that are bound here."""
        return {text for text, draft in self.locals.items() if draft.is_index}

    @property
    def running(self) -> set[str]:
        """Those of them that stand in its scripts."""
        letters = {letter for script in self.written.scripts for letter in script.letters}
        return letters and letters & self.indices

    @property
    def is_own_name(self) -> bool:
        """Whether its scripts were read as part of a name."""
        return isinstance(self.draft.node, Name | Use)

    def inside(self) -> Iterator[Occurrence]:
        for operand in self.operands:
            yield operand
            yield from operand.inside()

    def around(self) -> Iterator[Syntax]:
        """The operations that it stands in, innermost first."""
        outer = self.parent
        while outer:
            yield outer.written
            outer = outer.parent

    def is_under(self, *operations: str) -> bool:
        return any(operation(outer) in operations for outer in self.around())

    def is_operand_of(self, *operations: str) -> bool:
        return self.parent is not None and operation(self.parent.written) in operations

    def neighbour(self, step: int) -> Syntax | None:
        """The factor before or after it in a product."""
        factors = self.parent.written.args if self.parent and self.is_operand_of(*PRODUCTS) else ()
        return factors[self.place + step] if 0 <= self.place + step < len(factors) else None

    @property
    def must_be_square(self) -> bool:
        """Whether it is inverted, has its determinant taken, or is the A of xᵀAx."""
        if self.parent and self.is_operand_of("power"):
            exponent = self.parent.written.args[1].bare
            return self.place == 0 and exponent.op == "negative" and exponent.args[0].is_number("1")
        before, after = self.neighbour(-1), self.neighbour(1)
        if before and after and before.op in ("transpose", "prime"):
            return before.args[0] == after
        return self.is_operand_of("det")


def operation(syntax: Syntax) -> str:
    """The name of a built-in function, or else of the operation."""
    if syntax.op in ("along", "columnwise"):
        return "total" if syntax.text == "sum" else syntax.text
    return syntax.text if syntax.op == "apply" else syntax.op
