"""The named losses and regularisers. Each is only a formula, which is derived like any other."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from symgrad.algebra import tidy
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import (
    HALF,
    ONE,
    TWO,
    Apply,
    Derivative,
    E,
    Integral,
    Name,
    Node,
    Number,
    Plus,
    Power,
    Quotient,
    Relation,
    describe,
    minus,
    names_in,
    negative,
    plus,
    power,
    substitute,
    times,
    walk,
)
from symgrad.notation import read_model
from symgrad.solvers.curve import PREDICTION, Curve
from symgrad.solvers.model import Errors
from symgrad.solvers.structure import degree


class NamedLoss(NamedTuple):
    """In y (observed), f (the model's value) and r = y − f."""

    formula: str
    errors: Errors
    link: str = ""  # the function that turns a linear predictor into a mean
    linked: str = ""  # the loss where f is that predictor
    observed: tuple[float, float] = (-float("inf"), float("inf"))


LOSSES = {
    "squared": NamedLoss("(1/2)*(f - y)^2", "residuals"),
    "huber": NamedLoss(
        "{r^2/2 if abs(r) <= delta; delta*(abs(r) - delta/2) otherwise}", "sandwich"
    ),
    "logistic": NamedLoss(
        "-y*log(f) - (1 - y)*log(1 - f)", "likelihood", "sigmoid", "softplus(f) - y*f", (0, 1)
    ),
    "poisson": NamedLoss("f - y*log(f)", "likelihood", "exp", "exp(f) - y*f", (0, float("inf"))),
}
LOSS_LETTERS = ("y", "f", "r", "delta")


def named_loss(text: str) -> NamedLoss:
    return LOSSES.get(text, NamedLoss(text, "sandwich"))


def scalar_model(text: str, columns: tuple[str, ...]) -> Relation:
    statement = read_model(text, columns)
    if array := next((node for node in walk(statement) if not node.is_scalar), None):
        raise ShapeError(
            f"The formulas of a fit are for one row, so they cannot hold {describe(array)}. "
            "For vectors and matrices, use solve."
        )
    return statement


@lru_cache(maxsize=256)
def read_scalar(text: str, columns: tuple[str, ...] = ()) -> Node:
    """A formula in which every word is one name."""
    return scalar_model(f"0 = {text}", columns).right


def loss_formula(text: str, observed: Node, delta: Node, columns: Sequence[Name]) -> Node:
    """In `PREDICTION` and the columns."""
    formula = read_scalar(text, (*LOSS_LETTERS, *(name.text for name in columns)))
    meanings = {"y": observed, "f": PREDICTION, "r": minus(observed, PREDICTION), "delta": delta}
    meanings = {name.text: name for name in columns} | meanings
    names = names_in(formula)
    strange = [name.text for name in names if name.text not in meanings]
    if strange or not {"f", "r"} & {name.text for name in names}:
        raise SymgradError(
            f"The loss {text!r} is not understood. Choose from {', '.join(LOSSES)}, or write a "
            "formula in r (the residual), or in y (the observed value) and f (the model's value)."
        )
    return substitute(formula, {name: meanings[name.text] for name in names})


def linked(statement: Relation, link: str, parameters: Sequence[Name]) -> tuple[Node, Node, Node]:
    """The observed value, its mean, and the predictor that the link turns into the mean.

    A right side that is a polynomial in the parameters is the predictor, as in a generalised linear
    model. Any other is the mean itself.
    """
    observed, right = statement.args
    match link, observed, right:
        case "exp", Apply("log", (count,)), _:
            return count, Apply(link, right), right
        case _, _, Apply(function, (predictor,)) if function == link:
            return observed, right, predictor
        case "exp", _, Power(base, predictor) if base is E:
            return observed, right, predictor
        case "sigmoid", _, Quotient(top, Plus(args=(a, b))) if ONE in (a, b):
            term = b if a is ONE else a
            if (exponent := _exponent(term)) is not None and top in (ONE, term):
                return observed, right, exponent if top is term else tidy(negative(exponent))
    if link and degree(right, parameters) < float("inf"):
        return observed, Apply(link, right), right
    return observed, right, right


def _exponent(node: Node) -> Node | None:
    match node:
        case Apply("exp", (exponent,)):
            return exponent
        case Power(base, exponent) if base is E:
            return exponent
    return None


def _slopes(curve: Curve) -> list[Name]:
    """The parameters but an intercept, which is not shrunk, so that the origin does not matter."""
    pairs = zip(curve.parameters, curve.slopes, strict=True)
    return [name for name, slope in pairs if not isinstance(slope, Number)] or [*curve.parameters]


def _ridge(curve: Curve, span: Callable[[Name], tuple[Node, Node]]) -> Node:
    return times(HALF, plus(*(power(name, TWO) for name in _slopes(curve))))


def _lasso(curve: Curve, span: Callable[[Name], tuple[Node, Node]]) -> Node:
    return plus(*(Apply("abs", name) for name in _slopes(curve)))


def _smoothness(curve: Curve, span: Callable[[Name], tuple[Node, Node]]) -> Node:
    inputs = [name for name in curve.columns if name in curve.formula.free]
    if len(inputs) != 1:
        raise SymgradError(
            f"The smoothness regulariser needs a model of one column, not of {len(inputs)}."
        )
    (x,) = inputs
    return times(HALF, Integral(power(Derivative(curve.formula, x, "d"), TWO), x, *span(x)))


REGULARISERS = {"ridge": _ridge, "lasso": _lasso, "smoothness": _smoothness}
