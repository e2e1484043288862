"""The regulariser of a fit as a `Cost`."""

from fractions import Fraction
from functools import cache, lru_cache

import numpy as np

from symgrad.calculus import evaluate_derivatives
from symgrad.expr import TWO, Integral, Name, Node, Number, Power, Times, power, times
from symgrad.solvers.cost import Cost
from symgrad.solvers.curvature import Array
from symgrad.solvers.curve import PREDICTION, compiled_curve, compiled_loss
from symgrad.solvers.formula import FormulaCost, derived_formulas
from symgrad.solvers.layout import Layout
from symgrad.solvers.rows import Quadrature

_NODES = 128  # exact for the square of a polynomial of degree 127
_WEIGHT = Name("weight of the node")


def penalty_cost(penalty: Node, layout: Layout) -> tuple[Cost, Array]:
    """Its smooth part, and the weights of its L1 term."""
    match penalty:
        case Times(
            args=(Number(factor), Integral(Power(body, Number(2)), x, Number(a), Number(b)))
        ):
            return _integral_of_square(body, x, factor, a, b, layout), np.zeros(layout.size)
    cost = FormulaCost(derived_formulas(penalty, layout.names), layout, {})
    return cost, cost.l1_weights()


def _integral_of_square(
    body: Node, x: Name, factor: Fraction, lower: Fraction, upper: Fraction, layout: Layout
) -> Cost:
    """As rows of least squares, so that a stable factorisation takes them with the data."""
    nodes, weights = _gauss_legendre()
    half = float(upper - lower) / 2
    curve = compiled_curve(_without_derivatives(body), layout.names, (x, _WEIGHT))
    loss = compiled_loss(times(_WEIGHT, power(PREDICTION, TWO)), (x, _WEIGHT))
    return Quadrature(
        curve, loss, [float(lower) + half * (nodes + 1), float(factor) * half * weights]
    )


_without_derivatives = lru_cache(maxsize=64)(evaluate_derivatives)


@cache
def _gauss_legendre() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(_NODES)
