import runpy
from pathlib import Path

import numpy as np
import pytest

LEAST_SQUARES = '"f(x) = ||A x - b||^2"'
ALIGNED = r"\begin{align} f(x) &= x\T S x \\ &\quad + 1. \end{align}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "∇f(x) = 2Aᵀ(Ax − b)"),
        ("--method partials", "∂f/∂xₖ"),
        ("--find hessian", "2AᵀA"),
        ("--find normal-equations --method projection", "(AᵀA)⁻¹Aᵀb"),
        ("--find directional --direction v", "D[v]f(x)"),
        ("--find update", ":="),
        ("--find convexity", "convex"),
        ("--layout row", "2(Ax − b)ᵀA"),
        ('--at "A=[1, 1; 1, 2]" --at x=0,1 --at "b=[0, 0]"', "[6; 10]"),
        ('--find "f(x)" --at "A=[[1, 1], [1, 2]]" --at x=0,1/2 --at b=0,0', "5/4"),
    ],
)
def test_what_can_be_found(run, options, expected):
    assert expected in run(f"derive {LEAST_SQUARES} {options}").stdout


@pytest.mark.parametrize("cost", ["-log(x)", "-omega x^2", "-h x^2", "- x^2"])
def test_a_cost_may_start_with_a_minus_sign(run, cost):
    first = run(["derive", cost, "--wrt", "x"]).stdout
    assert "= −" in first.splitlines()[0]
    assert first == run(["derive", "--wrt=x", "--", cost]).stdout


def test_values_settle_shapes(run):
    assert "= 6" in run('derive "f(x) = x^2" --at x=3').stdout
    assert "[2; −4]" in run('derive "f(x) = x^T x" --at x=1,-2').stdout


def test_a_cost_in_a_file(run):
    Path("plain.txt").write_text("S is symmetric\nf(x) = x^T S x\n")
    Path("notes.tex").write_text(r"\newcommand{\T}{^\top} Let $S = S\T$. " + ALIGNED)
    for name in ("plain.txt", "notes.tex"):
        assert "∇f(x) = 2Sx" in run(f"derive {name}").stdout


def test_declarations_in_words_count_but_denials_and_questions_do_not(run):
    Path("words.md").write_text(
        "Let $S$ be a symmetric $n \\times n$ matrix. $B$ is not symmetric. "
        "Maximise $$f(x) = x^T S x + x^T B x$$ Show that $B$ is symmetric."
    )
    assert "∇f(x) = (2S + B + Bᵀ)x" in run("derive words.md").stdout
    assert "x := x + α" in run("derive words.md --find update").stdout


def test_a_constraint_in_a_document_is_kept(run):
    Path("least.md").write_text("Minimise $$f(x) = x^T x$$ subject to $a^T x = 1$.")
    assert "Lagrangian" in run("derive least.md --find stationary").stdout


def test_files_follow_their_suffix_and_style(run):
    run(f"derive {LEAST_SQUARES} -o out.tex --document --bold --transpose T")
    text = Path("out.tex").read_text()
    assert text.startswith(r"\documentclass") and r"\mathbf{A}^T" in text.replace("{T}", "T")
    run(f"derive {LEAST_SQUARES} -o out.py")
    gradient = runpy.run_path("out.py")["gradient"]
    assert list(gradient(x=np.array([0.0, 1]), A=np.eye(2), b=np.ones(2))) == [-2, 0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('derive "f(x) = (x +"', "^"),
        ("derive missing.tex", "missing.tex"),
        (f"derive {LEAST_SQUARES} --find hesian", "Is hessian meant?"),
        (f"derive {LEAST_SQUARES} --find hessian --method chain", "takes no 'method'"),
        (f"derive {LEAST_SQUARES} --at x", "NAME=VALUE"),
        (f"derive {LEAST_SQUARES} --at x=q", "not a value"),
        (f"derive {LEAST_SQUARES} --at x=1 --at x=2", "two values"),
        (f"derive {LEAST_SQUARES} --wrt", "needs a value"),
        (f"derive {LEAST_SQUARES} --metod chain", "--method"),
        (f"derive {LEAST_SQUARES} --bold", "-o FILE"),
        (f"derive {LEAST_SQUARES} -o out.odt", ".tex"),
        (f"derive {LEAST_SQUARES} -o nowhere/out.md", "Cannot write"),
    ],
)
def test_bad_input(run, line, expected):
    result = run(line, status=2)
    assert expected in result.stderr and not result.stdout


def test_a_false_claim_exits_with_1(run):
    assert "✗" in run('derive "f(x) = x^2" --find "f(2 x) = 2 f(x)"', status=1).stdout
    assert "✓" in run('derive "f(x) = x^2" --find "f(2 x) = 4 f(x)"').stdout
