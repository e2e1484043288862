import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy

import symgrad as sg


def test_loading_every_module_changes_nothing_for_the_process():
    program = """
import gc, pkgutil, signal, sys, warnings
import gmpy2, matplotlib, numpy, pandas, scipy.optimize, sympy

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    settings = numpy.geterr(), numpy.get_printoptions(), repr(gmpy2.get_context().precision)
    return sys.getrecursionlimit(), gc.get_threshold(), sys.excepthook, handlers, settings

before = state()
import symgrad
for module in pkgutil.walk_packages(symgrad.__path__, "symgrad."):
    if module.name != "symgrad.__main__":
        __import__(module.name)
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_deep_formula_works_and_leaves_the_limit_as_it_was():
    limit, depth = sys.getrecursionlimit(), 120
    stages = [f"z_{k} = sin(z_{k - 1}) + x" for k in range(2, depth + 1)]
    problem = sg.Problem("; ".join(["z_1 = x", *stages, f"L = z_{depth}"]), wrt="x")
    derivation = problem.gradient(detail="brief")
    z, slope = 0.3, 1.0
    for _ in stages:
        z, slope = np.sin(z) + 0.3, np.cos(z) * slope + 1
    assert derivation.lambdify()(x=0.3) == pytest.approx(slope)
    assert "z₁₂₀" in str(derivation) and "120" in derivation.latex()
    assert sympy.latex(derivation.steps[-1].formula)
    assert sys.getrecursionlimit() == limit


def test_the_limit_comes_back_after_errors_and_threads():
    def refuse(_):
        with pytest.raises(sg.SymgradError):
            sg.Problem("f(x) = ||A x - b")

    limit = sys.getrecursionlimit()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(refuse, range(40)))
    assert sys.getrecursionlimit() == limit


def test_a_function_under_check_runs_with_the_users_own_limit():
    seen = set()

    def gradient(x):
        seen.add(sys.getrecursionlimit())
        return 2 * x

    assert sg.Problem("f(x) = x^T x").check(gradient).verdict == "correct"
    assert seen == {sys.getrecursionlimit()}
