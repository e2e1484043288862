"""Prose for typesetting: text stays text, and Unicode maths in it, as in ‖v‖² = vᵀv, is set."""

import re
from itertools import groupby

from symgrad.expr import FUNCTIONS
from symgrad.notation import LATEX_OF, SCRIPTS, Latex, Style


class Maths(str):
    """LaTeX source, as opposed to text."""


SYMBOLS = LATEX_OF | {"′": "{}'", "″": "{}''", "ᵀ": r"{}^\top"}
_OPERATORS = set("= + − < > ≤ ≥ ≠ ≈ ∈ ⊥ ≻ ⪰ ≺ ⪯ ⊙ ⊘ × → ⇒ := ⊂ ⊆".split())
_FUNCTIONS = {*FUNCTIONS, *"tr det diag ker im span sum softmax logsumexp lim".split()}
_SIGNS = {sign for sign in (*SYMBOLS, *SCRIPTS) if not sign.isascii()} - {"…"}
_ALLOWED = re.compile(f"[A-Za-z0-9()\\[\\]{{}}|/+=<>:,.!_^{re.escape(''.join(_SIGNS))}]+")
_PART = re.compile(
    f"(?P<scripts>[{''.join(SCRIPTS)}]+)|(?P<mark>[_^])(?:[{{(](?P<group>[^{{}}()_^]*)[}})]|"
    r"(?P<one>[A-Za-z0-9Α-ω⊥]))|(?P<word>[a-z]{2,})|(?P<sum>Σ(?=[ᵢⱼₖ]))|."
)


def spans(text: str, style: Style) -> list[str | Maths]:
    """The text, cut into plain runs and runs of maths."""
    words = text.split(" ")
    cores = [_core(word) for word in words]
    possible = [_may_be_maths(core) for core in cores]
    chosen = [
        possible[at]
        and (_is_maths(core) or not _OPERATORS.isdisjoint(words[max(at - 1, 0) : at + 2]))
        for at, core in enumerate(cores)
    ]
    pieces: list[tuple[bool, str]] = []
    for at, (word, core) in enumerate(zip(words, cores, strict=True)):
        if at:
            pieces.append((chosen[at] and pieces[-1][0], " "))
        pieces += [(chosen[at], core)] + [(False, word[len(core) :])] * (word != core)
    runs = [
        (kind, "".join(text for _, text in run)) for kind, run in groupby(pieces, lambda p: p[0])
    ]
    return [Maths(_source(run, Latex(style))) if maths else run for maths, run in runs if run]


def _core(word: str) -> str:
    return word.rstrip(",.;:")


def _may_be_maths(word: str) -> bool:
    if re.search(r"\de−?\d", word):  # 1.8e−13 is no difference
        return False
    english = [run for run in re.findall("[A-Z]?[a-z]{2,}", word) if run not in _FUNCTIONS]
    product = not word.isalpha() and all(len(run) == 2 and run.islower() for run in english)
    return bool(_ALLOWED.fullmatch(word)) and (not english or (product and _is_maths(word)))


def _is_maths(word: str) -> bool:
    return not _SIGNS.isdisjoint(word) or (len(word) == 1 and word.isalpha() and word not in "aAI")


def _source(text: str, marks: Latex) -> str:
    source = ""
    used = "_^"  # the scripts that the last symbol cannot take, because it has them already
    for found in _PART.finditer(text):
        scripts = _scripts(found)
        if not scripts:
            source += _plain(found, marks)
            used = "^" if source.endswith("'") else ""
        for mark, body in scripts:
            if mark in used:
                source, used = source + "{}", ""
            source += f"{mark}{{{' '.join(_symbol(sign, marks) for sign in body)}}}"
            used += mark
    return source.strip()


def _scripts(found: re.Match[str]) -> list[tuple[str, str]]:
    if found["mark"]:
        return [(found["mark"], found["group"] or found["one"] or "")]
    runs = groupby([SCRIPTS[small] for small in found["scripts"] or ""], lambda script: script[0])
    return [(mark, "".join(plain for _, plain in run)) for mark, run in runs]


def _plain(found: re.Match[str], marks: Latex) -> str:
    if found["word"]:
        return marks.function(found[0]) + " " if found[0] in _FUNCTIONS else found[0]
    command = r"\sum" if found["sum"] else _symbol(found[0], marks)
    return command + " " * command.startswith("\\")


def _symbol(sign: str, marks: Latex) -> str:
    if sign == "ᵀ":
        return marks.transpose
    if sign in SCRIPTS:
        return _symbol(SCRIPTS[sign][1], marks)
    return {"_": r"\_", "^": r"\wedge"}.get(sign) or SYMBOLS.get(sign, sign)
