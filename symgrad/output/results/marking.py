"""The writer's own text, with each line marked by what checking found there."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from symgrad.checking import Document, Finding, Proofreading
from symgrad.expr import Prose
from symgrad.output.page import SIGNS, Heading, Marked, MarkedLine, Page, Paragraph

SLIPS = {
    **{kind: f"{kind} slip" for kind in ("factor", "sign", "transpose", "order", "index", "shape")},
    "chain": "chain rule slip",
    "dropped": "dropped term",
    "assumption": "unstated assumption",
}
CONTEXT = 4  # lines without maths that are shown on either side of one with maths
MAX_LINE = 3_000  # characters; a line may hold a whole picture

_RELATION = re.compile(r"[=<>≈≤≥]|\\(?:approx|[lg]eq?)\b")
_Place = tuple[str, int | None, int]  # file, cell and line


def explanation(finding: Finding) -> Prose:
    """The kind of slip and what is wrong, as one clause."""
    name = SLIPS.get(finding.kind or "")
    message = clause(finding.message)
    return Prose("{}: {}", name, message) if name else message


def clause(message: Prose) -> Prose:
    """A message without its last mark, or the hint or excerpt that a refusal ends in."""
    if all(isinstance(part, str) for part in message.parts):
        return Prose("{}", re.sub(r"(?s)\. Is .*\?$|\n.*", "", message).rstrip("."))
    return message


def marked_text(found: Proofreading, document: Document) -> Page:
    """Long stretches without maths are left out."""
    page: Page = []
    for (file, cell, _), lines in zip(
        document.originals, marked_lines(found, document), strict=True
    ):
        if any(line.status for line in lines):
            name = file if cell is None else f"Cell {cell}"
            page += [Heading(name, 3)] if len(document.originals) > 1 else []
            page.append(Marked(list(_abridged(lines))))
    legend = Paragraph(Prose("{}", ", ".join(f"{sign} {status}" for status, sign in SIGNS.items())))
    return page and [Heading("Line by line", 2), legend, *page]


def marked_lines(found: Proofreading, document: Document) -> list[list[MarkedLine]]:
    """For each of the document's originals, all its lines. A line shows its worst status."""
    records: dict[_Place, list[Finding]] = defaultdict(list)
    for finding in (*found.findings, *found.passed_over):
        records[finding.file, finding.cell, finding.line].append(finding)
    assumed, owners = set(found.assumptions), dict(_owners(document, records))
    ends = {owner: place for place, owner in owners.items()}

    def marked(place: _Place, text: str) -> MarkedLine:
        owner = owners.get(place, place)
        own = records.get(owner, [])
        statuses = ["doubtful" if f in assumed else f.status for f in own]
        status = _worst([*statuses, "no claim" if place in owners else ""])
        is_end = ends.get(owner, place) == place  # a note follows its whole formula
        notes = [
            _note(f, f in assumed) for f in own if is_end and (f in assumed or _is_noted(f, status))
        ]
        text = text if len(text) <= MAX_LINE else text[:MAX_LINE] + "…"
        return MarkedLine(place[2], text, status, list(dict.fromkeys(notes)))

    return [
        [marked((file, cell, n), line) for n, line in enumerate(text.rstrip().split("\n"), 1)]
        for file, cell, text in document.originals
    ]


def _owners(document: Document, recorded: Container[_Place]) -> Iterator[tuple[_Place, _Place]]:
    """Each line of maths, and the line whose findings are about it: a formula may run over several.

    A row that states a relation of its own never borrows the status of another.
    """
    owner: _Place = ("", None, 0)
    block = 0
    for row in (passage for passage in document if passage.kind in ("inline", "display")):
        lines = enumerate(row.text.split("\n"), row.line)
        places = [(row.file, row.cell, line) for line, text in lines if text.strip()]
        if not (row.block and row.block == block) or _RELATION.search(row.text):
            owner = next((place for place in places if place in recorded), places[0])
        for place in places:
            owner = place if place in recorded else owner
            yield place, owner
        block = row.block


def _worst(statuses: Sequence[str]) -> str:
    return next((status for status in SIGNS if status in statuses), "")


def _is_noted(finding: Finding, line_status: str) -> bool:
    """A role is worth a note only where it tells why a relation has no verdict."""
    if finding.status == "no claim":
        return line_status == "no claim" and bool(_RELATION.search(finding.source))
    return bool(finding.conditions if finding.status == "holds" else finding.message)


def _note(finding: Finding, is_assumed: bool) -> tuple[str, Prose]:
    if is_assumed:
        return "doubtful", Prose("assumed here, and a later line needs it")
    if finding.status == "holds":
        return "holds", Prose("taking for granted: {}", Prose.listing([*finding.conditions], "; "))
    return finding.status, explanation(finding)


def _abridged(lines: list[MarkedLine]) -> Iterator[MarkedLine]:
    for has_maths, group in groupby(lines, key=lambda line: bool(line.status)):
        run = [line for line in group if line.text.strip() or line.status]
        if has_maths or len(run) <= 3 * CONTEXT:
            yield from run
        else:
            yield from [*run[:CONTEXT], MarkedLine(None, "…"), *run[-CONTEXT:]]
