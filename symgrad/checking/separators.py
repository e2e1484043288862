"""Finding the signs and separators of written maths that stand outside all brackets."""

import re
from collections.abc import Iterator

from symgrad.notation import RELATIONS, SIGNS


def _any_of(*signs: str) -> str:
    spellings = sorted((s for s in SIGNS if SIGNS[s] in signs), key=len, reverse=True)
    return "|".join(
        re.escape(s) + "(?![A-Za-z])"
        if s[0] == "\\"
        else rf"(?<=\s){s}(?=\s)"
        if s.isalpha()
        else re.escape(s)
        for s in spellings
    )


_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
TEXT = re.compile(rf"\\(?:text(?:rm|it|bf|sf|normal)?|mbox|emph)\s*({_BRACED})")
CONDITION = r"where|with|if|when|for|since|because|as|assuming|provided|s\.t\.|subject to|such that"
# A remark that has been blanked leaves ¶, or § if it ends in a word such as "where".
_MARK = re.compile(
    rf"""(?P<decorated>\\(?:overset|stackrel|underset)\s*(?P<above>{_BRACED}|\\?\w+|!)\s*
        (?:\{{\s*(?:=|\\Rightarrow|\\implies)\s*\}}|=)|\\doteq|\\dot\{{=\}})
    |(?P<opens>\\begin\s*\{{[^{{}}]*\}}|\\left(?![a-z])\s*(?:\\[A-Za-z]+|\\.|.)|\\langle|\\lbrace
        |\\[bB]igg?l?<|\\\{{|[(\[{{⟨])
    |(?P<closes>\\end\s*\{{[^{{}}]*\}}|\\right(?![a-z])\s*(?:\\[A-Za-z]+|\\.|.)|\\rangle|\\rbrace
        |\\[bB]igg?r?>|\\\}}|[)\]}}⟩])
    |(?P<skipped>(?<=\s)at\s+[^\s=]+\s*=|\^\s*(?:\\perp|⊥)
        |(?<![\w)|}}]\s)<(?=[^\s=<>-][^<>=]*,)[^<>=]*>|->|<-(?=\S))
    |(?P<implies>{_any_of("⇒", "⇔")}|\\(?:long)?rightarrow(?![a-z])|==>)
    |(?P<sign>{_any_of(*RELATIONS)})
    |(?P<condition>(?<![\w\\])(?:{CONDITION.replace(" ", "[ ]")})(?=\s)|\\forall|∀|§)
    |(?P<separator>[,;，]|\\q?quad|\\\\|(?<=\s)and(?=\s)|¶
        |&\s*&|&(?!\s*(?:[=<>:+-]|\\(?:leq?|geq?|approx|succ))))
    |(?P<command>\\[A-Za-z]+|\\.)""",
    re.VERBOSE,
)


def sign_of(mark: re.Match[str]) -> str:
    if mark.lastgroup == "sign":
        return SIGNS[mark[0]]
    above = mark["above"] or "def"
    return (
        ":="
        if re.search("def|triangle|Delta", above)
        else "=!"
        if re.search("!|set", above)
        else "="
    )


def scan(text: str) -> Iterator[tuple[re.Match[str], int]]:
    depth = 0
    for mark in _MARK.finditer(text):
        depth -= mark.lastgroup == "closes"
        yield mark, depth
        depth += mark.lastgroup == "opens"


def depths(text: str) -> Iterator[tuple[int, int]]:
    return ((mark.start(), depth) for mark, depth in scan(text))


def depth_at_end(text: str) -> int:
    return sum((m.lastgroup == "opens") - (m.lastgroup == "closes") for m in _MARK.finditer(text))


def outer_marks(text: str) -> list[re.Match[str]]:
    """The signs and separators that are outside all brackets."""
    kinds = ("sign", "decorated", "implies", "condition", "separator")
    return [mark for mark, depth in scan(text) if depth <= 0 and mark.lastgroup in kinds]


def has_sign(text: str) -> bool:
    return any(mark.lastgroup in ("sign", "decorated") for mark in outer_marks(text))


def starts_with_sign(text: str) -> bool:
    return any(
        mark.start() == 0 and mark.lastgroup in ("sign", "decorated") for mark in outer_marks(text)
    )
