import json
import shutil
import subprocess

import pytest

from symgrad.checking.scan import read_file, read_preamble, read_text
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


RIGHT, CLAIM = "$$a = a$$\n\n", "(x+2)^2=x^2+4"


def lines_of_claim(text, kind):
    return [line for line, found in maths(read_text(RIGHT + text, kind)) if found == CLAIM]


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5. $@$.",
        "From $5-$10, or 20$ and 30$, $@$.",
        "The price (US$) has $@$.",
        "$y = 1 and so $@$.",
        "$y = 1, $@$.",
        "So y = 1$ and then $@$.",
        "$@",
        "$@ by the rule",
        "$$@",
        "$$@$\n\nAnd so it is\n$$b$$",
        "$$y = 1\n\nSo we see that\n$$@$$",
        "$$y = 1\n\n$$@$$\n\n$$b$$",
        "\\[ y = 1\n\n\\[ @ \\]",
        "\\begin{align} y = 1\n\n\\begin{align} @ \\end{align}",
        "$\\def\\b{c}$ $@$",
        "$\\def\\b{}$ $\\b$ $@$",
        "@",
        "Also (x+2)^2 = x^2 + 4. It is so.",
        "(as (x+2)^2 = x^2 + 4)",
        "$(x+2)^2$ = $x^2$ + 4",
        "所以@成立",
        "Поэтому (x+2)^2 = x^2 + 4 верно",
    ],
)
@pytest.mark.parametrize("kind", ["md", "tex"])
def test_no_delimiter_hides_a_line(text, kind):
    written = text.replace("@", CLAIM)
    line = 3 + text[: max(text.find("@"), 0)].count("\n")
    assert lines_of_claim(written, kind) == [line]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("md", "```np.dot(A,x)``` is the product.\n\n$@$"),
        ("md", "1. ```python\n   x = 1\n   ```\n\n$@$"),
        ("md", "Code:\n\n    echo $$\n\n$$@$$"),
        ("md", "Indented:\n\n    $$@$$"),
        ("md", "A `<!--` starts a comment. $@$ <!-- b -->"),
        ("md", "- **@**"),
        ("md", "> - *So* **$@$**"),
        ("md", "| rule | example |\n|--|--|\n| square | @ |"),
        ("md", "### 1. $@$"),
        ("md", "So \\\\(@\\\\), see [this](http://a.b/c$d)."),
        ("md", "<center><b>$@$</b></center>"),
        ("md", "```\n$@$"),
        ("tex", "See \\url{http://a.b/c%20d}, so $@$."),
        ("tex", "\\lstinline|a % b| so $@$."),
        ("tex", "\\let\\ifdraft\\iffalse\n$@$"),
        ("tex", "\\newif\\ifkey \\keytrue \\ifkey $@$ \\fi"),
        ("tex", "\\iffalse a \\else $@$ \\fi"),
        ("tex", "\\ifunknown a \\else $@$ \\fi"),
        ("tex", "\\def\\key{1} \\ifnum\\key=1 { $@$ } \\fi"),
        ("tex", "\\iffalse $a \\iff b$ \\fi $@$"),
        ("tex", "\\textbf{Answer:} @"),
    ],
)
def test_no_markup_hides_a_line(kind, text):
    line = 3 + text[: text.find("@")].count("\n")
    assert lines_of_claim(text.replace("@", CLAIM), kind) == [line]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("tex", "\\newif\\ifdraft\\draftfalse \\ifdraft $@$\\fi"),
        ("tex", "\\iffalse \\ifx\\a\\b x\\fi $@$\\fi"),
        ("tex", "\\iftrue a\\else $@$\\fi"),
        ("tex", "\\if0 $@$\\fi"),
        ("tex", "\\def\\key{0} \\ifnum\\key=1 { $@$ } \\fi"),
        ("tex", "\\endinput\n$@$"),
        ("tex", "\\end{document} $@$"),
        ("tex", "\\excludecomment{draft} \\begin{draft} $@$ \\end{draft}"),
        ("tex", "\\newcommand{\\drop}[1]{} \\drop{$@$}"),
        ("md", "```{r}\n@\n```"),
        ("md", "- item\n\n  ```python\n  # $@$\n  ```"),
        ("md", "{% highlight python %}\n@\n{% endhighlight %}"),
        ("md", "<!--\n\n$@$\n\n-->"),
    ],
)
def test_what_is_not_typeset_is_not_read(kind, text):
    assert maths(read_text(RIGHT + text.replace("@", CLAIM), kind)) == [(1, "a=a")]


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (r"a = b \hspace{1cm} c = d\hspace{2pt}e", [r"a=b\quadc=de"]),
        (r"a &=& b \\ &-& c \phantom{{}+d}", ["a&=&b", "&-c"]),
        (r"a = b \qquad (1) \\ = c \quad\text{(2.1)} \\ = d \ldots\ldots (3)", ["a=b", "=c", "=d"]),
        (r"n! = n(n-1)\cdots(1) \\ a = \quad (2)", [r"n!=n(n-1)\cdots(1)", r"a=\quad(2)"]),
        (r"\begin{array}{rl} a &= b \\ &= c \end{array} \\ d = e", ["a&=b", "&=c", "d=e"]),
        (r"\boxed{\begin{aligned} a &= b \\ &= c \end{aligned}}", ["a&=b", "&=c"]),
        (r"\lefteqn{a + b} \\ &= c (\#eq:sum)", ["a+b", "&=c"]),
        (
            r"\begin{array}{c} a \\ b \end{array} = \begin{array}{c} c \end{array}",
            [r"\begin{array}{c}a\\b\end{array}=\begin{array}{c}c\end{array}"],
        ),
    ],
)
def test_layout_goes_and_the_maths_stays(display, expected):
    assert [text for _, text in maths(read_text(f"$${display}$$", "tex"))] == expected


def test_rows_that_look_like_markdown_stay_maths():
    text = "So $$\na\n- b\n=\n\n    c\n> d\n$$\n\nf = 3x\n+ 2 y**2 + z**2\n\n- g = 1"
    assert maths(read_text(text, "md")) == [
        (2, "a-b=c>d"), (10, "f=3x"), (11, "+2y**2+z**2"), (13, "g=1"),
    ]  # fmt: skip


def outline(text, kind):
    return [(p.text, p.level) if p.kind == "heading" else p.text for p in read_text(text, kind)]


def test_structure():
    tex = r"""\subsection*{Sums} \begin{problem}{3} \begin{enumerate}[label=(\alph*)]
    \item $a$ \begin{enumerate} \item $b$ \item[ii)] $c$ \end{enumerate} \item $d$
    \end{enumerate} \end{problem} \begin{solution} \end{solution}
    \noindent\textbf{Problem 4.} $e$"""
    assert outline(tex, "tex") == [
        ("Sums", 3), ("Problem 3", 0), "1.", "a", "(a)", "b", "ii)", "c", "2.", "d",
        ("Solution", 0), ("Problem 4", 0), "e",
    ]  # fmt: skip
    markdown = "Sums\n====\n\n**Problem 1.** $a$\n\n* $b$\n\n2. $c$\n\n## Last"
    assert outline(markdown, "md") == [
        ("Sums", 1), ("Problem 1", 0), "a", "•", "b", "2.", "c", ("Last", 2),
    ]  # fmt: skip
    assert outline("Problem 2\n(a) y = 1", "plain") == [("Problem 2", 0), "(a)", "y = 1"]


def test_double_dollars_in_a_sentence_are_inline():
    passages = read_text("Here $$x = 1$$ is given, so\n$$y = 2$$", "md")
    assert [p.kind for p in passages] == ["prose", "inline", "prose", "display"]


@pytest.mark.parametrize(
    "text",
    ["A = [1 2]\n    [3 4]", "$y = 2 + `r b`$", "$a$\n```python\nx\n\n$y = 1$", "$a$ <!-- $y$"],
)
def test_what_cannot_be_read_whole_says_so(text):
    assert read_text(text, "md")[-1].problem


def test_a_differential_keeps_its_reach():
    text = r"\newcommand{\dif}[1]{\,\mathrm{d}#1} $\dif{x^T x} \dif{x}$"
    assert maths(read_text(text, "tex")) == [(1, r"\,\mathrm{d}{x^Tx}\,\mathrm{d}x")]


def test_the_ways_to_input_a_file(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.tex").write_text("$a$")
    (tmp_path / "b.tex").write_text("\\documentclass{x} $no$ \\begin{document} $b$ \\end{document}")
    (tmp_path / "main.tex").write_text(
        r"\import{parts/}{a} \subfile{b} \InputIfFileExists{none}{}{} \input b $c$"
    )
    document = read_file(tmp_path / "main.tex")
    assert [text for _, text in maths(document)][:3] == ["a", "b", "b"]
    assert not any(passage.problem for passage in document)
    assert [original.file for original in document.originals] == [
        "main.tex",
        "parts/a.tex",
        "b.tex",
    ]


def test_a_preamble_gives_macros_that_the_document_may_replace():
    macros = read_preamble(r"\def\a{1}\def\b{2}").macros
    assert maths(read_text(r"$\def\b{3}$ $\a + \b$", macros=macros)) == [(1, "1+3")]


def test_a_preamble_that_hides_solutions_hides_no_work():
    macros = read_preamble(r"\def\key{0} \newcommand{\solution}[1]{}").macros
    document = read_text(r"\solution{$a$} \ifnum\key=1 $b$ \fi", "tex", macros)
    assert maths(document) == [(1, "a"), (1, "b")]


def test_quarto(tmp_path):
    (tmp_path / "_bold.qmd").write_text("\\newcommand{\\b}{\\beta}\n")
    (tmp_path / "a.qmd").write_text(
        "---\ntitle: $t = 1$\n---\n{{< include _bold.qmd >}}\n```{r}\nx = d$y\n```\n$$\\b$$ {#eq-b}"
    )
    assert maths(read_file(tmp_path / "a.qmd")) == [(8, "\\beta")]


def test_a_named_encoding(tmp_path):
    (tmp_path / "a.tex").write_bytes("Итак $x$".encode("cp1251"))
    assert read_file(tmp_path / "a.tex", encoding="cp1251")[0].text == "Итак"


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs Pandoc")
@pytest.mark.parametrize(("suffix", "writer"), [(".docx", "docx"), (".typ", "typst")])
def test_word_and_typst(tmp_path, suffix, writer):
    known = subprocess.run(["pandoc", "--list-input-formats"], capture_output=True, text=True)
    if writer not in known.stdout.split():
        pytest.skip(f"this Pandoc reads no {writer}")
    path, text = tmp_path / f"a{suffix}", "# One\n\nSee [1]: $$x + 1 = y$$\n\nz = 2\\*y"
    subprocess.run(["pandoc", "-t", writer, "-o", path], input=text, text=True, check=True)
    assert [text for _, text in maths(read_file(path))] == ["x+1=y", "z=2*y"]
    path.write_text("#(")
    with pytest.raises(SymgradError, match="Pandoc cannot read"):
        read_file(path)


def test_word_without_pandoc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "a.docx").write_bytes(b"PK")
    with pytest.raises(SymgradError, match="needs Pandoc"):
        read_file(tmp_path / "a.docx")
