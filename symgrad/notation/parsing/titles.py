"""A left side that only titles a cost, as in log p(y | X, w) = … or σₚ² = …."""

import re
from itertools import accumulate, pairwise, takewhile

from symgrad.errors import NotationError
from symgrad.notation.parsing.cursor import nesting
from symgrad.notation.parsing.tokens import Token, tokenize

_SCRIPT = r"(?: _ (?:\{ [^{}]* \}|\S+))?"
_NAME = rf"(?P<name>(?:\{{ )?[A-Za-z]+(?: \}})?{_SCRIPT})"
_BRACKET = r" (?:\{ )?\( .* \)(?: \})?"
# Each is matched against tokens with a space between them.
_TITLES = [
    re.compile(pattern)
    for pattern in (
        rf"(?:- )?(?:2 )?(?:log|ln) (?:\( )?{_NAME}{_BRACKET}(?: \))?",
        r"(?:- )?(?:2 )?(?:log|ln) (?:\( )?(?P<name>L|P|p)(?: \))?",
        rf"- (?P<name>ell|l|L){_BRACKET}",
        rf"{_NAME}(?= .*[|,;])(?= .*(?:[|^=]|\( .*\()){_BRACKET}",  # ℓ(μ, σ²), but not f(x, y)
        rf"(?![xyz] ){_NAME} \^ (?:2|\{{ 2 \}}){_SCRIPT}(?:{_BRACKET})?",
    )
]
_MAX_TOKENS = 80


def without_title(source: str) -> str:
    """The text with blanks for the titles of its first formula, if nothing refers to them."""
    try:
        tokens = [token for token in tokenize(source) if token.text not in ("\n", "&")]
    except NotationError:
        return source  # reported when the text is parsed
    while tokens[0].kind == "begin" or tokens[0].text == "{":
        del tokens[0]
    depths = accumulate(map(nesting, tokens[:_MAX_TOKENS]))
    outermost = (n for n, depth in enumerate(depths) if not depth)
    first_formula = takewhile(lambda n: tokens[n].text not in (";", ",", "subject to"), outermost)
    signs = [n for n in first_formula if tokens[n].text in ("=", ":=")]
    for start, end in pairwise([-1, *signs]):
        if _is_title(tokens[start + 1 : end], tokens[end:]):
            first, last = tokens[start + 1].at, tokens[end].at + len(tokens[end].text)
            font = re.search(r"\\\w+\s*\{\s*$", source[:first])  # of \mathcal{L}
            first = font.start() if font else first
            source = source[:first] + " " * (last - first) + source[last:]
    return source


def _is_title(side: list[Token], rest: list[Token]) -> bool:
    left, right = (" ".join(token.text for token in part) for part in (side, rest))
    for found in filter(None, (title.fullmatch(left) for title in _TITLES)):
        return (f" {found['name']} (" if "(" in left else f" {found['name']} ") not in f"{right} "
    return False
