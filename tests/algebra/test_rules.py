import pytest

from symgrad import oracle
from symgrad.algebra import tidy
from symgrad.algebra.rules import rewritten
from symgrad.algebra.simplification import RULES
from symgrad.calculus.preparation import split_logarithm
from symgrad.expr import unfold
from symgrad.notation import read_problem


@pytest.mark.parametrize("rule", [*RULES, split_logarithm], ids=lambda rule: rule.rewrite.__name__)
def test_each_rule_changes_its_example_and_keeps_its_value(rule):
    before = tidy(unfold(read_problem(rule.example).cost))
    after = rewritten(before, (rule,))
    assert after is not before
    assert oracle.compare(before, after).equal
