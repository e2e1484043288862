"""Headings, problems and the labels of items, as TeX and plain text write them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from symgrad.checking.scan.passages import group_end

_LEVELS = "chapter section subsection subsubsection paragraph subparagraph".split()
_TASKS = (
    "Problem|Exercise|Question|Task|Example|Aufgabe|Exercice|Ejercicio|Problema|Задача|Задание"
    "|Упражнение|Пример"
)
_ENVIRONMENTS = (
    r"(?i:(?:homework|hw)?(?:problem|prob|exercise|question|example|task)|solution|soln?|answer"
    r"|proof|theorem|lemma|proposition)"
)
_STYLE = r"(?:\\(?:noindent|textbf|textit|emph|underline|bf|[Ll]arge)\b|[ \t{])*+"
_MARK = re.compile(
    rf"\\(?P<section>{'|'.join(_LEVELS)}|frametitle)\*?(?:\[[^\]\n]*\])?\s*(?=\{{)"
    rf"|\\begin\{{(?P<environment>{_ENVIRONMENTS})\*?\}}"
    r"(?:[\[{](?P<name>[\w .()-]{1,60})[\]}])?"
    r"|\\(?P<command>question|problem|exercise)\b"
    r"|\\(?P<edge>begin|end)\{(?P<list>enumerate|itemize|description|parts|subparts)\}"
    r"(?:\[[^\]\n]*\])?"
    r"|\\(?P<item>item|(?:sub)?part(?!\*?\{))(?![A-Za-z])(?:\s*\[(?P<tag>[^\]\n]{0,60})\])?"
    r"|^[ \t]*+(?:(?P<hashes>#{1,6})(?!\d)(?P<title>.*)"
    rf"|{_STYLE}(?P<task>(?:(?:{_TASKS})[ ~]*#?|Q)\d+(?:\.\d+)*+(?: ?\(?[a-z]\)|[a-z])?)"
    r"(?:[.:)]\}?|\}|(?=[ \t]*(?:$|[(—–]|- )))"
    rf"|{_STYLE}(?P<label>•|\((?:[a-h]|[ivx]{{1,4}}|\d\d?)\)|(?:[a-h]|\d\d?)\)|\d\d?\.)\}}?"
    r"(?=[ \t]*$|[ \t]+(?![=+*/^<>≤≥·×]|[−-] )))"
    r"|\\.",
    re.MULTILINE,
)


class Landmark(NamedTuple):
    """A heading if it has a level, which is 0 where nothing says; otherwise an item's label."""

    start: int
    stop: int
    text: str | slice  # its own words, or where they stand
    level: int | None = None


def landmarks(text: str) -> Iterator[Landmark]:
    """`text` has its maths masked."""
    counters: list[int | None] = []  # for each open list; None if it has bullets
    position = 0
    while mark := _MARK.search(text, position):
        start, position = mark.span()
        if mark["section"]:
            position = group_end(text, mark.end())
            level = _LEVELS.index(mark["section"]) + 1 if mark["section"] in _LEVELS else 0
            yield Landmark(start, position, slice(mark.end() + 1, position - 1), level)
        elif mark["hashes"]:
            yield Landmark(start, position, slice(*mark.span("title")), len(mark["hashes"]))
        elif word := mark["environment"] or mark["command"]:
            name = re.sub("(?i)^(?:homework|hw)", "", word).capitalize()
            name = {"Prob": "Problem", "Sol": "Solution", "Soln": "Solution"}.get(name, name)
            yield Landmark(start, position, f"{name} {mark['name'] or ''}".strip(), 0)
        elif mark["task"]:
            yield Landmark(start, position, mark["task"].replace("~", " "), 0)
        elif mark["label"] and not _continues(text, start):
            yield Landmark(start, position, mark["label"])
        elif mark["edge"]:
            opened = [None if mark["list"] in ("itemize", "description") else 0]
            counters = counters + opened if mark["edge"] == "begin" else counters[:-1]
            yield Landmark(start, position, "")
        elif mark["item"]:
            if counters and counters[-1] is not None:
                counters[-1] += 1
            tag = slice(*mark.span("tag")) if mark["tag"] else _label(counters)
            yield Landmark(start, position, tag)


def _continues(text: str, start: int) -> bool:
    """Whether the line before ends in a sign, so that "(2)" is the rest of its formula."""
    return text[max(start - 20, 0) : start].rstrip(" \n").endswith(tuple("=+−·×/"))


def _label(counters: list[int | None]) -> str:
    if not counters or counters[-1] is None:
        return "•"
    is_inner = any(counter is not None for counter in counters[:-1])
    return f"({chr(ord('a') + (counters[-1] - 1) % 26)})" if is_inner else f"{counters[-1]}."
