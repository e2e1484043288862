"""The chain that is being followed, and the record of what has been found."""

from dataclasses import dataclass, field

from symgrad.checking import prose
from symgrad.checking.chains import Side
from symgrad.checking.findings import Finding
from symgrad.checking.judging import Judge, Outcome, WrittenClaim
from symgrad.checking.readings import Pair
from symgrad.checking.verdicts import finding_for
from symgrad.expr import Prose
from symgrad.notation import Syntax

# What is still to be worked out. A relation with one of these on its left is always a claim.
PENDING = ("derivative", "directional", "differential", "limit", "prime", "slope", "integral")


@dataclass(frozen=True)
class Cue:
    """What the words before a chain say about it."""

    words: str = ""
    inline: bool = False
    is_condition: bool = False  # it follows "where" or "if", after the formula that it qualifies
    same_display: bool = False  # as the chain before

    @property
    def introduces(self) -> bool:
        return self.is_condition or (prose.introduces(self.words) and not self.rewrites)

    @property
    def rewrites(self) -> bool:
        return prose.rewrites(self.words)

    @property
    def supposes(self) -> bool:
        return self.is_condition or prose.supposes(self.words)

    @property
    def is_passing(self) -> bool:
        """Whether what it supposes holds for one case only."""
        return self.is_condition or prose.is_passing(self.words)

    @property
    def seeks_stationary(self) -> bool:
        return prose.seeks_stationary(self.words)


@dataclass(frozen=True)
class Formula:
    """A side with its parses. With neither those nor a `problem`, it claims nothing."""

    side: Side
    parses: list[Syntax]
    problem: Prose | None = None  # why it cannot be read

    @property
    def syntax(self) -> Syntax:
        return self.parses[0]

    @property
    def is_idle(self) -> bool:
        return not (self.parses or self.problem)


@dataclass
class Thread:
    head: Formula
    last: Formula  # the last side that could be used
    cue: Cue
    implied: bool  # it follows a ⇒
    links: int = 0
    anchor: Syntax | None = None  # settles the shapes, if the head cannot be read
    gap: bool = False  # a side after `last` could not be used
    is_new_row: bool = False  # the side being judged is not on the row of `last`
    exact: bool = True  # every sign so far is =
    solving: bool = False  # it is an equation, not an identity
    assuming: bool = False  # it states assumptions, as P² = P = Pᵀ does
    astray: bool = False  # `last` is not equal to the head
    awaits_definition: bool = False  # the head is a new name, and no side could be read yet
    familiar: set[str] = field(default_factory=set)  # the names of a first link that holds
    results: list[Pair] = field(default_factory=list)  # the head, with each side that equals it


class Ledger:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.findings: list[Finding] = []
        self._open: Finding | None = None
        self.answer: WrittenClaim | None = None  # the last gradient or solution

    def enter(
        self, thread: Thread, right: Formula, claim: WrittenClaim | None, outcome: Outcome
    ) -> None:
        left = "" if thread.links else thread.last.side.text
        source = " ".join(f"{left} {right.side.spelt_sign} {right.side.text}".split())
        if outcome.status == "wrong" and prose.doubts(thread.cue.words):
            outcome = Outcome("not checked", Prose("the text itself seems to doubt this line"))
        self.findings.append(finding_for(self.judge, claim, outcome, right.side, source))

    def hold_open(self, thread: Thread, right: Formula, reason: Prose) -> None:
        """Leave a line unchecked unless the next one shows that it was an equation to solve."""
        self.leave_unchecked(thread, right, reason)
        self._open = self.findings[-1]

    def close(self) -> None:
        if self.findings and self.findings[-1] is self._open:
            self.findings.pop()

    def leave_unchecked(self, thread: Thread, right: Formula, reason: Prose) -> None:
        self.enter(thread, right, None, Outcome("not checked", reason))


def is_zero(syntax: Syntax) -> bool:
    syntax = syntax.bare
    if syntax.op in ("transpose", "matrix", "row", "list"):
        return all(map(is_zero, syntax.args))
    return syntax.stem.is_number("0") or syntax.stem.op == "zeros"
