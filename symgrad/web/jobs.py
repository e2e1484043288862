"""What the page asks for. Every field is text that is parsed, and none is ever a path."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from symgrad import requests
from symgrad.errors import DataError, Option, SymgradError, Unsupported, on_command_line
from symgrad.notation import Style
from symgrad.output import Grid, Page, Picture, Printable, html, reading
from symgrad.problem import Problem

Reply = dict[str, Any]

_LABELS = {
    "wrt": "Variables",
    "let": "Assume",
    "at": "Put in numbers",
    "method": "Method",
    "detail": "Detail",
    "loss": "Loss",
    "start": "Start",
}


class Upload(NamedTuple):
    name: str
    content: bytes


class Form:
    """The fields of a request. `blamed` is the one beside which an error belongs."""

    def __init__(self, fields: dict[str, str], file: Upload | None) -> None:
        self._fields, self.file, self.blamed = fields, file, ""

    def text(self, name: str) -> str:
        return self._fields.get(name, "").replace("\r\n", "\n")

    def choice(self, name: str) -> str | None:
        return self.text(name).strip() or None

    def values(self, name: str, read: Callable[[str], Any]) -> dict[str, Any] | None:
        """From "x = [1, 2]; λ = 0.1". Each name starts a new value."""
        texts = re.split(r"[;,\n](?=[^;,=\n]*=)", self.text(name))
        with self.blaming(name):
            return requests.assignments(filter(str.strip, texts), read) or None

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        before, self.blamed = self.blamed, name
        yield
        self.blamed = before


def answer(job: str, fields: dict[str, str], file: Upload | None) -> Reply:
    form = Form(fields, file)
    try:
        return JOBS[job](form)
    except SymgradError as error:
        return {"error": error.worded(_on_page), "code": error.code, "field": form.blamed}


def _on_page(option: Option) -> str:
    if option.name not in _LABELS:
        return f"{on_command_line(option)} on the command line"
    return f"“{_LABELS[option.name]}”" + ("" if option.value is None else f" = {option.value}")


def _fragment(page: Page) -> str:
    return html(page, Style(), document=False)


def _copies(result: Printable) -> dict[str, str]:
    copies = {"LaTeX": result.latex(), "Markdown": result.markdown()}
    with suppress(Unsupported):
        copies["NumPy"] = result.python()
    return copies


def _problem(form: Form) -> Problem:
    variables = re.findall(r"[^,\s]+", form.text("wrt")) or None
    with form.blaming("cost"):
        return Problem(form.text("cost"), variables, filter(str.strip, [form.text("let")]))


def _read(form: Form) -> Reply:
    return {"html": _fragment(reading(_problem(form).given))}


def _derive(form: Form) -> Reply:
    problem, at = _problem(form), form.values("at", requests.exact_value)
    options = {name: form.choice(name) for name in ("method", "detail")}
    find = form.choice("formula") or form.choice("find") or "gradient"
    derivation = requests.derivation(problem, find, at=at, **options)
    return {"html": _fragment(derivation.titled_page()), "copies": _copies(derivation)}


def _check(form: Form) -> Reply:
    from symgrad.checks import check
    from symgrad.output import explanation

    source = form.text("derivation")
    report = check(source, [*filter(str.strip, [form.text("let")])])
    lines: list[Reply] = [{"text": text, "marks": []} for text in source.rstrip().split("\n")]
    for finding in report.findings:
        mark = {"status": finding.status, "message": str(explanation(finding))}
        lines[min(max(finding.line, 1), len(lines)) - 1]["marks"].append(mark)
    return {"html": _fragment(report.page()), "lines": lines, "verdict": report.verdict}


def _fit(form: Form) -> Reply:
    from symgrad.fits import fit

    name, content = form.file or Upload("the table", form.text("table").encode())
    if not content.strip():
        form.blamed = "table"
        raise DataError("Paste a table with a header row here, or drop in a file.")
    table = io.BytesIO(content)
    table.name = name
    start = form.values("start", requests.float_value)
    try:
        solution = fit(
            form.text("model"), table, start=start, loss=form.choice("loss") or "squared"
        )
    except SymgradError as error:
        form.blamed = "table" if isinstance(error, DataError) else "model"
        raise
    _, *page = solution.titled_page()
    # The estimates and the plot come first, to be seen without scrolling.
    kinds = [[block for block in page if isinstance(block, kind)] for kind in (Grid, Picture)]
    leading = [blocks[0] for blocks in kinds if blocks]
    page = [*leading, *(block for block in page if block not in leading)]
    return {"html": _fragment(page), "copies": _copies(solution)}


JOBS: dict[str, Callable[[Form], Reply]] = {
    "read": _read,
    "derive": _derive,
    "check": _check,
    "fit": _fit,
}
