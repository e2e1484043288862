"""A sheet's prose. Words stay words, and maths stands between dollars."""

import re

from symgrad.errors import SymgradError
from symgrad.expr import Node, Prose
from symgrad.output import Display, Page, Paragraph
from symgrad.sheets.maths import Written

_MATHS = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.)+)\$", re.DOTALL)
_DISPLAYED = re.compile(r"(?<!\\)\$\$((?:[^$\\]|\\.)+)\$\$", re.DOTALL)
_EATEN_COMMAND = re.compile(r"[\t\f\b\r][a-z]|^abla", re.MULTILINE)  # \theta, \frac, \nabla


def paragraphs(text: str) -> Page:
    """Blank lines part paragraphs, and $$…$$ stands on a line of its own."""
    page: Page = []
    for at, piece in enumerate(_DISPLAYED.split(text)):
        if at % 2:
            page.append(Display(_formula(piece)))
        else:
            texts = filter(str.strip, re.split(r"\n\s*\n", piece))
            page += [Paragraph(sentence(each)) for each in texts]
    return page


def sentence(text: str) -> Prose:
    pieces = _MATHS.split(text.strip())
    parts = [_formula(piece) if at % 2 else _words(piece) for at, piece in enumerate(pieces)]
    return Prose("{}" * len(parts), *parts)


def _words(text: str) -> str:
    if re.search(r"(?<!\\)\$", text):
        raise SymgradError(r"A $ opens maths that is never closed. Write \$ for a dollar sign.")
    return re.sub(r"\s+", " ", text).replace(r"\$", "$")


def _formula(text: str) -> Node:
    if _EATEN_COMMAND.search(text):
        raise SymgradError(
            f"TOML has taken a backslash out of {text[:60]!r}. Put the text in 'single quotes'."
        )
    return Written(" ".join(text.split()))
