"""Plain text, where nothing marks the formulas but that they are not words."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from symgrad.checking.scan.passages import Kind, Span
from symgrad.expr import FUNCTIONS
from symgrad.notation import GREEK

_MATHS_WORDS = {
    *GREEK,
    *(word for f in FUNCTIONS.values() for word in (f.name, *f.spellings) if word != "logistic"),
    *"grad nabla partial sum prod det trace diag ker span perp softmax logsumexp lim int".split(),
}
_SHORT_WORDS = set("is be to of we so if it as by on an or at in no do up us my".split())
_WORD = re.compile(
    r"[(✓]?([A-Za-z][a-z'’-]+(?:(?<=\w\w-)[A-Z][a-z]+)?)\)?[.,:;!?]?|[✓✔✅∎□]\ufe0f?"
)
BORDER = "¦"  # stands between the cells of a table, and where code was
UNSPACED = r"\u3000-\u9fff\uac00-\ud7af\uff0c\uff1a\uff1b\uff1f"  # words and marks of East Asia
_TOKEN = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_FOREIGN_WORD = re.compile(rf"[{UNSPACED}]|\W*(?:[\u0400-\u06ff]|[A-Za-z]*[À-ÖØ-öø-ÿ])")
_PUNCTUATION = re.compile(r"[.,:;]$|(?<![\s.])\.(?= +[^\s=+−*/^<>≤≥.,\])-])")
_HAS_MATRIX_ROW = re.compile(r"[\[⎡⎢⎣][^\[\]=;]*[\]⎤⎥⎦]")
_MATRIX_ROW = re.compile(  # with a relation, only if gaps set its entries apart
    rf"(?:(?!.*=)|(?=\s*+\[[^\]]*  ))\s*+(?:{_HAS_MATRIX_ROW.pattern}[\sᵀ·×,.=+-]*+)++"
)
_STACKED = "it is part of a matrix that is drawn over several lines"
_OPERATORS = tuple("=+-−*/^<>≤≥")
_SET = re.compile(r"R\b|R\^|[ℝ{\[(]|ker|im\(|span")
_REMARK = re.compile(r"(?<=[^\s=+−*/-])(?: {3,}|\t+| +(?=#))(?=[^\s=+−*/<>≤≥-])(?!with |where )")
_REMARK_BELOW = re.compile(r" {24,}[^\s=+−*/<>≤≥≈⇒·⊙-](?!.*   )")  # alone in the remarks' column
_CASES = re.compile(r"\{[^{}]* if [^{}]*\}")


def spans(text: str) -> Iterator[Span]:
    """A line that starts with a formula is a display row. Neighbouring rows share a block."""
    lines = text.split("\n")
    block, unclosed, stacked = 0, 0, _stacked(lines)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for number, (line, offset) in enumerate(zip(lines, starts, strict=False)):
        if block and unclosed <= 0 and _REMARK_BELOW.match(line) and number not in stacked:
            yield Span("prose", offset, offset + len(line), slice(offset, offset + len(line)))
            continue
        unclosed = unclosed * bool(block) + sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        pieces = list(_pieces(line, number not in stacked)) if line else []
        kind, start, stop = pieces[0] if pieces else ("prose", 0, 0)
        if kind == "inline" and any(sign in line[start:stop] for sign in _OPERATORS):
            block, pieces[0] = block or offset + 1, ("display", start, stop)
        else:
            block = 0
        for kind, start, stop in pieces:
            inner = slice(offset + start, offset + stop)
            problem = _STACKED if number in stacked and kind != "prose" else ""
            yield Span(kind, inner.start, inner.stop, inner, block * (kind == "display"), problem)


def _stacked(lines: list[str]) -> set[int]:
    """The lines that draw a matrix with one pair of brackets for each of its rows."""
    found = set()
    for number, line in enumerate(lines):
        if _MATRIX_ROW.fullmatch(line):
            beside = (n for n in (number - 1, number + 1) if 0 <= n < len(lines))
            others = [n for n in beside if _HAS_MATRIX_ROW.search(lines[n])]
            # A line above that has its own relation is the top row, and then none is below.
            is_top = others[:1] == [number - 1] and "=" in lines[number - 1]
            found.update(others and [number, *(others[:1] if is_top else others)])
    return found


def _pieces(line: str, has_remarks: bool) -> Iterator[tuple[Kind, int, int]]:
    """Runs of words and runs of maths. A remark far to the right of a formula is all prose."""
    tokens = list(_TOKEN.finditer(line))
    cases = [range(*found.span()) for found in _CASES.finditer(line)]
    is_word = [
        word and not any(token.start() in span for span in cases)
        for token, word in zip(tokens, _words_among([token[0] for token in tokens]), strict=True)
    ]
    first = next((t for t, word in zip(tokens, is_word, strict=True) if not word), None)
    remark = has_remarks and first and _REMARK.search(line, first.start())
    end = remark.start() if remark and "=" in line[: remark.start()] else len(line)
    before = [pair for pair in zip(is_word, tokens, strict=True) if pair[1].start() < end]
    for word, group in groupby(before, key=lambda pair: pair[0]):
        run = [token for _, token in group]
        start, whole = run[0].start(), run[-1].end()
        stop = whole if word else _before_aside(line, start, whole, end)
        for mark in () if word else _PUNCTUATION.finditer(line, start, stop):
            yield "inline", start, mark.start()
            yield "prose", mark.start(), mark.end()
            start = mark.end()
        if start < stop:
            yield "prose" if word else "inline", start, stop
        if stop < whole:
            yield "prose", stop, whole
    if end < len(line):
        yield "prose", end, len(line)


def _before_aside(line: str, start: int, stop: int, end: int) -> int:
    """Where a formula ends, without a bracket that belongs to the words round it."""
    text = line[start:stop].rstrip(".,:;")
    surplus = text.count("(") - text.count(")")
    opening = re.search(r"(?<![=+−*/-]) \([^()]*$", text[-200:])
    if surplus > 0 and opening and ")" in line[stop:end]:
        return start + len(text) - len(opening[0])
    is_closing = surplus < 0 and text.endswith(")") and "(" in line[max(start - 200, 0) : start]
    return start + len(text) - 1 if is_closing else stop


def _words_among(tokens: list[str]) -> list[bool]:
    padded = ["", *tokens, ""]
    is_word = [_is_word(*padded[i : i + 3]) for i in range(len(tokens))]
    for i in range(1, len(tokens) - 1):
        # The article of "be a vector", but not the name of "let a be".
        if tokens[i] == "a" and tokens[i + 1] not in _SHORT_WORDS:
            is_word[i] = (is_word[i - 1] or tokens[i - 1].isupper()) and is_word[i + 1]
    return is_word


def _is_word(before: str, token: str, after: str) -> bool:
    is_aligning = after.startswith(_OPERATORS) or before.endswith(_OPERATORS)
    is_border = token == BORDER or token == "&" and not is_aligning
    is_described = before.endswith(",") and re.fullmatch("[A-Z] (?:is|has)", f"{token} {after}")
    if is_border or is_described or _FOREIGN_WORD.match(token):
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
