import pytest

from symgrad.notation.printing import Style
from symgrad.output.formats.words import Maths, spans


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a scalar is its own transpose", "a scalar is its own transpose"),
        ("set α = 0, then isolate u", r"set $\alpha=0$, then isolate $u$"),
        ("‖v‖² = vᵀv", r"$\Vertv\Vert^{2}=v^{\top}v$"),
        ("the xᵢᵀ are rows", r"the $x_{i}^{\top}$ are rows"),
        ("σ′ = σ(1 − σ)", r"$\sigma{}'=\sigma(1-\sigma)$"),
        ("the k-th price in €", "the k-th price in €"),
    ],
)
def test_maths_among_words_is_found(text, expected):
    found = spans(text, Style())
    marked = [f"${s.replace(' ', '')}$" if isinstance(s, Maths) else s for s in found]
    assert "".join(marked) == expected
