import shutil
from contextlib import suppress
from random import Random

import pytest

from symgrad.errors import NotationError
from symgrad.notation.printing import Style, latex
from symgrad.sheets import Sheet
from symgrad.sheets.maths import Written
from symgrad.sheets.prose import paragraphs


@pytest.mark.parametrize(
    ("source", "text", "tex"),
    [
        (r"m \times n", "m × n", r"m\timesn"),
        (r"y \in \{0,1\}", "y ∈ {0, 1}", r"y\in\lbrace0,1\rbrace"),
        (r"j = 1, \ldots, n", "j = 1, …, n", r"j=1,\dots,n"),
        (r"h_\theta(x^{(j)}) = -1", "h_θ(x⁽ʲ⁾) = −1", r"h_{\theta}(x^{(j)})=-1"),
        ("||A x||^2 + lambda", "‖Ax‖² + λ", r"\VertAx\Vert^2+\lambda"),
        ("(AᵀA)⁻¹", "(AᵀA)⁻¹", r"(A^\topA)^{-1}"),
        (r"\frac12 x + \frac{a}{2b}", "(1/2)x + a/(2b)", r"\frac{1}{2}x+\frac{a}{2b}"),
        (r"\hat y \in [0, 1)", "ŷ ∈ [0, 1)", r"\hat{y}\in[0,1)"),
        (
            r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}",
            "[1, 2; 3, 4]",
            r"\begin{bmatrix}1&2\\3&4\end{bmatrix}",
        ),
    ],
)
def test_maths_is_set_as_written(source, text, tex):
    assert (str(Written(source)), latex(Written(source)).replace(" ", "")) == (text, tex)


def test_the_transpose_sign_follows_the_style():
    assert r"\intercal" in latex(Written("A^T"), Style(transpose="intercal"))


@pytest.mark.parametrize(
    "source",
    [r"\input{a}", r"\def\a{b}", "x^", "x^a^b", "{x", "x}", "a & b", "#1", "^^5c", "(" * 99],
)
def test_anything_else_is_refused(source):
    with pytest.raises(NotationError):
        Written(source)


def test_whatever_is_accepted_can_be_typeset(tmp_path):
    marks = r"x 12 ^ _ ' { } ( ) [ ] - = , | % \frac \sqrt \hat \mathbb \sum \log \left \text{a_%}"
    marks += r" \begin{bmatrix} & \\ \end{bmatrix} \, \theta ᵀ ₁ \{"
    random, page = Random(0), []
    for _ in range(3000):
        with suppress(NotationError):
            page += paragraphs(f"${' '.join(random.choices(marks.split(), k=5))}$")
    assert len(page) > 300
    assert Sheet(page, []).html().count("<math") >= len(page)
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on the PATH")
    assert Sheet(page, []).save(tmp_path / "maths.pdf").stat().st_size
