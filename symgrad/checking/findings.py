"""Plain records of what proof-reading found."""

from dataclasses import dataclass
from typing import Literal

from symgrad.expr import Node, Prose, Relation

Status = Literal["holds", "wrong", "doubtful", "not checked", "no claim"]
Verdict = Literal["correct", "wrong", "incomplete"]


@dataclass(frozen=True)
class Finding:
    """The outcome for one relation, or for one stretch of maths that claims nothing."""

    status: Status
    line: int
    source: str  # the relation as it was written
    file: str = ""
    cell: int | None = None  # in a notebook; `line` then counts within the cell
    reading: Relation | tuple[Node, str, Node] | None = None  # a tuple if the sides do not fit
    message: Prose = Prose()  # what is wrong or in doubt, why it was not checked, or its role
    kind: str | None = None  # of slip: "factor", "sign", "transpose", …
    corrected: Node | None = None  # the right side as it should be, or the whole relation
    counterexample: Prose | None = None
    conditions: tuple[Prose, ...] = ()  # taken for granted, or that a wrong line would need


@dataclass(frozen=True)
class Answer:
    """The last derivative or solution of one problem."""

    problem: str  # its heading; empty if the document has none
    line: int
    source: str
    right: bool | None  # judged against the cost itself, whatever came between; None if it was not


@dataclass(frozen=True)
class Hint:
    """A declaration that would let further lines be checked."""

    declaration: str  # such as "r = …" or "A = A^T"
    lines: int  # how many wait for it


@dataclass(frozen=True)
class Proofreading:
    """The findings of a document, in its order."""

    findings: tuple[Finding, ...]  # every status but "no claim"
    answers: tuple[Answer, ...] = ()  # one for each problem that reaches one
    cost: Node | None = None  # the document's own definition of what it differentiates
    stated_cost: Node | None = None  # that of the problem's statement, in the same names
    passed_over: tuple[Finding, ...] = ()  # definitions, updates and the like: "no claim"
    hints: tuple[Hint, ...] = ()  # the most useful first
    assumptions: tuple[Finding, ...] = ()  # those of `passed_over` that a line needed to hold

    @property
    def answer(self) -> Answer | None:
        """That of the last problem."""
        return self.answers[-1] if self.answers else None

    @property
    def answer_right(self) -> bool | None:
        """Whether all final answers are right. None if there is none, or one was not checked."""
        rights = {answer.right for answer in self.answers}
        return False if False in rights else True if rights == {True} else None

    @property
    def first_error(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.status == "wrong"), None)

    @property
    def verdict(self) -> Verdict:
        statuses = {finding.status for finding in self.findings}
        return (
            "wrong" if "wrong" in statuses else "correct" if statuses == {"holds"} else "incomplete"
        )
