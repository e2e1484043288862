"""Checking a hand derivation, from the file as it was written."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from symgrad import proofread
from symgrad.errors import SymgradError
from symgrad.proofread.sources import SUFFIXES, Passage, read_file, read_text
from symgrad.results.report import Report

Source = str | PathLike[str]


def check(source: Source, let: str | Iterable[str] = (), problem: Source | None = None) -> Report:
    """Check every relation in a derivation. A Path is a file, and a str is the text itself.

    `let` adds declarations such as "A = A^T". `problem` is the statement that the derivation
    answers: what it declares and defines is taken as read.
    """
    statement = None if problem is None else passages_of(problem)
    return Report(proofread.check_document(passages_of(source), declarations(let), statement))


def declarations(let: str | Iterable[str]) -> tuple[str, ...]:
    return (let,) if isinstance(let, str) else tuple(let)


def passages_of(source: Source) -> list[Passage]:
    if isinstance(source, PathLike):
        return read_file(Path(source))
    if not isinstance(source, str):
        raise SymgradError(f"Give a Path or the text itself, not a {type(source).__name__}.")
    if source.lower().endswith(tuple(SUFFIXES)) and not set(source) & set("=\n"):
        raise SymgradError(f"A str is the text to check. For the file, pass Path({source!r}).")
    return read_text(source)
