"""The problem that a document states, as the text that `Problem` reads."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from symgrad.checking.scan import Passage, read_file
from symgrad.checking.segment import prose
from symgrad.errors import SymgradError

_STATES = re.compile(r"[=<>∈≻⪰≥≤]|\\(?:in|succ|succeq|geq?|leq?)\b")
_ASKS = re.compile(r"(?i)\b(?:show|prove|verify|check|whether|why|deduce|conclude)\b|\?")
_SIZES = re.compile(r"\w\s*(?:\\times|×|x|-by-)\s*\w")
_NAME = re.compile(r"(?:\\[a-z]+\s*\{\\?\w+\}|\\?[^\W_]+)(?:_\{?\\?\w+\}?)?")


def statements_in(path: Path) -> str:
    statements, passages = "", read_file(path)
    for passage in passages:
        text = " ".join(passage.text.split())
        if passage.problem:
            raise SymgradError(f"{path.name}:{passage.line}: {passage.problem}.")
        if passage.kind == "display" or (passage.kind == "inline" and _STATES.search(text)):
            goes_on = statements.endswith(("subject to", "maximise")) or text.startswith(
                ("&", "+", "-")
            )
            statements += (" " if goes_on else "\n") + text
        elif re.search(r"\b(subject to|s\.t\.)", text):
            statements += " subject to"
        elif re.search(r"\b[Mm]aximi[sz]e\W*$", text):
            statements += "\nmaximise"
    return statements and "\n".join([*_declared_in_words(passages), statements])


def _declared_in_words(passages: Sequence[Passage]) -> Iterator[str]:
    """Statements such as "Q is symmetric". A denial, a case or a question declares nothing."""
    for sentence in prose.sentences([p for p in passages if p.kind in ("prose", "inline")]):
        texts = [formula.text for formula in sentence.formulas]
        is_size = [bool(_SIZES.fullmatch(text)) for text in texts]
        if prose.is_case(sentence.words) or _ASKS.search(sentence.words):
            continue
        for quality in prose.qualities(sentence, is_size):
            names = [_STATES.split(texts[number])[0].strip() for number in quality.subjects]
            if not quality.denied:
                yield from (f"{n} is {quality.words}" for n in names if _NAME.fullmatch(n))
