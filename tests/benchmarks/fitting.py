"""Solving and fitting."""

import json
import tracemalloc
from functools import cache, partial

import numpy as np
from scipy.optimize import curve_fit
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

import symgrad as sg
from tests.benchmarks.timing import python

MANY, FEATURES = 1_000_000, 20
SQUARES = "f(w) = ||X w - y||^2"
RIDGE = "f(w) = ||X w - y||^2 + 10 ||w||^2"
LOGISTIC = "f(w) = sum_{i=1}^n (log(1 + exp(w^T x_i)) - y_i w^T x_i)"
DECAY, START = "y = a*exp(-k*t) + c", {"a": 1, "k": 0.5, "c": 0}


def within(tolerance):
    return partial(np.testing.assert_allclose, rtol=tolerance, atol=tolerance)


@cache
def regression(rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, FEATURES))
    return X, X @ random.normal(size=FEATURES) / 3 + random.logistic(size=rows)


def curve(rows):
    t = np.linspace(0, 5, rows)
    return {"t": t, "y": 3 * np.exp(-1.3 * t) + 0.5 + np.random.default_rng(0).normal(0, 0.1, rows)}


def solver(cost, X, y, **options):
    problem = sg.Problem(cost)
    return lambda: problem.solve({"X": X, "y": y}, **options).params["w"]


def least_squares(bench):
    X, y = regression(MANY)
    peers = {
        "scikit-learn": lambda: LinearRegression(fit_intercept=False).fit(X, y).coef_,
        "lstsq": lambda: np.linalg.lstsq(X, y)[0],
    }
    bench.race("least squares, 1e6 × 20", solver(SQUARES, X, y), peers, within(1e-10), goal=4)


def ridge(bench):
    X, y = regression(MANY)
    peers = {"scikit-learn": lambda: Ridge(10, fit_intercept=False).fit(X, y).coef_}
    bench.race("ridge, 1e6 × 20", solver(RIDGE, X, y), peers, within(1e-10), goal=2)


def logistic(bench):
    X, scores = regression(MANY)
    y = np.float64(scores > 0)

    def peer(method):
        model = LogisticRegression(C=np.inf, fit_intercept=False, solver=method, tol=1e-8)
        return model.fit(X, y).coef_[0]

    peers = {method: partial(peer, method) for method in ("lbfgs", "newton-cholesky", "newton-cg")}
    bench.race("logistic fit, 1e6 × 20", solver(LOGISTIC, X, y), peers, within(1e-6), goal=3)


def descent(bench):
    import jax

    X, y = regression(10_000)
    rate, steps = 1e-7, 1000  # so small a rate that every step still moves

    @jax.jit
    def loop(X, y):
        gradient = jax.grad(lambda w: jax.numpy.sum((X @ w - y) ** 2))
        return jax.lax.fori_loop(0, steps, lambda _, w: w - rate * gradient(w), np.zeros(FEATURES))

    ours = solver(SQUARES, X, y, method="gd", learning_rate=rate, steps=steps)
    arrays = jax.numpy.asarray(X), jax.numpy.asarray(y)
    peers = {"JAX fori_loop": lambda: loop(*arrays).block_until_ready()}
    bench.race("1000 descent steps, 1e4 × 20", ours, peers, within(1e-10), goal=20)


def by_symgrad(data, model=DECAY):
    params = sg.fit(model, data, start=START).params
    return [params[name] for name in START]


def by_scipy(data):
    starts = list(START.values())
    return curve_fit(lambda t, a, k, c: a * np.exp(-k * t) + c, data["t"], data["y"], starts)[0]


def nonlinear(bench):
    for rows, goal in ((50, None), (20_000, 2), (MANY, 5)):
        data = curve(rows)
        ours, peers = partial(by_symgrad, data), {"curve_fit": partial(by_scipy, data)}
        bench.race(f"nonlinear fit, model seen, {rows:,} rows", ours, peers, within(1e-5), goal)
    data, powers = curve(50), iter(range(2, 10**6))

    def new_model():
        name = f"t{next(powers)}"
        return by_symgrad({name: data["t"], "y": data["y"]}, DECAY.replace("*t", f"*{name}"))

    peers = {"curve_fit": partial(by_scipy, data)}
    bench.race("nonlinear fit, new model, 50 rows", new_model, peers, within(1e-5))


def category(bench):
    import pandas
    from statsmodels.formula.api import ols

    random, rows = np.random.default_rng(0), 100_000
    level, x = random.integers(200, size=rows), random.normal(size=rows)
    y = level % 7 + x + random.normal(size=rows)
    frame = pandas.DataFrame({"shop": [f"shop {k}" for k in level], "x": x, "y": y})

    def ours():
        return sorted(sg.fit("y ~ x + shop", frame).stderr.values())

    peers = {"statsmodels": lambda: sorted(ols("y ~ x + shop", frame).fit().bse)}
    bench.race("a category of 200 levels, 1e5 rows", ours, peers, within(1e-9), goal=2)


SCRIPT = """
import sys, pandas
from sklearn.linear_model import LinearRegression
table = pandas.read_csv(sys.argv[1])
model = LinearRegression().fit(table[["u", "v", "w"]], table["y"])
print(model.intercept_, *model.coef_)
"""


def fit_command(bench):
    X, y = regression(MANY)
    path = bench.folder / "large.csv"
    np.savetxt(path, np.column_stack([X[:, :3], y]), "%.6f", ",", header="u,v,w,y", comments="")

    def ours():
        printed = python("-m", "symgrad", "fit", "y = a + b*u + c*v + d*w", path, "--json")
        return [json.loads(printed)["params"][name] for name in "abcd"]

    peers = {"pandas + sklearn": lambda: np.array(python("-c", SCRIPT, path).split(), float)}
    bench.race("symgrad fit, CSV of 1e6 rows, whole process", ours, peers, within(1e-9), goal=1)


def memory(bench):
    X, y = regression(MANY)
    labels, data = np.float64(y > 0), curve(MANY)
    objective = partial(sg.Problem(LOGISTIC).objective, {"X": X, "y": labels})
    works = {
        "least squares": (solver(SQUARES, X, y), [X, y]),
        "logistic fit": (solver(LOGISTIC, X, labels), [X, y]),
        "logistic objective": (lambda: objective()(np.ones(FEATURES)), [X, y]),
        "nonlinear fit": (partial(by_symgrad, data), data.values()),
    }
    for name, (work, arrays) in works.items():
        work()  # so that imports are not counted
        tracemalloc.start()
        work()
        share = tracemalloc.get_traced_memory()[1] / sum(array.nbytes for array in arrays)
        tracemalloc.stop()
        figure = f"{share:9.2f} of the input"
        bench.report(f"memory, {name}, 1e6 rows", figure, "< 1", share < 1)
