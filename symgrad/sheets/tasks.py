"""What an exercise can ask for. Each task turns its keys into a question and a solution."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from symgrad import asking
from symgrad.expr import Given, Prose
from symgrad.problem import Problem
from symgrad.render.page import Display, Lines, Page, Paragraph, Verbatim
from symgrad.results.derivation import Derivation
from symgrad.results.reading import reading
from symgrad.sheets.entries import (
    FLAG,
    ITEMS,
    NUMBER,
    TEXT,
    TEXTS,
    VALUE,
    VALUES,
    WHOLE,
    Entry,
    Kind,
)
from symgrad.sheets.exhibits import problem_exhibits, solution_exhibits

_DERIVING = {
    "method": TEXT,
    "by": Kind("a name or a whole number", lambda value: TEXT.fits(value) or WHOLE.fits(value)),
    "direction": VALUE,
    "unit": FLAG,
    "steps": WHOLE,
    "detail": TEXT,
    "layout": TEXT,
}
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


@dataclass(frozen=True)
class Posed:
    question: Prose = Prose()  # what is asked, if the sheet does not say
    statement: Page = field(default_factory=list)
    solution: Page = field(default_factory=list)
    given: Given = Given(())  # the names that the prose may use
    checked: bool = False  # whether the solution is a derivation that passed the numeric check


def problem_of(entry: Entry) -> Problem:
    with entry.blaming("cost", "wrt", "let"):
        return Problem(
            entry.need("cost", TEXT), entry.get("wrt", TEXTS), entry.get("let", TEXTS, ())
        )


def _values(entry: Entry, key: str, read: Callable[[str], Any]) -> dict[str, Any]:
    """Text among the values is read as a formula."""

    def value(item: Any) -> Any:
        if isinstance(item, list):
            return [value(each) for each in item]
        return read(item) if isinstance(item, str) else item

    with entry.blaming(key):
        return {name: value(item) for name, item in entry.get(key, VALUES, {}).items()}


def _derivation(entry: Entry, problem: Problem) -> Derivation:
    options, at = entry.chosen(_DERIVING), _values(entry, "at", asking.exact_value)
    with entry.blaming("find", "at", *options):
        return asking.derivation(
            problem, entry.get("find", TEXT, "gradient"), at=at or None, **options
        )


def _derive(entry: Entry) -> Posed:
    problem = problem_of(entry)
    derivation = _derivation(entry, problem)
    working = derivation.working
    statement = reading(working.given, working.values)
    solution = derivation.page()[len(statement) : -1]  # the sheet says once that it was checked
    if entry.get("show", ITEMS):
        solution += problem_exhibits(entry, problem, _values(entry, "at", asking.float_value))
    return Posed(_question(entry, derivation), statement, solution, working.given, checked=True)


_QUESTIONS = {
    "normal-equations": "Find the normal equations, and solve them.",
    "stationary": "Find the stationary points.",
    "update": "Find the update rule.",
    "taylor": "Expand it to second order.",
    "convexity": "Is it convex?",
}


def _question(entry: Entry, derivation: Derivation) -> Prose:
    asked = Prose.listing([result.left for result in derivation.working.results])
    find = entry.get("find", TEXT)
    return Prose(_QUESTIONS[find]) if find in _QUESTIONS else Prose("Find {}.", asked)


def _plot(entry: Entry) -> Posed:
    problem = problem_of(entry)
    entry.need("show", ITEMS)
    pictures = problem_exhibits(entry, problem, _values(entry, "at", asking.float_value))
    return Posed(Prose("Sketch it."), reading(problem.given), pictures, problem.given)


def _mistake(entry: Entry) -> Posed:
    from symgrad.results.report import explanation
    from symgrad.sheets.mistakes import with_slip

    working = _derivation(entry, problem_of(entry)).working
    with entry.blaming("task"):
        steps, at, finding = with_slip(working, entry.get("seed", WHOLE, 0))
    numbered = [
        replace(step, reason=Prose("({})", str(number))) for number, step in enumerate(steps, 1)
    ]
    solution: Page = [
        Paragraph(Prose("Line ({}): {}. It should read", str(at + 1), explanation(finding))),
        Display(working.steps[at].formula.right),
    ]
    if finding.counterexample:
        solution.append(Paragraph(Prose("Counterexample: {}.", finding.counterexample)))
    question = Prose("One step below is wrong. Find it, and put it right.")
    statement = [*reading(working.given, working.values), Lines(numbered)]
    return Posed(question, statement, solution, working.given)


def _mark(entry: Entry) -> Posed:
    from symgrad.checking import check
    from symgrad.proofread.sources.documents import file_text

    path = entry.file(entry.need("file", TEXT))
    with entry.blaming("file", "let", "cost"):
        report = check(path, entry.get("let", TEXTS, ()), entry.get("cost", TEXT))
        lines = file_text(path).splitlines()
    source = "\n".join(f"{number:>3}  {line}".rstrip() for number, line in enumerate(lines, 1))
    return Posed(Prose("Mark {}.", path.name), [Verbatim(source)], report.page())


def _fit(entry: Entry) -> Posed:
    from symgrad.model import fit

    model, data, options = (
        entry.need("model", TEXT),
        entry.need("data", _DATA),
        entry.chosen(_FITTING),
    )
    source = entry.file(data) if isinstance(data, str) else data
    with entry.blaming("model", "data", *options):
        solution = fit(model, source, **options)
    question = Prose("Fit {} to {}.", model, data if isinstance(data, str) else "the data")
    return Posed(question, [], solution_exhibits(entry, solution))


def _solve(entry: Entry) -> Posed:
    def read(text: str) -> Any:
        value = asking.value_or_file(text)
        return entry.file(text) if hasattr(value, "suffix") else value

    problem, values, options = (
        problem_of(entry),
        _values(entry, "with", read),
        entry.chosen(_SOLVING),
    )
    with entry.blaming("with", *options):
        solution = problem.solve(values, **options)
    statement = reading(problem.given)
    shown = [block for block in solution_exhibits(entry, solution) if block not in statement]
    return Posed(Prose("Minimise it."), statement, shown, problem.given)


def _discuss(entry: Entry) -> Posed:
    return Posed(given=problem_of(entry).given) if entry.get("cost", TEXT) else Posed()


class Task(NamedTuple):
    pose: Callable[[Entry], Posed]
    keys: tuple[str, ...]


_PROBLEM = ("cost", "wrt", "let")
TASKS = {
    "derive": Task(_derive, (*_PROBLEM, "find", "at", *_DERIVING, "show")),
    "plot": Task(_plot, (*_PROBLEM, "at", "show")),
    "mistake": Task(_mistake, (*_PROBLEM, "find", "at", *_DERIVING, "seed")),
    "mark": Task(_mark, ("file", "cost", "let")),
    "fit": Task(_fit, ("model", "data", *_FITTING, "show", "digits")),
    "solve": Task(_solve, (*_PROBLEM, "with", *_SOLVING, "show", "digits")),
    "discuss": Task(_discuss, _PROBLEM),
}
_TELLING_KEYS = {"model": "fit", "file": "mark", "with": "solve", "cost": "derive"}


def task_of(entry: Entry) -> Task:
    """The task that is named, or else the one that the keys suggest, the entry's own first."""
    keys = [*_TELLING_KEYS.keys() & entry.table] or [*(entry.parent.table if entry.parent else ())]
    suggested = next((task for key, task in _TELLING_KEYS.items() if key in keys), "discuss")
    name = entry.get("task", TEXT, suggested)
    if name not in TASKS:
        raise entry.error("task", f"Choose from {', '.join(TASKS)}, not {name[:60]!r}.")
    return TASKS[name]
