"""The named losses and regularisers. Each is only a formula, which is derived like any other."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from symgrad import expr as ex
from symgrad.algebra import tidy
from symgrad.analysis import degree
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import Node
from symgrad.fitting.model import Errors
from symgrad.minimise import PREDICTION, Curve
from symgrad.notation import read_model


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


def scalar_model(text: str, columns: tuple[str, ...]) -> ex.Relation:
    statement = read_model(text, columns)
    if array := next((node for node in ex.walk(statement) if not node.is_scalar), None):
        raise ShapeError(
            f"The formulas of a fit are for one row, so they cannot hold {ex.describe(array)}. "
            "For vectors and matrices, use solve."
        )
    return statement


@lru_cache(maxsize=256)
def read_scalar(text: str, columns: tuple[str, ...] = ()) -> Node:
    """A formula in which every word is one name."""
    return scalar_model(f"0 = {text}", columns).right


def loss_formula(text: str, observed: Node, delta: Node, columns: Sequence[ex.Name]) -> Node:
    """In `PREDICTION` and the columns."""
    formula = read_scalar(text, (*LOSS_LETTERS, *(name.text for name in columns)))
    meanings = {"y": observed, "f": PREDICTION, "r": ex.minus(observed, PREDICTION), "delta": delta}
    meanings = {name.text: name for name in columns} | meanings
    names = ex.names_in(formula)
    strange = [name.text for name in names if name.text not in meanings]
    if strange or not {"f", "r"} & {name.text for name in names}:
        raise SymgradError(
            f"The loss {text!r} is not understood. Choose from {', '.join(LOSSES)}, or write a "
            "formula in r (the residual), or in y (the observed value) and f (the model's value)."
        )
    return ex.substitute(formula, {name: meanings[name.text] for name in names})


def linked(
    statement: ex.Relation, link: str, parameters: Sequence[ex.Name]
) -> tuple[Node, Node, Node]:
    """The observed value, its mean, and the predictor that the link turns into the mean.

    A right side that is a polynomial in the parameters is the predictor, as in a generalised linear
    model. Any other is the mean itself.
    """
    observed, right = statement.args
    match link, observed, right:
        case "exp", ex.Apply("log", (count,)), _:
            return count, ex.Apply(link, right), right
        case _, _, ex.Apply(function, (predictor,)) if function == link:
            return observed, right, predictor
        case "exp", _, ex.Power(base, predictor) if base is ex.E:
            return observed, right, predictor
        case "sigmoid", _, ex.Quotient(top, ex.Plus(args=(a, b))) if ex.ONE in (a, b):
            term = b if a is ex.ONE else a
            if (exponent := _exponent(term)) is not None and top in (ex.ONE, term):
                return observed, right, exponent if top is term else tidy(ex.negative(exponent))
    if link and degree(right, parameters) < float("inf"):
        return observed, ex.Apply(link, right), right
    return observed, right, right


def _exponent(node: Node) -> Node | None:
    match node:
        case ex.Apply("exp", (exponent,)):
            return exponent
        case ex.Power(base, exponent) if base is ex.E:
            return exponent
    return None


def _slopes(curve: Curve) -> list[ex.Name]:
    """The parameters but an intercept, which is not shrunk, so that the origin does not matter."""
    pairs = zip(curve.parameters, curve.slopes, strict=True)
    return [name for name, slope in pairs if not isinstance(slope, ex.Number)] or [
        *curve.parameters
    ]


def _ridge(curve: Curve, span: Callable[[ex.Name], tuple[Node, Node]]) -> Node:
    return ex.times(ex.HALF, ex.plus(*(ex.power(name, ex.TWO) for name in _slopes(curve))))


def _lasso(curve: Curve, span: Callable[[ex.Name], tuple[Node, Node]]) -> Node:
    return ex.plus(*(ex.Apply("abs", name) for name in _slopes(curve)))


def _smoothness(curve: Curve, span: Callable[[ex.Name], tuple[Node, Node]]) -> Node:
    inputs = [name for name in curve.columns if name in curve.formula.free]
    if len(inputs) != 1:
        raise SymgradError(
            f"The smoothness regulariser needs a model of one column, not of {len(inputs)}."
        )
    (x,) = inputs
    return ex.times(
        ex.HALF, ex.Integral(ex.power(ex.Derivative(curve.formula, x, "d"), ex.TWO), x, *span(x))
    )


REGULARISERS = {"ridge": _ridge, "lasso": _lasso, "smoothness": _smoothness}
