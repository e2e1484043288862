"""The habits of real notes, one at a time. The documents are model-written."""

import pytest

import symgrad as sg


def statuses(text, **options):
    return [finding.status for finding in sg.check(text, **options).findings]


# Each step holds as it stands, and is wrong once `old` is replaced by `new`.
STEPS = {
    "unknown function": (r"$$u = y (1 - h(a)) - (1 - y) h(a) = y - h(a)$$", "y - h", "y + h"),
    "probabilities": (r"$$q = \log(p(a|b) p(b)) = \log p(a|b) + \log p(b)$$", "+", "-"),
    "expectation": (r"$$v = E[(x - E[x])^2] = E[x^2] - E[x]^2$$", "- E[x]^2", "+ E[x]^2"),
    "index set": (r"$$\nabla_c \sum_{i \in S} (a_i - c)^2 = -2\sum_{i \in S} (a_i-c)$$", "-2", "2"),
    "pending derivative": (
        r"$$\frac{\partial}{\partial w} (t - y)^2 = -2 (t - y) \frac{\partial y}{\partial w}$$",
        "-2",
        "-",
    ),
    "undefined macro": (r"$$\frac{d}{dx} \frac{x^2}{\count} = \frac{2x}{\count}$$", "2x", "x"),
    "argmin": (
        r"$$\hat w = \arg\min_w (w-a)^2 + w^2 = \arg\min_w w^2 - a w$$",
        "- a w",
        "+ a w",
    ),
    "where": (r"$$\nabla_w \|Xw - y\|^2 = 2 X^T r$$ where $r = Xw - y$.", "X^T r", "X r"),
}


@pytest.mark.parametrize(("text", "old", "new"), STEPS.values(), ids=STEPS)
def test_a_step_is_judged_with_the_unknown_as_opaque(text, old, new):
    assert statuses(text)[-1] == "holds"
    assert statuses(text.replace(old, new))[-1] == "wrong"


def test_a_stray_bracket_is_forgiven_and_named():
    (finding,) = sg.check(r"$$\frac{d}{dt} \log(1 + t)) = \frac{1}{1 + t}$$").findings
    assert finding.status == "holds" and "bracket" in finding.message


def test_a_case_after_a_comma_belongs_to_its_line():
    softmax = r"$$p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}$$"
    slope = r"$$\frac{\partial p_i}{\partial z_j} = -p_i p_j"
    assert statuses(softmax + slope + r", i \ne j$$") == ["holds"]
    assert statuses(softmax + slope + "$$") == ["doubtful"]


def test_what_words_may_have_stated_is_doubtful_and_hinted():
    found = sg.check(r"By symmetry, $$\nabla_x x^T A x = 2 A x$$").proofreading
    assert [finding.status for finding in found.findings] == ["doubtful"]
    assert found.hints[0].declaration == "A is symmetric"


def test_a_lost_root_is_reported():
    last = sg.check(r"$$f(x) = x^3 - 12x$$ $$f'(x) = 3x^2 - 12 = 0 \iff x = 2$$").findings[-1]
    assert last.status == "doubtful" and "−2" in last.message


def test_an_assumption_that_is_brought_in_is_shown():
    text = r"$$f(x) = \|Ax - c\|^2$$ Since $c = 0$, $$\nabla f = 2 A^T A x$$"
    assert [found.source for found in sg.check(text).proofreading.assumptions] == ["c = 0"]


def test_each_problem_has_its_own_answer():
    text = "# Problem 1\n$$f(x) = x^2$$ $$f'(x) = x$$\n# Problem 2\n$$f(x) = x^3$$ $$f'(x) = 3x^2$$"
    answers = sg.check(text).proofreading.answers
    assert [(a.problem, a.right) for a in answers] == [("Problem 1", False), ("Problem 2", True)]


def test_the_far_side_of_a_kink_is_tried():
    assert statuses(r"$$\frac{d}{dx} \min(x, 30) = 1$$") != ["holds"]


@pytest.mark.parametrize(
    "claim, let",
    [
        ("pinv(A B) = pinv(B) pinv(A)", ["A in R^(m x n)", "B in R^(n x p)"]),
        ("(A pinv(A))^T = pinv(A) A", ["A in R^(m x n)"]),
        (
            "d/dX_ij (g(U(X))) = tr((grad g(U(X))) (d/dX_ij (U(X))))",
            ["X in R^(n x n)", "U: R^(n x n) -> R^(n x n)", "g: R^(n x n) -> R"],
        ),
    ],
)
def test_what_holds_only_for_other_shapes_than_those_declared_does_not_pass(claim, let):
    assert sg.check(claim, let=let).verdict != "correct"


def test_a_line_that_needs_numerator_layout_says_so():
    report = sg.check("d/dA tr(A B) = B", let=["A in R^(n x n)", "B in R^(n x n)"])
    assert report.conditions == ["derivatives are in numerator layout"]
