"""The tasks that run a solver on data."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symgrad.asking import exact_value, float_value, is_array_file
from symgrad.expr import Prose
from symgrad.render.page import Grid, Page, Paragraph
from symgrad.results.reading import reading
from symgrad.sheets.entries import FLAG, NUMBER, TEXT, TEXTS, VALUES, WHOLE, Entry, Kind
from symgrad.sheets.exhibits import solution_exhibits
from symgrad.sheets.posing import PROBLEM_KEYS, Posed, Task, problem_of, statement_at, values_of

if TYPE_CHECKING:
    from symgrad.results.fit import Fit

_SOLVING = {
    "method": TEXT,
    "start": VALUES,
    "bounds": VALUES,
    "steps": WHOLE,
    "tolerance": NUMBER,
    "learning_rate": NUMBER,
    "line_search": FLAG,
    "momentum": NUMBER,
    "batch_size": WHOLE,
    "seed": WHOLE,
}
_FITTING = _SOLVING | {
    "loss": TEXT,
    "delta": NUMBER,
    "weights": TEXT,
    "regulariser": TEXT,
    "strength": NUMBER,
    "fixed": VALUES,
    "parameters": TEXTS,
    "sheet": TEXT,
    "decimal": TEXT,
    "drop_bad_rows": FLAG,
}
_DATA = Kind("a file's name, or a table of columns", lambda v: TEXT.fits(v) or VALUES.fits(v))
_PRINTED_ROWS, _PRINTED_COLUMNS = 30, 6
_TABLE_WIDTH = 72  # characters, up to which the rows of a table lie side by side


def _fit(entry: Entry) -> Posed:
    from symgrad.model import fit

    model, data = entry.need("model", TEXT), entry.need("data", _DATA)
    source, options = entry.file(data) if isinstance(data, str) else data, entry.chosen(_FITTING)
    with entry.blaming("model", "data", *options):
        solution = fit(model, source, **options)
    name = source.name if isinstance(source, Path) else "the data"
    question = Prose("Fit {} to {}.", model, name)
    return Posed(question, _table(solution), solution_exhibits(entry, solution))


def _table(solution: Fit) -> Page:
    """The columns that were used, if they fit on a page."""
    inputs = [name.text for name in solution.problem.model.inputs]
    names = list(dict.fromkeys([*inputs, *solution.columns]))
    headers = [solution.columns[name] for name in names]
    columns = [solution.problem.values[name] for name in names]
    if solution.problem.rows > _PRINTED_ROWS or len(headers) > _PRINTED_COLUMNS:
        return []
    cells = [[f"{value:.15g}".replace("-", "−") for value in column] for column in columns]
    lying = [[header, *column] for header, column in zip(headers, cells, strict=True)]
    if sum(max(map(len, each)) + 2 for each in zip(*lying, strict=True)) <= _TABLE_WIDTH:
        return [Grid(lying[0], lying[1:])]
    return [Grid(headers, list(zip(*cells, strict=True)))]


def _solve(entry: Entry) -> Posed:
    def read_by(value: Callable[[str], Any]) -> dict[str, Any]:
        return values_of(entry, "with", lambda t: entry.file(t) if is_array_file(t) else value(t))

    problem, options = problem_of(entry), entry.chosen(_SOLVING)
    values, typed = read_by(float_value), read_by(exact_value)
    files = {name: path for name, path in values.items() if isinstance(path, Path)}
    with entry.blaming("with", *options):
        solution = problem.solve(values, **options)
        given = solution.problem.given
        statement = statement_at(given, {n: v for n, v in typed.items() if n not in files})
    statement += [Paragraph(Prose("{} is in {}.", name, path.name)) for name, path in files.items()]
    shown = [block for block in solution_exhibits(entry, solution) if block not in reading(given)]
    return Posed(Prose("Minimise {}.", given.cost), statement, shown)


TASKS = {
    "fit": Task(_fit, ("model", "data", *_FITTING, "show", "digits")),
    "solve": Task(_solve, (*PROBLEM_KEYS, "with", *_SOLVING, "show", "digits")),
}
