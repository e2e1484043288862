"""The parts of a name's text: "theta_hat_0" is a θ with a hat and the subscript 0."""

import re
from functools import lru_cache
from typing import NamedTuple

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega "
    "varepsilon vartheta varphi varrho ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩεϑφϱℓ", strict=True))
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307"}
MARKS = {"star": "⋆", "prime": "′"}

_LETTER = "|".join(["[A-Za-z]", *GREEK])
_LETTERED = re.compile(
    rf"(?P<differential>d)??(?P<stem>{_LETTER})"
    rf"(?:_(?P<accent>{'|'.join([*ACCENTS, *MARKS])}))?(?:_(?P<subscript>[A-Za-z0-9]+))?"
    r"(?:\^(?P<layer>\([A-Za-z0-9]\d*\)|\[[A-Za-z0-9]\d*\]))?"
)


class Spelling(NamedTuple):
    stem: str  # a Latin letter, a key of GREEK, or a word, which may be any text at all
    accent: str = ""
    subscript: str = ""
    layer: str = ""  # "(1)" in W⁽¹⁾
    differential: bool = False  # dX
    latex: str = ""  # the stem as the user set it, such as \mathcal{L}

    @property
    def is_word(self) -> bool:
        return not (self.stem in GREEK or (len(self.stem) == 1 and _LETTERED.match(self.stem)))


@lru_cache(maxsize=4096)
def spell(text: str, latex: str = "") -> Spelling:
    found = _LETTERED.fullmatch(text)
    if not found:
        return Spelling(text)
    differential, stem, accent, subscript, layer = found.groups("")
    return Spelling(stem, accent, subscript, layer, bool(differential), latex)
