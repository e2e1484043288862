"""Deriving a cost that neither side has seen."""

import gc
from functools import partial
from statistics import geometric_mean

import numpy as np
import sympy
from sympy.core.cache import clear_cache

import symgrad as sg
from tests.benchmarks.timing import duration, python, timed

ROWS, FEATURES = 4, 3  # of the data on which the answers are compared

# A loss of the score z and the target y, as text and in SymPy. The number c is new in every round.
LOSSES = {
    "squares": ("({z} - {c} y_i)^2", lambda z, y, c: (z - c * y) ** 2),
    "logistic": (
        "log(1 + exp(-{c} y_i {z}))",
        lambda z, y, c: sympy.log(1 + sympy.exp(-c * y * z)),
    ),
    "Poisson": ("(exp({z}) - {c} y_i {z})", lambda z, y, c: sympy.exp(z) - c * y * z),
    "tanh unit": ("({c} tanh({z}) - y_i)^2", lambda z, y, c: (c * sympy.tanh(z) - y) ** 2),
}

w, X, y = map(sympy.IndexedBase, "wXy")
i, j, k, n, d = sympy.symbols("i j k n d", integer=True)


def by_symgrad(text, c):
    loss = text.format(z="(sum_{j=1}^d X_{ij} w_j)", c=c)
    return sg.Problem("sum_{i=1}^n " + loss, wrt="w").gradient()


def by_sympy(loss, c):
    score = sympy.Sum(X[i, j] * w[j], (j, 1, d))
    return sympy.Sum(loss(score, y[i], c), (i, 1, n)).diff(w[k]).doit()


def agree(derivation, partial_derivative):
    random = np.random.default_rng(0)
    shapes = {w: FEATURES, X: (ROWS, FEATURES), y: ROWS}
    arrays = {name: random.normal(size=shape) for name, shape in shapes.items()}
    entries = {
        name[tuple(np.add(place, 1))]: value
        for name, array in arrays.items()
        for place, value in np.ndenumerate(array)
    }
    sized = partial_derivative.subs({n: ROWS, d: FEATURES})
    expected = [float(sized.subs(k, 1 + at).doit().xreplace(entries)) for at in range(FEATURES)]
    assert derivation.verified
    found = derivation.lambdify()({str(name): array for name, array in arrays.items()})
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def cold(work):
    """SymPy's cache holds parts of the last cost, and symgrad's nodes live until collected."""
    clear_cache()
    gc.collect()
    return timed(work)


def derivation(bench):
    ratios = []
    for name, (text, loss) in LOSSES.items():
        agree(by_symgrad(text, 2), by_sympy(loss, 2))
        rounds = [
            (cold(partial(by_symgrad, text, c)), cold(partial(by_sympy, loss, c)))
            for c in range(3, 3 + bench.rounds)
        ]
        own, peer = map(min, zip(*rounds, strict=True))
        ratios.append(bench.compare(f"parse, derive and verify, {name}", own, "SymPy", peer))
    mean = geometric_mean(ratios)
    bench.report("parse, derive and verify, geometric mean", f"{mean:47.2f}×", "2×", mean >= 2)


def derive_command(bench):
    ours = partial(python, "-m", "symgrad", "derive", "f(x) = ||A x - b||^2")
    assert "2Aᵀ(Ax − b)" in ours()
    own, peer = bench.fastest(ours, partial(python, "-c", "import sympy, numpy"))
    figures = (
        f"{duration(own):>9}  {'imports alone':>18} {duration(peer):>9} {own / peer:7.2f} of it"
    )
    bench.report("symgrad derive, whole process", figures, "≤ 1.6", own <= 1.6 * peer)
