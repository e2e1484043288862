"""What the layout asks of an alphabet, and the choices that a user has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from symgrad.errors import SymgradError
from symgrad.notation.printing.spelling import Spelling

JOINT = "\u2062"  # invisible times: where room is limited, it marks where a product may break
TRANSPOSE_SIGNS = {"top": r"\top", "T": "T", "sans": r"\mathsf{T}", "intercal": r"\intercal"}


@dataclass(frozen=True)
class Style:
    bold: bool = False  # vectors and matrices in bold
    transpose: str = "top"  # a key of TRANSPOSE_SIGNS
    shapes: bool = False  # under the factors of the outermost matrix products
    letters: frozenset[str] = frozenset()  # names on the page: e, δ, σ and I give way to them
    room: float = inf  # in em: a wider fraction, root or matrix takes a form that can be broken

    def __post_init__(self) -> None:
        if self.transpose not in TRANSPOSE_SIGNS:
            raise SymgradError(
                f"Unknown transpose sign {self.transpose!r}. "
                f"Choose from {', '.join(TRANSPOSE_SIGNS)}."
            )


class Alphabet(ABC):
    """Puts marks together. It knows nothing of what they mean, or of where brackets are needed.

    Methods that may return None do so when the alphabet cannot set the parts above each other.
    """

    stacks: bool  # whether it has fraction bars
    transpose: str
    by: str  # between two sizes

    def __init__(self, style: Style) -> None:
        self.style = style
        self.joint = JOINT if style.room < inf else ""

    @abstractmethod
    def sign(self, signs: str) -> str:
        """Symbols that are given in Unicode."""

    @abstractmethod
    def name(self, spelling: Spelling, array: bool) -> str:
        """A name without its subscript."""

    @abstractmethod
    def function(self, name: str) -> str:
        """By its own sign, if it has one."""

    @abstractmethod
    def operator(self, name: str) -> str:
        """A function by its name."""

    @abstractmethod
    def word(self, word: str) -> str:
        """A word between formulas, such as "if", with its spaces."""

    @abstractmethod
    def beside(self, left: str, right: str) -> str:
        """Factors next to each other, with as much space as keeps them apart."""

    @abstractmethod
    def apart(self, left: str, right: str) -> str:
        """The same, with a space that can be seen."""

    @abstractmethod
    def dotted(self, left: str, right: str) -> str: ...

    @abstractmethod
    def fenced(self, opening: str, text: str, closing: str) -> str: ...

    @abstractmethod
    def scripted(self, base: str, below: str = "", above: str = "") -> str: ...

    @abstractmethod
    def labelled(self, base: str, label: str) -> str:
        """With a subscript that is no index, as in h_θ and ∇_x."""

    @abstractmethod
    def evaluated(self, body: str, where: str) -> str: ...

    def prefixed(self, operator: str, text: str) -> str:
        return operator + " " * operator.startswith("\\") + text

    def fraction(self, top: str, bottom: str) -> str | None:
        return None

    def root(self, body: str) -> str | None:
        return None

    def matrix(self, rows: Sequence[Sequence[str]]) -> str | None:
        return None

    def cases(self, rows: Sequence[tuple[str, str]]) -> str | None:
        return None

    def annotated(self, text: str, note: str) -> str:
        """With a note under it, where there is such a place."""
        return text
