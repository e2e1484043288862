"""Displayed maths, cut into rows and rid of layout and numbering."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from symgrad.checking.scan.passages import Passage, blanked, group_end
from symgrad.notation import lexer

MAX_DISPLAY = 50_000  # characters

_GROUP = r"\{(?:[^{}]|" * 8 + r"\{[^{}]*\}" + r")*+\}" * 8  # braces, up to nine deep
_LENGTH = r"(?P<size>-?(?:\d+\.?\d*|\.\d+))\s*(?P<unit>pt|px|mm|cm|in|em|ex|mu)"
_POINTS = {"pt": 1, "px": 0.75, "mm": 2.8, "cm": 28, "in": 72, "em": 10, "ex": 4.3, "mu": 0.55}
_INVISIBLE = re.compile(
    rf"(?<!\\)%[^\n]*|\\(?:label|tag\*?|vspace\*?|numberthis|[hv]?phantom|noalign)\s*{_GROUP}"
    r"|\\tag\s*\w|\\l?eqno\b[^\n]*|\(\\#eq:[\w-]+\)|\\MoveEqLeft(?:\[[\d.]+\])?"
    r"|\\(?:nonumber|notag|qedhere|displaybreak|allowbreak|ensuremath|xspace|numberthis|hline"
    r"|(?:math)?strut|IEEE(?:no|yes)(?:sub)?number)(?![A-Za-z])"
)
_SPACE = re.compile(
    rf"\\(?:[hm]space\*?\s*(?P<brace>\{{)|[hm]skip|m?kern)\s*{_LENGTH}(?(brace)\s*\}})"
    rf"|\\hspace\*?\s*{_GROUP}|\\hfill\b"
)
_PLACED = re.compile(r"\\(?:lefteqn|shoveleft|shoveright|math[clr]lap|smash)\s*(?=\{)")
_SIGN_COLUMN = re.compile(r"(&\s*(?:[-+]|\\(?:times|cdot|pm)\b)\s*)&")
# An equation's number, typed by hand after a gap or a row of dots.
_NUMBER = re.compile(
    r"(?:\\q?quad|(?:\\[ ;:,]\s*|~\s*|\\space\s*){2}|&|\\[lc]?dots|\.{3}|-{3})\s*"
    r"(?:\\(?:text\w*|mbox)\s*\{\s*)?\((?:\d{1,3}(?:[.-]\d{1,3}){0,2}[a-z]?|\*+|\\star)\)[\s}]*$"
)
_GAP = re.compile(r"(?:\\q?quad|\\[ ;:,]|\\space|\\[lc]?dots|\.{2,}|-{2,}|[~&\s])++$")
_ALIGNED = r"aligned|split|gathered|multlined|(?:align|gather|eqnarray|equation)\*?"
_LEXER = lexer(
    aligned=rf"\\(?:begin|end)\{{(?:{_ALIGNED})\}}(?:\[[tbc]\])?"
    r"|\\begin\{alignedat\}\{\d+\}|\\end\{alignedat\}",
    opens=r"\{|\\left\s*\\\{(?=\s*\\begin)",
    closes=r"\}",
    brace_ends=r"(?<=\})\s*\\right\s*\.",
    breaks=r"\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{2}\s*\])?|\\(?:newline|cr)\b",
    prose=r"\\(?:short)?intertext\s*(?=\{)",
    between=r"[^\\{}]+",
)
# What can stand round a whole system of equations without being part of any.
_WRAPPERS = [
    re.compile(rf"(?:\\(?:displaystyle|small|[lL]arge)\b|[\s&])*+{pattern}[\s.,]*+", re.DOTALL)
    for pattern in (
        r"(?:\\boxed\s*)?\{(\s*\\begin\{.*)\}",
        r"\\displaylines\s*\{(.*)\}",
        r"\\left\s*(?:\\\{|\.)(\s*\\begin\{.*)\\right\s*(?:\.|\\\})",
        rf"\\begin\{{array\}}\s*(?:\[[tbc]\])?{_GROUP}(.*)\\end\{{array\}}",
        r"\\begin\{d?cases\}(.*)\\end\{d?cases\}",
        r"\\begin\{matrix\}(?=[^=]*=)(.*)\\end\{matrix\}",
    )
]
_MAX_WRAPPERS = 6


def without_layout(formula: Passage) -> Passage:
    """A wide space stays as \\quad, since it may part two equations."""
    text = _SPACE.sub(_space, _INVISIBLE.sub(blanked, formula.text))
    text = _SIGN_COLUMN.sub(r"\1", text).replace(r"\Aboxed", r"\boxed")
    for placed in reversed(list(_PLACED.finditer(text))):
        end = group_end(text, placed.end())
        text = f"{text[: placed.start()]} {text[placed.end() + 1 : end - 1]} {text[end:]}"
    return replace(formula, text=text).part(formula.kind)


def _space(found: re.Match[str]) -> str:
    is_wide = not found["size"] or float(found["size"]) * _POINTS[found["unit"]] >= _POINTS["em"]
    return r"\quad" * is_wide + blanked(found)


def rows(display: Passage) -> Iterator[Passage]:
    """Each row, and as prose what stands between rows. Matrices and cases stay whole."""
    if len(display.text) > MAX_DISPLAY:
        yield replace(display, text="…", problem=f"it has more than {MAX_DISPLAY:,} characters")
    else:
        yield from (row for row in _rows(without_layout(display), _MAX_WRAPPERS) if row.text)


def _rows(display: Passage, wrappers: int) -> Iterator[Passage]:
    for row in _split(display):
        if row.kind == "prose":
            yield row
        elif wrappers and (inside := _unwrapped(row)):
            yield from _rows(inside, wrappers - 1)
        else:
            yield _unnumbered(row)


def _split(display: Passage) -> Iterator[Passage]:
    text, start, depth, braces = display.text, 0, 0, 0
    for match in _LEXER.finditer(text):
        kind = match.lastgroup
        if match.start() < start:
            continue
        if kind in ("opens", "begin"):
            depth, braces = depth + 1, braces + match[0].startswith(r"\left")
        elif kind in ("closes", "end"):
            depth = max(depth - 1, 0)
        elif kind == "brace_ends" and braces:
            depth, braces = max(depth - 1, 0), braces - 1
        elif kind == "aligned" and not depth:
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        elif kind in ("breaks", "prose") and not depth:
            yield replace(display, text=text).part("display", start, match.start())
            start = match.end()
            if kind == "prose":
                start = group_end(text, start)
                yield display.part("prose", match.end() + 1, start - 1)
    yield replace(display, text=text).part("display", start)


def _unwrapped(row: Passage) -> Passage | None:
    for wrapper in _WRAPPERS:
        match = wrapper.fullmatch(row.text)
        if match and _is_balanced(match[1]):
            return row.part("display", *match.span(1))
    return None


def _is_balanced(text: str) -> bool:
    """It is not where one array ends and another begins."""
    steps = (1 if edge == "begin" else -1 for edge in re.findall(r"\\(begin|end)\b", text))
    return min(accumulate(steps), default=0) >= 0


def _unnumbered(row: Passage) -> Passage:
    number = _NUMBER.search(row.text, max(len(row.text) - 60, 0))
    if number is None or number[0].count("}") != number[0].count("{"):
        return row
    gap = _GAP.search(row.text, max(number.start() - 200, 0), number.start())
    rest = row.part(row.kind, 0, (gap or number).start())
    # After a sign, and in a product such as n(n − 1)⋯(1), the brackets hold an operand.
    is_product = "dots" in number[0] and gap is None and number[0].endswith(("(1)", "(2)"))
    is_operand = rest.text.endswith((*"-+=*/", r"\cdot", r"\times"))
    return row if is_operand or is_product and rest.text.endswith(")") else rest
