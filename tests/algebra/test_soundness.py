"""On random formulas with roots, poles and kinks, no rewriting changes a value or loses one."""

from random import Random

import pytest

from symgrad import expr as ex
from symgrad import oracle
from symgrad.algebra import expand, simplify, tidy
from symgrad.analysis import is_positive
from symgrad.calculus.preparation import prepared
from symgrad.notation import read_formula, read_problem

GIVEN = read_problem("f(x, y) = x + y + p; p > 0", [], None, None)
LEAVES = ["x", "x", "y", "p", "(x + 50)", "(y - x)", "(-x)", "(2 x)", "2"]
FORMS = [
    "({a} + {b})", "({a} - {b})", "({a} * {b})", "({a} * {b})", "({a} / {b})", "({a})^2", "({a})^2",
    "({a})^3", "({a})^(-2)", "({a})^(1/2)", "({a})^(3/2)", "({a})^(-1/2)", "({a})^(2/3)", "({a})^y",
    "sqrt({a})", "abs({a})", "sign({a})", "log({a})", "exp({a})", "relu({a})", "({a} * ({a})^y)",
    "(({a})^2)^(1/4) * {a}", "(sqrt({a}) * sqrt({b}))", "(abs({a}) * sign({a}))",
    "log(exp({a}) * {b})", "(sin({a}) / cos({a}))", "({a} / {b} + {b} / {a})",
    "(exp({a}) / (1 + exp({a})))",
    r"\begin{{cases}} {b} * log({a}) & {a} > 0 \\ 0 & \text{{otherwise}} \end{{cases}}",
]  # fmt: skip


def formula(random, depth):
    if not depth or random.random() < 0.15:
        return random.choice(LEAVES)
    return random.choice(FORMS).format(a=formula(random, depth - 1), b=formula(random, depth - 1))


@pytest.mark.parametrize("seed", range(60))
def test_rewriting_keeps_every_value(seed):
    node = read_formula(formula(Random(seed), 2 + seed % 2), GIVEN)
    for form in {rewrite(node) for rewrite in (tidy, simplify, expand, prepared)} - {node}:
        found = oracle.compare(node, form)
        assert not found.different, (node, form, found.counterexample)
        assert not [each for each in found.restrictions if each.side is form], (node, form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("(x^2)^(1/2)", "|x|"), ("sqrt(x^4)", "x²"), ("sqrt(p^2)", "p"), ("(x^2)^(3/2)", "|x|³")],
)
def test_the_root_of_a_square_is_its_size(text, expected):
    assert str(simplify(read_formula(text, GIVEN))) == expected


def test_a_vector_that_is_not_zero_may_have_a_zero_entry():
    vector = ex.Name("v", (ex.TWO, ex.ONE), [ex.Trait.NONZERO])
    assert not is_positive(ex.Power(vector, ex.TWO))
