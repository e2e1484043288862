"""The named regularisers and the user's own, as formulas in the parameters."""

from collections.abc import Mapping

import numpy as np

from symgrad import expr as ex
from symgrad.errors import SymgradError
from symgrad.expr import Name, Node
from symgrad.expr.sympy_bridge import literal
from symgrad.fitting.losses import read_scalar
from symgrad.fitting.regression import Regression


def penalty_of(text: str, regression: Regression, fixed: Mapping[Name, Node]) -> Node:
    if named := REGULARISERS.get(text.strip().lower()):
        return named(regression)
    single = [name for name in regression.layout.names if name.is_scalar]
    known = {name.text: fixed.get(name, name) for name in (*single, *fixed)}
    formula = read_scalar(text, tuple(known))
    names = ex.names_in(formula)
    if not names or any(name.text not in known for name in names):
        raise SymgradError(
            f"The regulariser {text!r} is not understood. Choose from ridge, lasso and "
            f"smoothness, or write a formula in the parameters, {', '.join(known)}."
        )
    return ex.substitute(formula, {name: known[name.text] for name in names})


def _slopes(regression: Regression) -> list[Name]:
    """The parameters but an intercept, which is not shrunk, so that the origin does not matter."""
    model, names = regression.model, regression.layout.names
    level = [k for k, slope in enumerate(model.curve.slopes) if isinstance(slope, ex.Number)]
    groupings = {k: model.groupings.get(model.parameters[k]) for k in level}
    intercepts = [k for k in level if groupings[k] is None] or [
        k for k, grouping in groupings.items() if grouping and not grouping.has_baseline
    ][:1]
    return [name for k, name in enumerate(names) if k not in intercepts] or [*names]


def _ridge(regression: Regression) -> Node:
    """A softmax's coefficients count from their mean over the classes, so that it does not matter
    which class is the first."""
    model, terms = regression.model, []
    for name in _slopes(regression):
        terms.append(_squared(name))
        if model.copies > 1:
            ones = ex.ones((name.shape[1], ex.ONE))
            total = ex.times(name, ones) if name.is_matrix else ex.Total(name)
            terms.append(ex.negative(ex.over(_squared(total), ex.Number(len(model.classes)))))
    return ex.times(ex.HALF, ex.plus(*terms))


def _squared(node: Node) -> Node:
    return ex.power(node if node.is_scalar else ex.Norm(node, ex.TWO), ex.TWO)


def _lasso(regression: Regression) -> Node:
    names = _slopes(regression)
    return ex.plus(*(ex.Apply("abs", n) if n.is_scalar else ex.Norm(n, ex.ONE) for n in names))


def _smoothness(regression: Regression) -> Node:
    """Over the unit interval if the data lies in it, else over the range of the data."""
    model = regression.model
    if len(model.inputs) != 1 or not model.is_plain or model.predictor.free & {*model.constants}:
        raise SymgradError(
            "The smoothness regulariser needs a model of one column of numbers, and no other."
        )
    (x,) = model.inputs
    low, high = (float(end(regression.evaluate(x))) for end in (np.min, np.max))
    span = (ex.ZERO, ex.ONE) if low >= 0 and high <= 1 else (literal(low), literal(high))
    slope = ex.Derivative(model.predictor, x, "d")
    return ex.times(ex.HALF, ex.Integral(ex.power(slope, ex.TWO), x, *span))


REGULARISERS = {"ridge": _ridge, "lasso": _lasso, "smoothness": _smoothness}
