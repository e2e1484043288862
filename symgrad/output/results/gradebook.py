"""The marks of a folder of submissions: a table, shared mistakes, and who needs a person."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from symgrad.checking import Finding, Hint
from symgrad.errors import SymgradError
from symgrad.expr import Node, Prose, Relation
from symgrad.oracle import compare
from symgrad.output.page import Grid, Heading, Page, Paragraph
from symgrad.output.results.marking import explanation, marked_text
from symgrad.output.results.printable import Printable
from symgrad.output.results.report import (
    ANSWERS,
    EXIT_STATUS,
    Report,
    excerpt,
    hinted,
    place,
    problem_of,
    some,
)
from symgrad.output.saving import spare_inputs, write_files

SUMMARY, MARKS = "summary.html", "grades.csv"


@dataclass(frozen=True, repr=False)
class Mark(Printable):
    """One submission. As a page, it is the feedback for its writer."""

    file: str  # within the folder
    report: Report | None
    failure: str = ""  # why there is no report
    same_function: bool | None = None  # whether it starts from the stated cost; None if unsaid
    jumped: bool = False  # a final answer with no working before it

    @property
    def verdict(self) -> str:
        return self.report.verdict if self.report else "unreadable"

    @property
    def first_error(self) -> Finding | None:
        return self.report.first_error if self.report else None

    @property
    def doubts(self) -> list[str]:
        """Why a person should look at it."""
        if self.report is None:
            return [self.failure]
        report, counts = self.report, self.report.counts
        open_answers = [problem_of(answer) for answer in report.answers if answer.right is None]
        of_all = f"of {len(report.findings)} relations"
        reasons = {
            "it starts from another function": self.same_function is False,
            f"it assumes {_assumed(report)}": bool(report.assumptions),
            f"{counts['doubtful']} {of_all} in doubt": counts["doubtful"] > 0,
            "it jumps straight to the answer": self.jumped,
            "no final answer was found": not report.answers,
            f"final answer not checked ({some(open_answers)})": bool(open_answers),
            f"{counts['not checked']} {of_all} not checked": counts["not checked"] > 0,
            "no line is wrong, yet the final answer is": self.verdict == "wrong"
            and self.first_error is None,
        }
        return [reason for reason, applies in reasons.items() if applies]

    def page(self) -> Page:
        title = Heading(f"Feedback on {self.file}")
        if self.report is None:
            return [title, Paragraph(Prose("? Not checked: {}", self.failure), "doubtful")]
        verdict, *details = self.report.page()
        page = [title, verdict]
        if self.same_function is False:
            page.append(Paragraph(Prose("✗ This does not start from the stated function."), "bad"))
        if self.jumped:
            page.append(Paragraph(Prose("? No working leads to the answer."), "doubtful"))
        return page + details

    def titled_page(self) -> Page:
        report = self.report
        return self.page() + (marked_text(report.proofreading, report.document) if report else [])


class Gradebook(Printable):
    def __init__(self, marks: list[Mark], inputs: Iterable[Path] = ()) -> None:
        self.marks, self.inputs = marks, tuple(inputs)

    @property
    def hints(self) -> list[Hint]:
        """The declarations that would let most further lines of the whole pile be checked."""
        lines: Counter[str] = Counter()
        for hint in (hint for mark in self.marks if mark.report for hint in mark.report.hints):
            lines[hint.declaration] += hint.lines
        return [Hint(*pair) for pair in lines.most_common()]

    @property
    def for_a_person(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.doubts]

    @cached_property
    def mistakes(self) -> list[list[Mark]]:
        """Submissions grouped by their first mistake, the commonest first."""
        groups: list[tuple[Finding, list[Mark]]] = []
        for mark in self.marks:
            if (error := mark.first_error) is None:
                continue
            for first, members in groups:
                if _same_mistake(first, error):
                    members.append(mark)
                    break
            else:
                groups.append((error, [mark]))
        return sorted((members for _, members in groups), key=len, reverse=True)

    @property
    def exit_status(self) -> int:
        if any(mark.verdict == "wrong" for mark in self.marks):
            return EXIT_STATUS["wrong"]
        done = all(mark.verdict == "correct" for mark in self.marks)
        return EXIT_STATUS["correct" if done else "incomplete"]

    def rows(self) -> list[dict[str, Any]]:
        """One row of the CSV for each submission. None stands for an empty cell."""
        numbers = {mark.file: n for n, group in enumerate(self.mistakes, 1) for mark in group}
        return [_row(mark, numbers.get(mark.file)) for mark in self.marks]

    def to_dict(self) -> dict[str, Any]:
        return {"submissions": self.rows(), "hints": [asdict(hint) for hint in self.hints]}

    def csv(self) -> str:
        rows, text = self.rows(), io.StringIO()
        table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        table.writerows([rows[0], *([_inert(cell) for cell in row.values()] for row in rows)])
        return text.getvalue()

    def write(self, output: str | PathLike[str]) -> Path:
        """Write the CSV, the summary and each feedback page into a folder, which is returned.

        If `output` ends in .csv, that is the CSV, and the pages go in a folder beside it.
        """
        table = Path(output) if Path(output).suffix.lower() == ".csv" else Path(output, MARKS)
        folder = pages_folder(output)
        pages, taken = {SUMMARY: self.html()}, {SUMMARY}
        for mark in self.marks:
            name = re.sub(r"[^\w.-]+", "_", mark.file)[-150:].lstrip(".") + ".html"
            while name.lower() in taken:
                name = "_" + name
            taken.add(name.lower())
            pages[name] = mark.html()
        inputs = set(self.inputs)
        for target in [table, *(folder / name for name in pages)]:
            spare_inputs(target, inputs & {target.resolve()})
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SymgradError(f"Cannot make the folder {folder}: {error.strerror}.") from None
        write_files(folder, {name: page.encode(errors="replace") for name, page in pages.items()})
        # The byte-order mark tells spreadsheets that the formulas are Unicode.
        write_files(table.parent, {table.name: self.csv().encode("utf-8-sig", errors="replace")})
        return folder

    def page(self) -> Page:
        columns = ("file", "verdict", "first_wrong_line", "slip", "final_answer")
        cells = [[str(row[column] or "") for column in columns] for row in self.rows()]
        page: Page = [
            self._summary(),
            Grid([column.replace("_", " ") for column in columns], cells),
        ]
        if self.mistakes:
            page.append(Heading("Mistakes", 2))
        for number, group in enumerate(self.mistakes, 1):
            files = ", ".join(mark.file for mark in group)
            what = next(explanation(mark.first_error) for mark in group if mark.first_error)
            page.append(
                Paragraph(Prose("{}. {} ({}: {})", str(number), what, str(len(group)), files))
            )
        if self.for_a_person:
            page.append(Heading("For a person", 2))
        for mark in self.for_a_person:
            doubts = "; ".join(mark.doubts)
            page.append(Paragraph(Prose("{}: {}", mark.file, doubts), "doubtful"))
        return page + [hinted(self.hints)] if self.hints else page

    def _summary(self) -> Paragraph:
        counts = Counter(mark.verdict for mark in self.marks)
        verdicts = ", ".join(f"{counts[v]} {v}" for v in (*EXIT_STATUS, "unreadable") if counts[v])
        return Paragraph(
            Prose("Submissions: {}. For a person: {}.", verdicts, str(len(self.for_a_person)))
        )

    def titled_page(self) -> Page:
        return [Heading("Marks"), *self.page()]


def pages_folder(output: str | PathLike[str]) -> Path:
    path = Path(output)
    return path.with_name(f"{path.stem}-feedback") if path.suffix.lower() == ".csv" else path


def _row(mark: Mark, group: int | None) -> dict[str, Any]:
    error, report = mark.first_error, mark.report
    right, answers = (report.final_answer_right, report.answers) if report else (None, ())
    return {
        "file": mark.file,
        "verdict": mark.verdict,
        "same_function": {True: "yes", False: "no", None: None}[mark.same_function],
        "first_wrong_line": error.line if error else None,
        "slip": error.kind if error else None,
        "message": str(error.message) if error else None,
        "mistake_group": group,
        "final_answer": {True: "right", False: "wrong", None: None}[right],
        "jumped": "yes" if mark.jumped else "no",
        "holds": report.counts["holds"] if report else None,
        "wrong": report.counts["wrong"] if report else None,
        "not_checked": report.counts["not checked"] if report else None,
        "for_a_person": "; ".join(mark.doubts) or None,
        "doubtful": report.counts["doubtful"] if report else None,
        "assumes": _assumed(report) or None if report else None,
        "final_answers": "; ".join(f"{problem_of(a)}: {ANSWERS[a.right]}" for a in answers) or None,
        "first_wrong_place": place(error) if error else None,
    }


def _assumed(report: Report) -> str:
    return some([excerpt(finding.source, 80) for finding in report.assumptions])


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts with one of = + - @, even after a semicolon."""
    if not isinstance(cell, str):
        return cell
    return re.sub(r"(^|;)\s*(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", " ".join(cell.split()))


def _same_mistake(one: Finding, other: Finding) -> bool:
    """The same kind of slip with the same result, however that is spelt."""
    if one.kind != other.kind:
        return False
    first, second = _result(one), _result(other)
    if first is None or second is None:
        return one.message == other.message
    return compare(first, second).equal or (one.kind != "other" and one.message == other.message)


def _result(finding: Finding) -> Node | None:
    if isinstance(finding.reading, Relation):
        return None if isinstance(finding.corrected, Relation) else finding.reading.right
    return finding.reading and finding.reading[2]
