"""A left side that only titles a cost, as in log p(y | X, w) = … or σₚ² = …."""

import re
from itertools import accumulate

from symgrad.errors import NotationError
from symgrad.notation.parsing.cursor import nesting
from symgrad.notation.parsing.tokens import tokenize

_SCRIPT = r"(?: _ (?:\{ [^{}]* \}|\S+))?"
_NAME = rf"(?P<name>(?:\{{ )?[A-Za-z]+(?: \}})?{_SCRIPT})"
_BRACKET = r" (?:\{ )?\( .* \)(?: \})?"
# Each is matched against tokens with a space between them.
_TITLES = [
    re.compile(pattern)
    for pattern in (
        rf"(?:- )?(?:2 )?(?:log|ln) (?:\( )?{_NAME}{_BRACKET}(?: \))?",
        r"(?:- )?(?:2 )?(?:log|ln) (?:\( )?(?P<name>L|P|p)(?: \))?",
        rf"{_NAME}(?= .*[|,;])(?= .*(?:[|^=]|\( .*\()){_BRACKET}",  # ℓ(μ, σ²), but not f(x, y)
        rf"(?P<name>(?:sigma|chi){_SCRIPT}) \^ (?:2|\{{ 2 \}})",
        rf"(?P<name>sigma|chi) \^ (?:2|\{{ 2 \}}){_SCRIPT}",
    )
]
_MAX_TOKENS = 80


def without_title(source: str) -> str:
    """The text with blanks for the title of its first formula, if nothing else refers to that."""
    try:
        tokens = [token for token in tokenize(source) if token.text not in ("\n", "&")]
    except NotationError:
        return source  # reported when the text is parsed
    while tokens[0].kind == "begin" or tokens[0].text == "{":
        del tokens[0]
    depths = accumulate(map(nesting, tokens[:_MAX_TOKENS]))
    signs = (n for n, depth in enumerate(depths) if not depth and tokens[n].text in ("=", ":="))
    end = next(signs, 0)
    left, right = (" ".join(token.text for token in side) for side in (tokens[:end], tokens[end:]))
    for found in filter(None, (title.fullmatch(left) for title in _TITLES)):
        mention = f" {found['name']} (" if "(" in left else f" {found['name']} "
        if mention not in right:
            first = tokens[0].at
            if opener := re.search(r"\\\w+\s*\{?\s*$", source[:first]):  # of \mathcal{L}
                first = opener.start() if opener[0].endswith("{") else first
            last = tokens[end].at + len(tokens[end].text)
            return source[:first] + " " * (last - first) + source[last:]
    return source
