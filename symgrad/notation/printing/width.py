"""How wide LaTeX source is when set in Computer Modern, in em. It errs on the wide side."""

import re
from collections.abc import Iterator

from symgrad.notation.printing.alphabet import JOINT

TOKEN = re.compile(r"\\(?:begin|end)\{[a-z*]+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)

_SCRIPT = 0.78  # small sizes are cut wider than their height suggests
_GROUPS = {
    0.0: r"\limits \displaystyle \mathit \mathrm \mathsf \hat \bar \tilde \dot",
    0.17: r"\, \operatorname",
    0.3: r". ' ! | \lvert \rvert \left \right",
    0.4: r"( ) [ ] i l t \langle \rangle \ell \iota \mathbf \boldsymbol \mathcal \mathbb",
    0.47: r", ; c e j o r s \epsilon \tau",
    0.51: r"0 1 2 3 4 5 6 7 8 9 / g z p q v k \lVert \rVert \lbrace \rbrace \theta",
    0.75: r"w \cdot \biggl \biggr \boxed \omega",
    0.9: r"m N U V X H K \nabla \sqrt \top",
    1.1: r"M W \quad \infty \ln \int",
    1.23: r"+ - \times \odot \oslash \pm",
    1.35: r"= < > \ne \le \ge \in \perp \succ \succeq",
    1.65: r"\sum \prod \to \Rightarrow \log \sin \cos \det \ker \lim \cot \sec \csc",
    2.1: r"\exp \tan \max \min \qquad",
    2.9: r"\sinh \cosh \tanh \arcsin \arccos \arctan",
}
_WIDTHS = {token: em for em, tokens in _GROUPS.items() for token in tokens.split()}
_WIDTHS |= {" ": 0.0, JOINT: 0.0, "\\ ": 0.34}
_AROUND_ROWS = 1.6  # the brackets of a matrix
_BETWEEN_COLUMNS = 1.0


def width(source: str) -> float:
    return _Ruler(source).sequence()[0]


def text_width(text: str) -> float:
    """The same for plain words."""
    return sum(
        0.8 if c.isupper() or c in "mw" else 0.35 if c in " ijlt.,;:()" else 0.52 for c in text
    )


class _Ruler:
    def __init__(self, source: str) -> None:
        self.tokens: Iterator[str] = iter(TOKEN.findall(source))

    def sequence(self) -> tuple[float, str]:
        """The width up to the end of this group or cell, and the token that ended it."""
        total = last = scripts = 0.0
        above = False  # whether scripts go above and below the last symbol, and not after it
        for token in self.tokens:
            if token in ("}", "&", "\\\\") or token.startswith(r"\end"):
                return total + scripts, token
            if token in ("_", "^"):
                script = _SCRIPT * self.argument() + 0.05
                scripts = max(scripts, script - last * above)
            elif token != " ":
                last = self.atom(token)
                total, scripts = total + scripts + last, 0.0
                above = token == r"\underbrace"
        return total + scripts, ""

    def argument(self) -> float:
        return self.atom(next(self.tokens, " "))

    def atom(self, token: str) -> float:
        if token == "{":
            return self.sequence()[0]
        if token == r"\frac":
            return max(self.argument(), self.argument()) + 0.25
        if token == r"\underbrace":
            return max(self.argument(), 1.8) + 0.35
        if token == r"\text":
            return self._text()
        if token.startswith(r"\begin"):
            return self._rows()
        capital = token.lstrip("\\")[:1].isupper()
        return _WIDTHS.get(token, 0.82 if capital else 0.62 if token.isascii() else 1.0)

    def _text(self) -> float:
        letters, depth = "", 0
        for token in self.tokens:
            depth += (token == "{") - (token == "}")
            if not depth:
                break
            letters += "M" * (token[0] == "\\") if token[0] in "\\{}$^_" else token
        return text_width(letters)

    def _rows(self) -> float:
        columns: dict[int, float] = {}
        column, ending = 0, "&"
        while ending in ("&", "\\\\"):
            cell, ending = self.sequence()
            columns[column] = max(columns.get(column, 0.0), cell)
            column = column + 1 if ending == "&" else 0
        return sum(columns.values()) + _BETWEEN_COLUMNS * (len(columns) - 1) + _AROUND_ROWS
