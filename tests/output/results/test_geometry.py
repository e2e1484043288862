import numpy as np
import pytest
from matplotlib.figure import Figure

from symgrad.errors import SymgradError
from symgrad.problem import Problem

LEAST_SQUARES = "f(x) = ||A x - b||^2"


def test_the_slice_and_its_tangent():
    ax = Figure().subplots()
    problem = Problem("f(x, y) = x^2 y")
    assert problem.plot("slice", {"x": 1, "y": 2}, ax, direction=[3, 4], reach=0.5) is ax
    (steps, heights), (ends, tangent), _ = (line.get_data() for line in ax.lines)
    assert heights == pytest.approx((1 + 3 * steps) ** 2 * (2 + 4 * steps))
    assert (steps[-1], list(tangent)) == (0.5, pytest.approx(2 + 16 * ends))


def test_the_slice_runs_up_the_gradient_unless_told():
    ax = Problem("f(x) = x^T x").plot("slice", {"x": [3, 4]})
    steps, heights = ax.lines[0].get_data()
    assert heights == pytest.approx((5 + steps) ** 2)


def test_the_projection_is_to_scale():
    ax = Problem(LEAST_SQUARES).plot("projection", {"A": [[1, 1], [1, 2], [1, 3]], "b": [3, 0, 0]})
    along, across = next(text.xy for text in ax.texts if text.get_text() == "b")
    nearest, residual = np.array([2.5, 1, -0.5]), np.array([0.5, -1, 0.5])
    assert across / along == pytest.approx(np.linalg.norm(residual) / np.linalg.norm(nearest))


@pytest.mark.parametrize(
    ("cost", "kind", "at", "options", "expected"),
    [
        ("f(x) = x^T x", "slice", {"x": [0, 0]}, {}, "give a direction"),
        ("f(x) = x^T x", "slice", {"x": [0, 1]}, {"direction": [1]}, "2 numbers"),
        ("f(x) = x^T x", "slice", {"x": [0, 1]}, {"reach": 0}, "positive"),
        ("f(x) = x^T x", "slice", {"x": [0, 1]}, {"colour": 0}, "not colour"),
        ("f(x) = log(x)", "slice", {"x": -1}, {}, "not finite"),
        ("f(x) = x^T x", "contours", {}, {}, "slice, projection"),
        (LEAST_SQUARES, "projection", {"A": [[1, 2], [3, 4]]}, {}, "b"),
        (LEAST_SQUARES + " + x^T x", "projection", {}, {}, "of the form"),
    ],
)
def test_refusals(cost, kind, at, options, expected):
    with pytest.raises(SymgradError, match=expected):
        Problem(cost).plot(kind, at, **options)
