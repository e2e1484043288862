"""The documents are model-written and model-labelled: >> marks the first wrong line."""

import re
from pathlib import Path

import pytest

import symgrad as sg
from symgrad.checking import check_document
from symgrad.checking.scan import read_text


def documents(name):
    text = (Path(__file__).parent / "documents" / name).read_text("utf-8")
    parts = re.split(r"^=== (.*)\n", text, flags=re.MULTILINE)[1:]
    return [
        pytest.param(body, id=title) for title, body in zip(parts[::2], parts[1::2], strict=True)
    ]


def check(*lines, **options):
    return check_document(read_text("\n".join(lines)), **options)


def statuses(result):
    return [(finding.line, finding.status) for finding in result.findings]


@pytest.mark.parametrize("text", documents("correct.txt"))
def test_a_correct_document_is_checked_in_full(text):
    assert check(text).verdict == "correct"


@pytest.mark.parametrize("text", documents("wrong.txt"))
def test_the_first_wrong_line_is_found(text):
    line = text[: text.index(">>")].count("\n") + 1
    assert check(text.replace(">>", "")).first_error.line == line


def test_work_that_follows_from_a_slip_is_credited():
    result = check(
        r"$$f(X) = \operatorname{tr}(A X^{-1})$$",
        r"$$df = \operatorname{tr}(X^{-1} A X^{-1} dX)$$",
        r"$$\nabla f = X^{-T} A^T X^{-T}$$",
    )
    assert statuses(result) == [(2, "wrong"), (3, "holds")]
    assert result.answer_right is False


def test_one_slip_gives_one_accusation():
    result = check("$$f(x) = x^T x$$", r"$$\nabla f = -2x$$", "$$= 2x$$")
    assert statuses(result) == [(2, "wrong"), (3, "holds")]
    assert result.answer_right is True


def test_a_line_that_cannot_be_read_costs_only_that_line():
    result = check("$$f(x) = x^T x$$", r"$$\nabla f = \frob{x}$$", "$$= 2x$$")
    assert statuses(result) == [(2, "not checked"), (3, "holds")]


def test_a_document_without_claims_is_not_correct():
    assert check("$$f(x) = x^T x$$", r"$$x := x - \alpha \nabla f$$").verdict == "incomplete"


@pytest.mark.parametrize(
    "claim",
    [
        r"$$\nabla f = 2 A^T r$$",  # r is never defined
        r"$$\frac{\partial L}{\partial x} = 2x$$",  # nor is L
        r"$$\nabla f = 2 A^T A (x - A^{-1} b)$$",  # A may or may not be square
        r"It is not true that $$\nabla f = 2 A x$$",
    ],
)
def test_a_doubtful_line_is_neither_passed_nor_accused(claim):
    assert statuses(check(r"$$f(x) = \|Ax - b\|^2$$", claim))[0][1] in ("not checked", "doubtful")


def test_declarations_can_be_given_from_outside():
    lines = "$$f(x) = x^T A x$$", r"$$\nabla f = 2Ax$$"
    assert check(*lines).first_error.kind == "assumption"
    assert check(*lines, let=["A symmetric"]).verdict == "correct"


def test_a_submission_is_held_to_its_problem():
    problem = read_text(r"Let $A \in \mathbb{R}^{n \times n}$ and $f(x) = x^T A x$.")
    assumes_more = check(r"Since $A$ is symmetric, $\nabla f = 2Ax$.", problem=problem)
    assert assumes_more.verdict == "wrong"
    other_cost = check(r"Let $f(x) = b^T x$. Then $\nabla f = b$.", problem=problem)
    assert other_cost.cost is not other_cost.stated_cost
    assert other_cost.answer_right is not True


def test_a_pattern_that_may_have_dropped_entry_zero_does_not_pass():
    lines = r"$$J(w) = w^T x$$ $$= w_1 x_1 + \dots + w_d x_d$$"
    assert sg.check(lines).verdict == "correct"
    assert sg.check(f"The entries are indexed from $0$ to $d$. {lines}").verdict == "incomplete"
