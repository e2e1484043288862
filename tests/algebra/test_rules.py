import pytest

from symgrad import oracle
from symgrad.algebra import tidy
from symgrad.algebra.rules import rewritten
from symgrad.algebra.simplification import RULES
from symgrad.calculus.preparation import free_exponent, split_logarithm
from symgrad.notation import read_formula, read_problem


@pytest.mark.parametrize(
    "rule", [*RULES, split_logarithm, free_exponent], ids=lambda rule: rule.rewrite.__name__
)
def test_each_rule_changes_its_example_and_keeps_its_value(rule):
    declarations, _, formula = rule.example.rpartition(";")
    before = tidy(read_formula(formula, read_problem(declarations)))
    after = rewritten(before, (rule,))
    assert after is not before
    assert oracle.compare(before, after).equal
