"""What checking found: the verdict, what needs attention, and each relation's outcome."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from symgrad.checking import Answer, Document, Finding, Hint, Proofreading, Verdict
from symgrad.expr import Given, Node, Prose, Relation
from symgrad.output.page import SIGNS, Block, Heading, Page, Paragraph, Verbatim
from symgrad.output.results.given import reading
from symgrad.output.results.marking import clause, explanation, marked_text
from symgrad.output.results.printable import Printable

EXIT_STATUS = {"correct": 0, "wrong": 1, "incomplete": 3}
# How much the summary shows. The marked text, `findings` and `to_dict` have everything.
MAX_ERRORS = 10
MAX_EXPLAINED = 3  # of those, in full; the others take one sentence each
MAX_LISTED = 5  # doubts, causes of unchecked lines, conditions, and places in one list
MAX_HINTS = 3
MAX_SOURCE = 300
ANSWERS = {True: "right", False: "wrong", None: "not checked"}


class Report(Printable):
    """`verdict` is "correct" only if there was something to check, and all of it holds."""

    def __init__(
        self,
        proofreading: Proofreading,
        given: Given | None = None,
        document: Document | None = None,
    ) -> None:
        self.proofreading, self._given = proofreading, given
        self.document = Document() if document is None else document
        self.inputs = self.document.paths

    @property
    def verdict(self) -> Verdict:
        """Lines that all hold are still wrong if they miss the answer to a stated problem."""
        stated = self.proofreading.stated_cost is not None
        return "wrong" if stated and self.final_answer_right is False else self.proofreading.verdict

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.proofreading.findings

    @property
    def passed_over(self) -> tuple[Finding, ...]:
        """Maths that claims nothing, such as a definition, with its role as its message."""
        return self.proofreading.passed_over

    @property
    def assumptions(self) -> tuple[Finding, ...]:
        """What the writer brought in, and a line needed in order to hold."""
        return self.proofreading.assumptions

    @property
    def hints(self) -> tuple[Hint, ...]:
        """The declarations that would let most further lines be checked, the best first."""
        return self.proofreading.hints

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The final answer of each problem that reaches one."""
        return self.proofreading.answers

    @property
    def first_error(self) -> Finding | None:
        return self.proofreading.first_error

    @property
    def final_answer_right(self) -> bool | None:
        """Whether all are right. None if there is none, or one could not be checked."""
        return self.proofreading.answer_right

    @property
    def conditions(self) -> list[Prose]:
        """What the lines that hold take for granted."""
        return list(dict.fromkeys(c for f in self._with("holds") for c in f.conditions))

    @property
    def counts(self) -> Counter[str]:
        """How many relations have each status."""
        return Counter(finding.status for finding in self.findings)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for json.dumps."""
        return {
            "verdict": self.verdict,
            "first_error": self.first_error and _as_dict(self.first_error),
            "final_answer_right": self.final_answer_right,
            "findings": [_as_dict(finding) for finding in self.findings],
            "passed_over": [_as_dict(finding) for finding in self.passed_over],
            "assumptions": [_as_dict(finding) for finding in self.assumptions],
            "answers": [asdict(answer) for answer in self.answers],
            "hints": [asdict(hint) for hint in self.hints],
        }

    def titled_page(self) -> Page:
        file = self.document.originals[0].file if self.document.originals else ""
        title = Heading(f"Check of {file}" if file else "Check")
        return [title, *self.page(), *marked_text(self.proofreading, self.document)]

    def page(self) -> Page:
        """A document's verdict comes first, and an answer's after its reading."""
        details = [*self._errors(), *self._doubts(), *self._unchecked(), *self._context()]
        if self._given:
            return [*reading(self._given), *details, self._summary()]
        return [self._summary(), *self._answers(), *details]

    def _with(self, status: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    def _summary(self) -> Paragraph:
        error, tally = self.first_error, "" if self._given else self._tally()
        if self.verdict == "wrong":
            first = f", first at {place(error)}" if error and error.line else ""
            return Paragraph(Prose("✗ Wrong{}.{}", first, tally), "bad")
        if self.verdict == "correct":
            return Paragraph(Prose("✓ Correct, by numeric check.{}", tally), "good")
        cause = "nothing wrong was found" if self.findings else "no claim to check was found"
        cause = "nothing is surely wrong" if self._with("doubtful") else cause
        return Paragraph(Prose("? Incomplete: {}.{}", cause, tally), "doubtful")

    def _tally(self) -> str:
        counts, words = self.counts, {"holds": "holds" if self.counts["holds"] == 1 else "hold"}
        statuses = ("holds", "wrong", "doubtful", "not checked")
        tallies = ", ".join(f"{counts[s]} {words.get(s, s)}" for s in statuses if counts[s])
        tally = f" Relations: {tallies}." if tallies else ""
        if len(self.answers) == 1:
            tally += f" The final answer is {ANSWERS[self.final_answer_right]}."
        return tally

    def _answers(self) -> Iterator[Block]:
        if len(self.answers) > 1:
            names = {word: list[str]() for word in ("wrong", "not checked", "right")}
            for answer in self.answers:
                names[ANSWERS[answer.right]].append(problem_of(answer))
            counts = [f"{len(each)} {word} ({some(each)})" for word, each in names.items() if each]
            yield Paragraph(Prose("Final answers: {}.", "; ".join(counts)))

    def _errors(self) -> Iterator[Block]:
        errors = self._with("wrong")
        for number, finding in enumerate(errors[:MAX_ERRORS]):
            yield Paragraph(Prose("✗ {}{}.", _opening(finding), explanation(finding)), "bad")
            yield from _working(finding) if number < MAX_EXPLAINED else ()
        if rest := errors[MAX_ERRORS:]:
            yield Paragraph(Prose("✗ Also wrong: {}.", self._places(rest)), "bad")

    def _doubts(self) -> Iterator[Block]:
        doubts, sign = self._with("doubtful"), SIGNS["doubtful"]
        for doubt in doubts[:MAX_LISTED]:
            text = Prose("{} {}doubtful: {}.", sign, self._where([doubt]), explanation(doubt))
            yield Paragraph(text, "doubtful")
        if rest := doubts[MAX_LISTED:]:
            yield Paragraph(Prose("{} Also doubtful: {}.", sign, self._places(rest)), "doubtful")
        if self.assumptions:
            assumed = [f"{excerpt(f.source, 80)} ({self._places([f])})" for f in self.assumptions]
            yield Paragraph(
                Prose("{} Rests on what it assumes: {}.", sign, some(assumed)), "doubtful"
            )

    def _unchecked(self) -> Iterator[Block]:
        """One sentence for each cause, the commonest first."""
        causes: dict[Prose, list[Finding]] = {}
        for finding in self._with("not checked"):
            causes.setdefault(clause(finding.message), []).append(finding)
        ranked = sorted(causes.items(), key=lambda cause: -len(cause[1]))
        for cause, group in ranked[:MAX_LISTED]:
            yield Paragraph(Prose("? {}not checked: {}.", self._where(group), cause), "doubtful")
        if rest := [finding for _, group in ranked[MAX_LISTED:] for finding in group]:
            places = self._places(sorted(rest, key=lambda f: (f.file, f.cell or 0, f.line)))
            yield Paragraph(Prose("? Not checked, for other causes: {}.", places), "doubtful")

    def _context(self) -> Iterator[Block]:
        if self.hints:
            yield hinted(self.hints)
        if conditions := self.conditions:
            listed, more = Prose.listing(conditions[:MAX_LISTED], "; "), conditions[MAX_LISTED:]
            ending = f"; and {len(more)} more" if more else ""
            yield Paragraph(Prose("Taken for granted: {}{}.", listed, ending))
        if roles := Counter(str(clause(finding.message)) for finding in self.passed_over):
            counts = [f"{role} ({count})" for role, count in roles.most_common()]
            yield Paragraph(Prose("Passed over, as no claim: {}.", some(counts)))

    def _where(self, findings: Sequence[Finding]) -> str:
        return f"{self._places(findings)}: " if findings[0].line else ""

    def _places(self, findings: Sequence[Finding]) -> str:
        """As in "lines 3, 8 and 2 more", where the numbers alone say enough."""
        if len(self.document.originals) > 1 or findings[0].cell:
            places = (
                place(f) if f.cell is None else f"cell {f.cell}, line {f.line}" for f in findings
            )
            return some(list(places), "; ")
        lines = list(dict.fromkeys(str(finding.line) for finding in findings))
        return f"line{'s' * (len(lines) > 1)} {some(lines)}"


def some(items: Sequence[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    items = list(dict.fromkeys(items))
    more = f" and {len(items) - MAX_LISTED} more" if items[MAX_LISTED:] else ""
    return separator.join(items[:MAX_LISTED]) + more


def hinted(hints: Sequence[Hint]) -> Paragraph:
    listed = [f"{h.declaration} ({h.lines} line{'s' * (h.lines != 1)})" for h in hints[:MAX_HINTS]]
    return Paragraph(Prose("To check more, declare: {}.", "; ".join(listed)))


def problem_of(answer: Answer) -> str:
    return excerpt(answer.problem, 40) or f"line {answer.line}"


def excerpt(source: str, length: int = MAX_SOURCE) -> str:
    source = " ".join(source.split())
    return source if len(source) <= length else source[:length] + "…"


def place(finding: Finding) -> str:
    """Where a finding is, as in "homework.tex:12". Empty for an answer that has no lines."""
    if finding.cell is not None:
        return f"{finding.file}, cell {finding.cell}, line {finding.line}"
    if finding.line:
        return f"{finding.file}:{finding.line}" if finding.file else f"line {finding.line}"
    return ""


def _opening(finding: Finding) -> str:
    return f"{place(finding)}: " if finding.line else ""


def _working(finding: Finding) -> Iterator[Block]:
    if finding.line:
        yield Verbatim(excerpt(finding.source))
    if read := _reading(finding):
        yield Paragraph(Prose("Read as: {}", read))
    if corrected := _corrected(finding):
        yield Paragraph(Prose("Corrected: {}", corrected))
    if finding.counterexample:
        label = "Counterexample" if finding.counterexample.startswith("at ") else "Worked out"
        yield Paragraph(Prose("{}: {}.", label, finding.counterexample))
    if finding.conditions and finding.conditions[0] not in finding.message:
        conditions = Prose.listing(list(finding.conditions), " and ")
        yield Paragraph(Prose("As written it holds if {}, which was not assumed.", conditions))


def _reading(finding: Finding) -> Prose | None:
    if isinstance(finding.reading, tuple):
        return Prose("{} {} {}", *finding.reading)
    return None if finding.reading is None else Prose("{}", finding.reading)


def _corrected(finding: Finding) -> Prose | None:
    right = finding.corrected
    if right is None or isinstance(right, Relation) or finding.reading is None:
        return None if right is None else Prose("{}", right)
    left: Node = finding.reading[0] if isinstance(finding.reading, tuple) else finding.reading.left
    is_same = str(left) == str(right)
    return Prose("it stays {}", left) if is_same else Prose("{} $=$ {}", left, right)


def _as_dict(finding: Finding) -> dict[str, Any]:
    texts = {
        "reading": _reading(finding),
        "message": finding.message,
        "corrected": _corrected(finding),
        "counterexample": finding.counterexample,
    }
    return {
        **{
            key: getattr(finding, key)
            for key in ("status", "file", "cell", "line", "source", "kind")
        },
        **{key: str(text) if text else None for key, text in texts.items()},
        "conditions": [str(condition) for condition in finding.conditions],
    }
