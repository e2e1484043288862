"""Value and gradient, against JAX once it has compiled, with all its arguments on the device."""

from functools import partial
from itertools import chain
from statistics import geometric_mean

import jax
import jax.numpy as jnp
import numpy as np

import symgrad as sg
from tests.benchmarks.timing import duration

ROWS = (100, 1000, 10_000, 100_000, 1_000_000)
FEATURES, CLASSES = 20, 5


def regression(random, rows):
    X = random.normal(size=(rows, FEATURES))
    w = random.normal(size=FEATURES) / 4
    return w / 2, {"X": X, "y": X @ w + random.normal(size=rows)}


def classification(random, rows):
    w, data = regression(random, rows)
    return w, data | {"y": np.float64(data["y"] > 0)}


def counts(random, rows):
    w, data = regression(random, rows)
    return w, data | {"y": np.float64(random.poisson(2, rows))}


def classes(random, rows):
    labels = np.eye(CLASSES)[random.integers(CLASSES, size=rows)]
    X = random.normal(size=(rows, FEATURES))
    return random.normal(size=(FEATURES, CLASSES)) / 4, {"X": X, "Y": labels}


def decay(random, rows):
    t = random.uniform(0, 5, rows)
    return np.array([2, 0.7, 0.4]), {"t": t, "y": 3 * np.exp(-t) + random.normal(size=rows)}


def jax_logistic(w, X, y):
    z = X @ w
    return jnp.sum(jax.nn.softplus(z) - y * z)


COSTS = {
    "ridge": (
        "f(w) = ||X w - y||^2 + 0.1 ||w||^2",
        lambda w, X, y: jnp.sum((X @ w - y) ** 2) + 0.1 * w @ w,
        regression,
    ),
    "logistic": (
        "f(w) = -sum_{i=1}^n (y_i log(sigmoid(w^T x_i)) + (1 - y_i) log(1 - sigmoid(w^T x_i)))",
        jax_logistic,
        classification,
    ),
    "Poisson": (
        "f(w) = sum(exp(X w)) - y^T X w",
        lambda w, X, y: jnp.sum(jnp.exp(X @ w) - y * (X @ w)),
        counts,
    ),
    "softmax": (
        "f(W) = -sum(Y .* log(softmax(X W)))",
        lambda W, X, Y: -jnp.sum(Y * jax.nn.log_softmax(X @ W)),
        classes,
    ),
    "decay curve": (
        "f(a, k, c) = sum_{i=1}^n (a exp(-k t_i) + c - y_i)^2",
        lambda p, t, y: jnp.sum((p[0] * jnp.exp(-p[1] * t) + p[2] - y) ** 2),
        decay,
    ),
}


def agree(ours, theirs):
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, other, rtol=0, atol=1e-10 * np.abs(other).max())


def finished(function, *arguments):
    value, gradient = function(*arguments)
    return value, gradient.block_until_ready()


def objective(bench):
    ratios = {name: [] for name in COSTS}
    for name, (text, cost, sample) in COSTS.items():
        problem, compiled = sg.Problem(text), jax.jit(jax.value_and_grad(cost))
        for rows in ROWS:
            point, data = sample(np.random.default_rng(0), rows)
            ours = partial(problem.objective(data), point)
            theirs = partial(finished, compiled, *map(jnp.asarray, (point, *data.values())))
            title = f"objective, {name}, {rows:,} rows"
            ratios[name].append(bench.race(title, ours, {"JAX": theirs}, agree, goal=1))
    mean = geometric_mean(chain(*ratios.values()))
    bench.report("objective, geometric mean", f"{mean:47.2f}×", "2×", mean >= 2)
    # A sum of squares reads its rows only once, which outweighs all the other ratios.
    mean = geometric_mean(chain(*(own for name, own in ratios.items() if name != "ridge")))
    bench.report("objective, geometric mean without ridge", f"{mean:47.2f}×")
    point, data = regression(np.random.default_rng(0), ROWS[-1])
    [seconds] = bench.fastest(lambda: sg.Problem(COSTS["ridge"][0]).objective(data)(point))
    bench.report(f"objective, ridge, {ROWS[-1]:,} rows, first call", f"{duration(seconds):>9}")
