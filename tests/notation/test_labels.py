"""Words and labels in a cost are not taken for powers, products or single numbers."""

import numpy as np
import pytest

from symgrad import Problem
from symgrad.errors import NotationError

u, v = np.array([0.2, 0.5, 0.3]), np.array([0.6, 0.1, 0.4])


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("f(a) = sum_i (y_obs_i - a)^2", {"y_obs": u, "a": 2}, 2 * np.sum(2 - u)),
        ("f(a) = Σᵢ a y_trueᵢ", {"y_true": u, "a": 2}, u.sum()),
        (r"f(a) = Σ_l a y_l^{\text{obs}}", {"y_obs": u, "a": 2}, u.sum()),
        ("f(fit) = np.sum(ref * np.log(ref / fit))", {"ref": u, "fit": v}, -u / v),
        ("LX in R; LY in R; f(x) = x*LX/LY", {"x": 1, "LX": 3, "LY": 4}, 0.75),
        ("f(y) = np.dot(y, k_inv_y)", {"y": u, "k_inv_y": v}, v),
    ],
)
def test_the_gradient_is_the_one_meant(text, values, expected):
    assert Problem(text).gradient().lambdify()(values) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("f(a) = sum_i (y_i^obs - a x_i)^2", "raised-label"),
        ("f(r) = ||r_k^c||^2", "raised-label"),
        ("f(y) = (y * K_inv_y).sum(-1)", "summed-word-became-a-number"),
        ("f(P) = Σᵢ log(Pᵢ[true_classᵢ])", "name-before-square-bracket"),
    ],
)
def test_what_has_two_readings_is_refused(text, code):
    with pytest.raises(NotationError) as refusal:
        Problem(text).gradient()
    assert refusal.value.code == code
