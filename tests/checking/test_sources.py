import json

import pytest

from symgrad.checking.scan import read_file, read_text
from symgrad.errors import LimitError, SymgradError


def maths(passages):
    """Each formula's line, and its text without spaces."""
    formulas = [p for p in passages if p.kind in ("inline", "display")]
    return [(p.line, "".join(p.text.split())) for p in formulas]


def test_rows_keep_their_lines_and_lose_their_numbering():
    passages = read_text(
        r"""\documentclass{article}
\title{$t$}
\begin{document}
\section{One} Let $a$ % not $b$
\begin{align}
  f &= \begin{pmatrix} 1 \\ 2 \end{pmatrix} \label{eq:f} \\[2mm]
  % &= g \\
  \intertext{as \(h\) is}
    &= \sum_{\substack{i \\ j}} x
       + y \tag{$*$} \nonumber
\end{align}
\begin{verbatim} $v$ \end{verbatim} \iffalse $w$ \fi
\end{document} $z$"""
    )
    assert maths(passages) == [
        (4, "a"),
        (6, r"f&=\begin{pmatrix}1\\2\end{pmatrix}"),
        (8, "h"),
        (9, r"&=\sum_{\substack{i\\j}}x+y"),
    ]
    assert [(p.kind, p.text) for p in passages[:2]] == [("heading", "One"), ("prose", "Let")]
    first, last = (p for p in passages if p.kind == "display")
    assert first.block == last.block
    assert last.line_at(last.text.index("+")) == 10


@pytest.mark.parametrize(
    ("definitions", "use", "expanded"),
    [
        (r"\newcommand{\n}[1]{\|#1\|}", r"\n{\n x} + \n yz", r"\|\|x\|\|+\|y\|z"),
        (r"\newcommand*\p[2][x]{#2_#1}", r"\p{f} \p[y]{g}", "f_xg_y"),
        (r"\def\d#1#2{#2/#1}", r"\d{a}{b}", "b/a"),
        (r"\DeclareMathOperator*{\tr}{tr}", r"\tr A \tree", r"\operatorname{tr}A\tree"),
        (
            r"\DeclarePairedDelimiter\abs||",
            r"\abs*{x}\abs[\big]{y}",
            r"\left|x\right|\left|y\right|",
        ),
        (r"\let\old\hat \renewcommand{\hat}[1]{\old{#1}_0}", r"\hat{x}", r"\hat{x}_0"),
        (r"\DeclarePairedDelimiterX\i[2](){#2,#1}", r"\i{a}{b}", r"\left(b,a\right)"),
        (r"\usepackage{physics}", r"\dv[2]{f}{x}\dv{t}", r"\frac{d^{2}f}{dx^{2}}\frac{d}{dt}"),
        (r"\usepackage{physics}", r"\abs{x}", r"\left|x\right|"),
        (r"\def\a{1} \providecommand{\a}{2}", r"\a", "1"),
    ],
)
def test_macros(definitions, use, expanded):
    assert maths(read_text(f"{definitions}\n${use}$", "tex")) == [(2, expanded)]


def test_a_macro_moves_no_line_and_joins_no_words():
    text = "\\newcommand{\\be}{\n\\begin{equation}\n}\\def\\ee{\\end{equation}}\\def\\a{\\alpha}\n"
    text += "\\def\\t#1{#1x}\\be\n\\t\\a\n\\ee\n$y$"
    passages = read_text(text, "tex")
    assert [(p.line, p.text) for p in passages] == [(5, "\\alpha x"), (7, "y")]


def test_a_macro_that_calls_itself_costs_only_its_line():
    bad, good = read_text("\\def\\a{\\a\\a}\n$x = \\a$\n$y = 1$", "tex")
    assert "calls itself" in bad.problem
    assert (good.text, good.problem) == ("y = 1", "")


def test_macros_that_double_without_end_are_refused():
    with pytest.raises(LimitError, match="expand"):
        read_text(r"\def\a#1{#1#1}$" + r"\a{" * 30 + "x" + "}" * 30 + "$", "tex")


def test_input_stays_inside_the_folder(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (tmp_path / "private.tex").write_text("$private$")
    (folder / "link.tex").symlink_to(tmp_path / "private.tex")
    (folder / "own.sty").write_text(r"\def\v{w}")
    (folder / "part.tex").write_text("\n\n$\\v$")
    text = r"\usepackage{amsmath,own}\input{part} \input{../private} \input{link} $z$"
    (folder / "main.tex").write_text(text)
    passages = read_file(folder / "main.tex")
    assert maths(passages) == [(3, "w"), (1, "z")]
    assert passages[0].file == "part.tex"
    assert ["outside" in p.problem for p in passages if p.problem] == [True, True]
    assert maths(read_text(rf"\input{{{folder / 'part'}}} $z$")) == [(1, "z")]


def test_a_file_that_inputs_itself_is_refused(tmp_path):
    (tmp_path / "loop.tex").write_text(r"$x$ \input{loop}")
    with pytest.raises(LimitError, match="input itself"):
        read_file(tmp_path / "loop.tex")


def test_markdown():
    text = r"""# Title
It costs $5 or $6, 50% off: $a\_1 &lt; b$, `$code$`, $`c`$.
<!-- $hidden$ -->
```python
print("$no$")
```
```math
d \\
e
```
> $$
> \begin{aligned} f \\ g \end{aligned}
> $$

\[ h \] \begin{align} i \end{align}"""
    assert maths(read_text(text, "md")) == [
        (2, "a_1<b"), (2, "c"), (8, "d"), (9, "e"), (12, "f"), (12, "g"), (15, "h"), (15, "i"),
    ]  # fmt: skip


def test_a_stray_dollar_ends_with_its_paragraph():
    assert maths(read_text("A lone $ here.\n\nThen $x$.", "tex")) == [(3, "x")]


def test_a_system_is_split_but_cases_are_not():
    system = r"$$\left\{ \begin{aligned} a \\ b \end{aligned} \right.$$"
    cases = r"$$f = \left\{ \begin{aligned} a \\ b \end{aligned} \right. \\ g$$"
    assert maths(read_text(system)) == [(1, "a"), (1, "b")]
    assert len(maths(read_text(cases))) == 2


def test_notebook(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": [r"$\def\a{b}$"]},
        {"cell_type": "code", "source": ["x = '$1$'"]},
        {"cell_type": "markdown", "source": ["So\n", r"$$\a = c$$"]},
    ]
    path = tmp_path / "work.ipynb"
    path.write_text(json.dumps({"cells": cells}))
    last = read_file(path)[-1]
    assert (last.cell, last.line, last.text) == (3, 2, "b = c")


def test_plain_text():
    text = "Let A in R^(n x n) be a symmetric matrix.\ngrad f = 2 A x     as ‖v‖² = vᵀv\n  = g"
    assert [(p.kind, p.line, p.text) for p in read_text(text)] == [
        ("prose", 1, "Let"),
        ("inline", 1, "A in R^(n x n)"),
        ("prose", 1, "be a symmetric matrix."),
        ("display", 2, "grad f = 2 A x"),
        ("prose", 2, "as ‖v‖² = vᵀv"),
        ("display", 3, "= g"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_endings(tmp_path, encoding):
    (tmp_path / "a.md").write_bytes("So\r\n$∇f = Aᵀθ$\r\n".encode(encoding))
    assert maths(read_file(tmp_path / "a.md")) == [(2, "∇f=Aᵀθ")]


@pytest.mark.parametrize(("name", "data"), [("a.tex", b"\x89PNG\r\n\0\0"), ("a.ipynb", b"[1]")])
def test_what_is_no_document_is_refused(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SymgradError, match=name):
        read_file(tmp_path / name)
