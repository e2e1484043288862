import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from symgrad import Problem
from symgrad.errors import LimitError
from symgrad.expr.sympy_bridge import effort


def endless():
    usual = sys.gettrace()
    with pytest.raises(LimitError, match="does not show that there is no answer"):
        Problem("g(z) = z").work_out("int_0^1 1/(1 + x + x^5) dx")
    return sys.gettrace() is usual


def test_a_search_is_given_up_in_any_thread_and_leaves_the_hook_as_it_was(monkeypatch):
    monkeypatch.setattr(effort, "MAX_CALLS", 100_000)
    assert endless()
    with ThreadPoolExecutor() as pool:
        assert pool.submit(endless).result()


def test_a_huge_power_is_not_multiplied_out():
    with pytest.raises(LimitError, match="exponent of a bracket"):
        Problem("f(x) = (x + 1)^1000000").stationary_points()
