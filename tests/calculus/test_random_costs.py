"""Random costs, written once as text and once as NumPy, so that each checks the other."""

import random

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

import symgrad as sg

SIZES = {"m": 4, "n": 3}
NAMES = {"x": "n", "a": "n", "b": "m", "A": "mn", "X": "mn", "B": "nn", "C": "nm", "c": ""}
LET = [
    f"{name} in R^({' x '.join(shape)})" if shape else f"{name} in R"
    for name, shape in NAMES.items()
]
FUNCTIONS = {
    "tanh({})": "np.tanh({})",
    "sigmoid({})": "expit({})",
    "sin({})": "np.sin({})",
    "exp(sin({}))": "np.exp(np.sin({}))",
    "log(1 + exp({}))": "np.logaddexp(0, {})",
    "max(0, {})": "np.maximum(0, {})",
    "(1 - {})": "(1 - {})",
    "(-{})": "(-{})",
}


def forms(shape, p):
    """(text, NumPy, shapes of the operands) for each way to make a formula of this shape."""
    yield "({} + {})", "({} + {})", [shape, shape]
    yield "({} - 2 {})", "({} - 2 * {})", [shape, shape]
    yield "({} * {})", "({} * {})", ["", shape]
    yield "({} / (1 + {}^2))", "({} / (1 + {}**2))", [shape, ""]
    if shape:
        yield "({} .* {})", "({} * {})", [shape, shape]
        yield "({} * {})", "({} @ {})", [shape[0] + p, p + shape[1:]]
    if len(shape) == 2:
        yield "({}^T)", "({}.T)", [shape[::-1]]
        yield "({} * {}^T)", "np.outer({}, {})", list(shape)
        yield "(diag({}) * {})", "(np.diag({}) @ {})", [shape[0], shape]
        yield "softmax({})", "softmax({}, axis=-1)", [shape]
    if len(shape) == 1:
        yield "softmax({})", "softmax({})", [shape]
        yield "diag({})", "np.diag({})", [shape * 2]
        yield "({} + {})", "({} + {})", [shape, ""]
    if not shape:
        yield "({}^T * {})", "({} @ {})", [p, p]
        yield "(||{}||^2)", "np.sum({}**2)", [p]
        yield "(||{}||_F^2)", "np.sum({}**2)", ["mn"]
        yield "sum({})", "np.sum({})", [p]
        yield "tr({})", "np.trace({})", [p + p]
        yield "logsumexp({})", "logsumexp({})", [p]
        yield f"(sum_{{i=1}}^{p} {{}}_i * tanh({{}}_i))", "np.sum({} * np.tanh({}))", [p, p]
        yield (
            "log(det(I + {0} * {0}^T))",
            f"np.linalg.slogdet(np.eye({SIZES[p]}) + {{0}} @ {{0}}.T)[1]",
            [p + "n"],
        )


def formula(rng, shape, depth):
    leaves = [name for name, own in NAMES.items() if own == shape]
    if depth <= 0:
        name = rng.choice(leaves or ["(A * C)"])
        return name, name.replace("*", "@")
    if rng.random() < 0.25:
        (text, code), shapes = rng.choice(list(FUNCTIONS.items())), [shape]
    else:
        text, code, shapes = rng.choice(list(forms(shape, rng.choice("mn"))))
    parts = [formula(rng, own, depth - rng.choice([1, 1, 2])) for own in shapes]
    text = text.replace("{i=1}", "{{i=1}}").format(*(part[0] for part in parts))
    return text, code.format(*(part[1] for part in parts))


def random_cost(seed):
    rng = random.Random(seed)
    while True:
        text, code = formula(rng, "", rng.choice([2, 3, 3, 4]))
        words = set(code.replace("(", " ").replace(")", " ").replace(".", " ").split())
        if variables := sorted(words & set("xXBc")):
            return text, code, rng.choice(variables)


def differences(code, values, variable):
    scope = {"np": np, "expit": expit, "softmax": softmax, "logsumexp": logsumexp}
    gradient = np.zeros_like(values[variable])
    for place in np.ndindex(gradient.shape):
        step = np.zeros_like(gradient)
        step[place] = 1e-6
        up, down = (
            eval(code, scope | values | {variable: values[variable] + s}) for s in (step, -step)
        )
        gradient[place] = (up - down) / 2e-6
    return gradient


@pytest.mark.parametrize("method", ["partials", "directional", "chain"])
@pytest.mark.parametrize("seed", range(30))
def test_the_gradient_agrees_with_differences(seed, method):
    text, code, variable = random_cost(seed)
    rng = np.random.default_rng(seed)
    values = {
        name: np.asarray(0.6 * rng.normal(size=[SIZES[axis] for axis in shape]))
        for name, shape in NAMES.items()
    }
    derivation = sg.Problem(text, wrt=variable, let=LET).gradient(method)
    assert derivation.verified
    expected = differences(code, values, variable)
    np.testing.assert_allclose(derivation.lambdify()(values), expected, rtol=1e-4, atol=1e-6)
