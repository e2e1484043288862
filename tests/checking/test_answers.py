import json

import pytest

from symgrad import Problem, SymgradError

RIDGE = "A in R^(m x n); f(x) = ||A x - b||^2 + lambda ||x||^2"
LINE = "J(a, b) = sum_{i=1}^n (a + b x_i - y_i)^2"


def check(problem, answer):
    return Problem(problem).check(answer)


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (RIDGE, "2 A^T (A x - b) + 2 lambda x"),
        (RIDGE, r"2\left((A^\top A + \lambda I)x - A^\top b\right)"),
        (RIDGE, "grad f = 2 (lambda x - A^T b + A^T A x)"),
        (LINE, "2 sum(a + b x - y); 2 x^T (a + b x - y)"),
        ("f(x, y) = x^2 y", "[2 x y, x^2]"),
    ],
)
def test_accepts_any_equivalent_form(problem, answer):
    report = check(problem, answer)
    assert (report.verdict, report.exit_status, report.first_error) == ("correct", 0, None)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("2 A^T (A x - b) + lambda x", "factor"),
        ("2 A^T (A x - b)", "dropped"),
        ("2 A (A x - b) + 2 lambda x", "shape"),
    ],
)
def test_refutes_a_wrong_answer(answer, kind):
    report = check(RIDGE, answer)
    assert (report.verdict, report.exit_status, report.first_error.kind) == ("wrong", 1, kind)
    assert "Corrected" in str(report)


def test_the_counterexample_is_in_the_page_and_the_json():
    report = check("f(x) = x^3", "3 x")
    example = json.loads(json.dumps(report.to_dict()))["first_error"]["counterexample"]
    assert example in str(report)
    assert example in (
        "at x = 2, the derivative is 12 but the answer is 6",
        "at x = −1, the derivative is 3 but the answer is −3",
    )


def test_restating_the_question_is_no_answer():
    assert check(RIDGE, "grad f").verdict == "incomplete"


@pytest.mark.parametrize(("problem", "answer"), [(RIDGE, "x = x"), (RIDGE, " "), (RIDGE, "x; x")])
def test_refuses_what_is_no_answer(problem, answer):
    with pytest.raises(SymgradError):
        check(problem, answer)
