"""Plain text, where nothing marks the formulas but that they are not words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from symgrad.checking.scan.passages import Passage
from symgrad.expr import FUNCTIONS
from symgrad.notation import GREEK

_MATHS_WORDS = {
    *GREEK,
    *(word for f in FUNCTIONS.values() for word in (f.name, *f.spellings) if word != "logistic"),
    *"grad nabla partial sum prod det trace diag ker span perp softmax logsumexp lim int".split(),
}
_SHORT_WORDS = set("is be to of we so if it as by on an or at in no do up us my".split())
_WORD = re.compile(r"[(✓]?([A-Za-z][a-z'’-]+)\)?[.,:;!?]?|✓")
_NUMBERING = re.compile(r"\(?\d+\)|[a-h]\)|\d+\.")
_OPERATORS = tuple("=+-−*/^<>≤≥")
_SET = re.compile(r"R\b|R\^|[ℝ{\[(]|ker|im\(|span")
_REMARK = re.compile(r"(?<=[^\s=+−*/-])(?: {3,}|\t+| +(?=#))(?=[^\s=+−*/<>≤≥-])(?!with |where )")
_REMARK_BELOW = re.compile(r" {24,}[^\s=+−*/<>≤≥≈⇒·⊙-](?!.*   )")  # alone in the remarks' column
_CASES = re.compile(r"\{[^{}]* if [^{}]*\}")


def passages(source: Passage) -> Iterator[Passage]:
    """A line that starts with a formula is a display row. Neighbouring rows share a block."""
    block, unclosed = 0, 0
    for number, text in enumerate(source.text.split("\n"), source.line):
        line = replace(source, text=text, line=number)
        if re.match(r"\s*#", text):
            yield replace(line, kind="heading", text=text.strip("# \t"))
            block = 0
            continue
        if block and unclosed <= 0 and _REMARK_BELOW.match(text):
            yield replace(line, kind="prose")
            continue
        unclosed = unclosed * bool(block) + sum(map(text.count, "([")) - sum(map(text.count, ")]"))
        pieces = list(_pieces(line))
        if pieces and pieces[0].kind == "inline" and any(s in pieces[0].text for s in _OPERATORS):
            block = block or number
            pieces[0] = replace(pieces[0], kind="display", block=block)
        else:
            block = 0
        yield from pieces


def _pieces(line: Passage) -> Iterator[Passage]:
    """Runs of words and runs of maths. A remark far to the right of a formula is all prose."""
    tokens = list(re.finditer(r"\S+", line.text))
    cases = [range(*found.span()) for found in _CASES.finditer(line.text)]
    is_word = [
        word and not any(token.start() in span for span in cases)
        for token, word in zip(tokens, _words_among([token[0] for token in tokens]), strict=True)
    ]
    first = next((t for t, word in zip(tokens, is_word, strict=True) if not word), None)
    remark = first and _REMARK.search(line.text, first.start())
    end = remark.start() if remark and "=" in line.text[: remark.start()] else len(line.text)
    before = [pair for pair in zip(is_word, tokens, strict=True) if pair[1].start() < end]
    for word, group in groupby(before, key=lambda pair: pair[0]):
        run = [token for _, token in group]
        stop = run[-1].end()
        if not word and line.text[stop - 1] in ".,:;":
            stop -= 1
        yield line.part("prose" if word else "inline", run[0].start(), stop)
        yield from [line.part("prose", stop, stop + 1)] if stop < run[-1].end() else ()
    if end < len(line.text):
        yield line.part("prose", end)


def _words_among(tokens: list[str]) -> list[bool]:
    padded = ["", *tokens, ""]
    is_word = [_is_word(*padded[i : i + 3]) for i in range(len(tokens))]
    for i in range(1, len(tokens) - 1):
        # The article of "be a vector", but not the name of "let a be".
        if tokens[i] == "a" and tokens[i + 1] not in _SHORT_WORDS:
            is_word[i] = (is_word[i - 1] or tokens[i - 1].isupper()) and is_word[i + 1]
    return is_word


def _is_word(before: str, token: str, after: str) -> bool:
    is_numbering = not before and _NUMBERING.fullmatch(token) and not after.startswith(_OPERATORS)
    is_described = before.endswith(",") and re.fullmatch("[A-Z] (?:is|has)", f"{token} {after}")
    if is_numbering or is_described:
        return True
    match = _WORD.fullmatch(token)
    if not match or token.count("(") < token.count(")") and before.endswith(_OPERATORS):
        return False
    word = match[1] or "tick"
    if word in _MATHS_WORDS or word.removeprefix("d") in GREEK:
        return False
    if word == "in":
        return not _SET.match(after)
    if word == "at" and before.endswith(("]", ")", "|")):
        return False
    if len(word) == 2:
        return word.lower() in _SHORT_WORDS and after not in _OPERATORS
    return not (before.endswith(_OPERATORS) or after in _OPERATORS or after == ":=")
