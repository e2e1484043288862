"""Plain records of what proof-reading found."""

from dataclasses import dataclass
from typing import Literal

from symgrad.expr import Node, Prose, Relation

Status = Literal["holds", "wrong", "not checked"]
Verdict = Literal["correct", "wrong", "incomplete"]


@dataclass(frozen=True)
class Finding:
    """The outcome for one relation. Definitions and lines that claim nothing have none."""

    status: Status
    line: int
    source: str  # the relation as it was written
    file: str = ""
    cell: int | None = None  # in a notebook; `line` then counts within the cell
    reading: Relation | tuple[Node, str, Node] | None = None  # a tuple if the sides do not fit
    message: Prose = Prose()  # what is wrong, or why it was not checked
    kind: str | None = None  # of slip: "factor", "sign", "transpose", …
    corrected: Node | None = None  # the right side as it should be, or the whole relation
    counterexample: Prose | None = None
    conditions: tuple[Prose, ...] = ()  # taken for granted, or that a wrong line would need


@dataclass(frozen=True)
class Proofreading:
    """The findings of a document, in its order."""

    findings: tuple[Finding, ...]
    answer: Relation | None = None  # the last result: the head of its chain = the end of it
    answer_right: bool | None = None  # judged against the cost itself, whatever came between
    cost: Node | None = None  # the document's own definition of what `answer` differentiates

    stated_cost: Node | None = None  # that of the problem's statement, in the same names

    @property
    def first_error(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.status == "wrong"), None)

    @property
    def verdict(self) -> Verdict:
        statuses = {finding.status for finding in self.findings}
        return (
            "wrong" if "wrong" in statuses else "correct" if statuses == {"holds"} else "incomplete"
        )
