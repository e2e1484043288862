"""How wide LaTeX source is when displayed in Computer Modern, in em. It errs on the wide side."""

from symgrad.notation.lexemes import atoms
from symgrad.notation.printing.alphabet import JOINT
from symgrad.notation.symbol_table import Role, symbols


def _by_token(groups: dict[float, str]) -> dict[str, float]:
    return {token: em for em, tokens in groups.items() for token in tokens.split()}


# The space round a sign, except in a script.
_SPACING = {sign.latex: 0.45 for sign in symbols(Role.OPERATOR, Role.ARRAY_PRODUCT)}
_SPACING |= {sign.latex: 0.56 for sign in symbols(Role.RELATION, Role.ARROW)}
_SPACING[r"\cdot"] = 0.45
_MATHS = dict.fromkeys(_SPACING, 0.79) | {" ": 0.0, JOINT: 0.0, "\\ ": 0.34}
_MATHS |= _by_token(
    {
        0.0: r"\mathrm \mathsf \mathcal \mathbb \hat \bar \tilde \dot",
        0.08: r"\bigl \bigr",
        0.17: r"\, \operatorname",
        0.3: r". ' ! | \lvert \rvert \cdot",
        0.4: r"( ) [ ] i l t \langle \rangle \iota \left \right",
        0.45: r", ; b c \epsilon \ell \biggl \biggr",
        0.5: r"0 1 2 3 4 5 6 7 8 9 / \lVert \rVert \Vert \lbrace \rbrace",
        0.51: r"e g j o p q r s z \theta",
        0.55: r"a d k v y I \delta \eta \rho",
        0.78: r"\text w A J L S T \psi \omega \top",
        0.92: r"m D N X H K \nabla \sqrt \perp \succ \succeq",
        1.1: r"M W \quad \infty \int \to \Rightarrow",
        1.65: r"\sum \prod \log \sin \cos \det \ker \lim \cot \sec \csc",
        1.9: r"\exp \tan \min",
        2.3: r"\max \qquad \sinh \cosh \tanh",
        3.2: r"\arcsin \arccos \arctan",
    }
)
_TEXT = {" ": 0.34} | _by_token(
    {
        0.31: "f i j l , . ; : '",
        0.4: "r s t ( ) - I",
        0.5: "a c e g o z 0 1 2 3 4 5 6 7 8 9",
        0.56: "b d h k n p q u v x y",
        0.84: "m w",
    }
)
_DISPLAYED, _CRAMPED, _SMALL = range(3)  # on the line; in a fraction or matrix; in a script
_SCRIPT = 0.78  # small sizes are cut wider than their height suggests
_BOLD = 1.2
_AROUND_ROWS = 1.6  # the brackets of a matrix
_BETWEEN_COLUMNS = 1.0


def width(source: str) -> float:
    return _Ruler(source).sequence(_DISPLAYED)[0]


def text_width(text: str) -> float:
    """The same for plain words."""
    return sum(_TEXT.get(c, 0.8 if c.isascii() and c not in "MW" else 1.05) for c in text)


class _Ruler:
    def __init__(self, source: str) -> None:
        self.tokens = iter(atoms(source))

    def sequence(self, place: int) -> tuple[float, str]:
        """The width up to the end of this group or cell, and the token that ended it."""
        total = scripts = under = 0.0  # `under` is the room for scripts above and below a symbol
        for token in self.tokens:
            if token in ("}", "&", "\\\\") or token.startswith(r"\end"):
                return total + scripts, token
            if token in ("_", "^"):
                scripts = max(scripts, _SCRIPT * self.argument(_SMALL) + 0.05 - under)
            elif token != " ":
                last = self.atom(token, place)
                total, scripts = total + scripts + last, 0.0
                limits = token in (r"\sum", r"\prod", r"\lim") and place == _DISPLAYED
                under = last - 0.35 if limits or token == r"\underbrace" else 0.0
        return total + scripts, ""

    def argument(self, place: int) -> float:
        return self.atom(next(self.tokens, " "), place)

    def atom(self, token: str, place: int) -> float:
        if token == "{":
            return self.sequence(place)[0]
        if token in (r"\frac", r"\tfrac"):
            return max(self.argument(_CRAMPED), self.argument(_CRAMPED)) + 0.25
        if token == r"\underbrace":
            return max(self.argument(place), 1.8) + 0.35
        if token in (r"\mathbf", r"\boldsymbol"):
            return _BOLD * self.argument(place)
        if token.startswith(r"\begin"):
            return self._rows()
        usual = 0.82 if token.lstrip("\\")[:1].isupper() else 0.63 if token.isascii() else 1.05
        return _MATHS.get(token, usual) + (0.0 if place == _SMALL else _SPACING.get(token, 0.0))

    def _rows(self) -> float:
        columns: dict[int, float] = {}
        column, ending = 0, "&"
        while ending in ("&", "\\\\"):
            cell, ending = self.sequence(_CRAMPED)
            columns[column] = max(columns.get(column, 0.0), cell)
            column = column + 1 if ending == "&" else 0
        return sum(columns.values()) + _BETWEEN_COLUMNS * (len(columns) - 1) + _AROUND_ROWS
