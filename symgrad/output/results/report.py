"""What checking found: the verdict, the first wrong line, and each relation's outcome."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, get_args

from symgrad.checking import Finding, Proofreading, Status, Verdict
from symgrad.expr import Given, Node, Prose, Relation
from symgrad.output.page import Block, Heading, Page, Paragraph, Verbatim
from symgrad.output.results.given import reading
from symgrad.output.results.printable import Printable

EXIT_STATUS = {"correct": 0, "wrong": 1, "incomplete": 3}
SLIPS = {
    **{kind: f"{kind} slip" for kind in ("factor", "sign", "transpose", "order", "index", "shape")},
    "chain": "chain rule slip",
    "dropped": "dropped term",
    "assumption": "unstated assumption",
}
MAX_LISTED = 12  # relations that were not checked, and conditions; `findings` has them all
MAX_SOURCE = 400


class Report(Printable):
    """`verdict` is "correct" only if there was something to check, and all of it holds."""

    def __init__(self, proofreading: Proofreading, given: Given | None = None) -> None:
        self.proofreading, self._given = proofreading, given

    @property
    def verdict(self) -> Verdict:
        """Lines that all hold are still wrong if they miss the answer to a stated problem."""
        stated = self.proofreading.stated_cost is not None
        return "wrong" if stated and self.final_answer_right is False else self.proofreading.verdict

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.proofreading.findings

    @property
    def first_error(self) -> Finding | None:
        return self.proofreading.first_error

    @property
    def final_answer_right(self) -> bool | None:
        """None if no final answer was found, or it could not be checked."""
        return self.proofreading.answer_right

    @property
    def conditions(self) -> list[Prose]:
        """What the lines that hold take for granted."""
        return list(dict.fromkeys(c for f in self._with("holds") for c in f.conditions))

    @property
    def counts(self) -> Counter[str]:
        """How many relations hold, are wrong, and were not checked."""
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
            "passed_over": [_as_dict(finding) for finding in self.proofreading.passed_over],
            "assumptions": [_as_dict(finding) for finding in self.proofreading.assumptions],
            "answers": [asdict(answer) for answer in self.proofreading.answers],
            "hints": [asdict(hint) for hint in self.proofreading.hints],
        }

    def titled_page(self) -> Page:
        file = next((finding.file for finding in self.findings if finding.file), "")
        return [Heading(f"Check of {file}" if file else "Check"), *self.page()]

    def page(self) -> Page:
        page: Page = reading(self._given) if self._given else []
        for finding in self._with("wrong"):
            page += _wrong(finding)
        unchecked = self._with("not checked")
        page += [
            Paragraph(Prose("? {}not checked: {}.", _opening(f), _clause(f.message)), "doubtful")
            for f in unchecked[:MAX_LISTED]
        ]
        if len(unchecked) > MAX_LISTED:
            page.append(Paragraph(Prose(f"… and {len(unchecked) - MAX_LISTED} more."), "doubtful"))
        if self.conditions:
            listed = Prose.listing(self.conditions[:MAX_LISTED], "; ")
            page.append(Paragraph(Prose("Taken for granted: {}.", listed)))
        return [*page, self._summary()]

    def _with(self, status: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    def _summary(self) -> Paragraph:
        if not self.findings:
            return Paragraph(Prose("? Incomplete: no claim to check was found."), "doubtful")
        error, tally = self.first_error, "" if self._given else self._tally()
        if self.verdict == "wrong":
            first = f", first at {place(error)}" if error and error.line else ""
            return Paragraph(Prose("✗ Wrong{}.{}", first, tally), "bad")
        if self.verdict == "correct":
            return Paragraph(Prose("✓ Correct, by numeric check.{}", tally), "good")
        return Paragraph(Prose("? Incomplete: nothing wrong was found.{}", tally), "doubtful")

    def _tally(self) -> str:
        counts = self.counts
        words = {"holds": "holds" if counts["holds"] == 1 else "hold"}
        tallies = [f"{counts[s]} {words.get(s, s)}" for s in get_args(Status) if counts[s]]
        answer = {
            True: " The final answer is right.",
            False: " The final answer is wrong.",
            None: "",
        }
        return f" Relations: {', '.join(tallies)}.{answer[self.final_answer_right]}"


def place(finding: Finding) -> str:
    """Where a finding is, as in "homework.tex:12". Empty for an answer that has no lines."""
    if finding.cell is not None:
        return f"{finding.file}, cell {finding.cell}, line {finding.line}"
    if finding.line:
        return f"{finding.file}:{finding.line}" if finding.file else f"line {finding.line}"
    return ""


def explanation(finding: Finding) -> Prose:
    """The kind of slip and what is wrong, as one clause."""
    name = SLIPS.get(finding.kind or "")
    message = _clause(finding.message)
    return Prose("{}: {}", name, message) if name else message


def _opening(finding: Finding) -> str:
    return f"{place(finding)}: " if finding.line else ""


def _clause(message: Prose) -> Prose:
    """A message without its last mark, or the hint or excerpt that a refusal ends in."""
    if all(isinstance(part, str) for part in message.parts):
        return Prose("{}", re.sub(r"(?s)\. Is .*\?$|\n.*", "", message).rstrip("."))
    return message


def _wrong(finding: Finding) -> Iterator[Block]:
    yield Paragraph(Prose("✗ {}{}.", _opening(finding), explanation(finding)), "bad")
    if finding.line:
        source = " ".join(finding.source.split())
        yield Verbatim(source if len(source) < MAX_SOURCE else source[:MAX_SOURCE] + "…")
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
