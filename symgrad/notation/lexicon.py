"""The spellings of letters, signs, functions and assumptions."""

import re
import unicodedata

from symgrad.expr import FUNCTIONS, Trait


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {other: usual for usual, others in table.items() for other in [usual, *others.split()]}


_SMALL_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma tau upsilon phi chi psi omega"
).split()
GREEK = {*_SMALL_GREEK, *(letter.capitalize() for letter in _SMALL_GREEK), "ell"}


def letter_name(character: str) -> str:
    """The name "theta" for θ, ϑ and 𝜃; a Latin letter without its font."""
    if character == "ℓ":
        return "ell"
    plain = unicodedata.normalize("NFKC", character)
    words = unicodedata.name(plain[0], "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"] and words[-1].lower() in GREEK:
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()
    return plain


SIGNS = _spellings(
    {
        "+": "",
        "-": "− – — ‐",
        "±": r"\pm",
        "*": r"∗ @ \ast \star ⋆",
        "×": r"\times",
        "·": r"⋅ ∙ • \cdot \bullet",
        "/": r"÷ ∕ ⁄ \div",
        "⊙": r".* ∘ \odot \circ",
        "⊘": r"./ \oslash",
        "^": "**",
        ".^": "",
        "_": "",
        "!": "",
        "'": r"′ ’ \prime",
        "⊤": r"\top \intercal",
        "†": r"\dagger",
        "=": r"== ≡ \equiv",
        ":=": r"≔ ≜ ≝ \coloneqq \coloneq \triangleq \defeq",
        "=:": r"≕ \eqqcolon",
        "←": r"<- \leftarrow \gets \longleftarrow",
        "!=": r"≠ \ne \neq",
        "<": r"\lt",
        "<=": r"≤ ⩽ \le \leq \leqslant",
        ">": r"\gt",
        ">=": r"≥ ⩾ \ge \geq \geqslant",
        "in": r"∈ \in",
        "perp": r"⊥ ⟂ \perp \bot",
        "succ": r"≻ \succ",
        "succeq": r"⪰ ≽ \succeq",
        "≈": r"≃ ≅ \approx \simeq \cong",
        "∼": r"\sim",
        "∝": r"\propto",
        "→": r"-> \to \rightarrow \longrightarrow \mapsto ↦",
        "⇒": r"=> ⟹ ∴ \Rightarrow \implies \Longrightarrow \therefore \leadsto",
        "⇔": r"<=> ⟺ \Leftrightarrow \iff \Longleftrightarrow",
        "(": r"\lparen",
        ")": r"\rparen",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "{": "",
        "}": "",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "⟨": r"〈 \langle",
        "⟩": r"〉 \rangle",
        "|": r"∣ \vert \lvert \rvert \mid",
        "‖": r"|| ∥ \| \Vert \lVert \rVert \parallel",
        ",": "",
        ";": "",
        ":": r"\colon",
        ".": "",
        "&": "",
        "\\\\": r"\cr",
        "…": r"... ⋯ ⋮ ⋱ \dots \ldots \cdots \vdots \ddots \dotsb \dotsc .. ···",
        "∞": r"\infty",
        "∑": r"\sum",
        "∏": r"\prod",
        "∫": r"\int",
        "√": r"\sqrt",
        "∂": r"\partial",
        "∇": r"\nabla",
        "for": r"∀ \forall",
        "and": r"∧ \land \wedge",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\over": "",
        r"\binom": r"\dbinom \tbinom",
        r"\underbrace": r"\overbrace",
    }
)

# Words of plain text that stand for a sign wherever the user has not taken them as a name.
OPERATOR_WORDS = _spellings(
    {
        "∑": "sum",
        "∏": "prod",
        "∫": "int integral",
        "∂": "partial",
        "∇": "grad nabla",
        "∞": "inf infinity oo",
        "lim": "",
    }
)

# Functions of whole vectors and matrices, and those that are read as formulas in others.
FUNCTION_WORDS = _spellings(
    {
        **{name: " ".join(function.spellings) for name, function in FUNCTIONS.items()},
        "tr": "Tr trace Trace",
        "det": "Det",
        "logdet": "",
        "inv": "",
        "transpose": "",
        "diag": "Diag",
        "norm": "",
        "dot": "",
        "mean": "",
        "softmax": "Softmax",
        "logsumexp": "lse LSE LogSumExp",
        "clip": "clamp",
        "im": "Im range col",
        "ker": "Ker null",
        "span": "",
        "rank": "",
        "argmin": "",
        "argmax": "",
    }
) | {"Sigmoid": "sigmoid", "Relu": "relu", "RELU": "relu", "maximum": "max", "minimum": "min"}

ACCENTS = _spellings({"hat": "widehat \u0302", "bar": "overline \u0304 \u0305"}) | _spellings(
    {"tilde": "widetilde \u0303"}
)

# What words say of a name: a trait, or one of the shapes below. Longer phrases come first.
QUALITIES: dict[str, Trait | str] = {
    r"positive[- ]semi-?[- ]?definite|non-?negative[- ]definite|PSD|psd": (
        Trait.POSITIVE_SEMIDEFINITE
    ),
    r"positive[- ]definite|SPD|spd|PD": Trait.POSITIVE_DEFINITE,
    r"(?:covariance|precision) matri(?:x|ces)": Trait.POSITIVE_DEFINITE,
    r"skew(?:[- ]symmetric)?|anti-?symmetric": Trait.SKEW,
    r"symmetric": Trait.SYMMETRIC,
    r"diagonal": Trait.DIAGONAL,
    r"invertible|non-?singular": Trait.INVERTIBLE,
    r"full[- ]row[- ]rank|(?:linearly )?independent rows": Trait.FULL_ROW_RANK,
    r"full[- ](?:column[- ])?rank|(?:linearly )?independent columns": Trait.FULL_COLUMN_RANK,
    r"orthonormal(?: columns)?": Trait.ORTHONORMAL,
    r"unit[- ](?:(?:eigen)?vectors?|length|norm|direction)": Trait.ORTHONORMAL,
    r"orthogonal": "orthogonal",
    r"non-?negative": Trait.NONNEGATIVE,
    r"non-?zero": Trait.NONZERO,
    r"positive": Trait.POSITIVE,
    r"binary": Trait.BINARY,
    r"one-?[- ]?hot": "one-hot",
    r"sums? to (?:one|1)": Trait.SUMS_TO_ONE,
    r"probability (?:vector|distribution)": "distribution",
    r"square": "square",
    r"scalars?|real numbers?": "scalar",
    r"row vectors?": "row",
    r"(?:column )?vectors?": "vector",
    r"matrix|matrices": "matrix",
}
QUALITY = "(?:" + "|".join(QUALITIES) + r")(?![A-Za-z])"


def quality_of(phrase: str) -> Trait | str:
    return next(meaning for words, meaning in QUALITIES.items() if re.fullmatch(words, phrase))
