"""A regulariser, added to a program: its smooth part to the cost, its L1 term to the limits."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np

from symgrad.calculus import evaluate_derivatives
from symgrad.expr import TWO, Integral, Name, Node, Number, Power, Times, power, times
from symgrad.minimise.costs.cost import Blend, Cost
from symgrad.minimise.costs.exact_fractions import Irrational, Quadratic
from symgrad.minimise.costs.formula import FormulaCost, derived_formulas
from symgrad.minimise.costs.row_formulas import PREDICTION, Curve
from symgrad.minimise.costs.rows import RowCost
from symgrad.minimise.curvature import Array
from symgrad.minimise.program import Program
from symgrad.minimise.unknowns import Unknowns

_NODES = 128  # exact for the square of a polynomial of degree 127
_WEIGHT = Name("weight of the node")


def penalised(program: Program, penalty: Node, strength: float) -> Program:
    """With `strength` times a formula in the unknowns added to the cost."""
    smooth, weights = _parts(penalty, program.layout)
    return replace(
        program,
        cost=Blend((1.0, program.cost), (strength, smooth)),
        limits=replace(program.limits, weights=strength * weights),
    )


def _parts(penalty: Node, layout: Unknowns) -> tuple[Cost, Array]:
    """Its smooth part, and the weights of its L1 term."""
    match penalty:
        case Times(
            args=(Number(factor), Integral(Power(body, Number(2)), x, Number(a), Number(b)))
        ):
            return _integral_of_square(body, x, factor, a, b, layout), np.zeros(layout.size)
    cost = FormulaCost(derived_formulas(penalty, layout.names), layout, {})
    return cost, cost.l1_weights()


def _integral_of_square(
    body: Node, x: Name, factor: Fraction, lower: Fraction, upper: Fraction, layout: Unknowns
) -> Cost:
    """As rows of least squares, so that a stable factorisation takes them with the data."""
    nodes, weights = _gauss_legendre()
    half = float(upper - lower) / 2
    curve = _compiled_curve(_without_derivatives(body), layout.names, (x, _WEIGHT))
    loss = times(_WEIGHT, power(PREDICTION, TWO))
    return Quadrature(
        curve, loss, [float(lower) + half * (nodes + 1), float(factor) * half * weights]
    )


_compiled_curve = lru_cache(maxsize=64)(Curve)
_without_derivatives = lru_cache(maxsize=64)(evaluate_derivatives)


@cache
def _gauss_legendre() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(_NODES)


class Quadrature(RowCost):
    """An integral as a weighted sum. Its rows are not observations, so they are never sampled."""

    def __init__(self, curve: Curve, loss: Node, columns: Sequence[Array]) -> None:
        super().__init__(curve, loss, columns)
        self.rows = 0

    def sample(self, rows: Array) -> Cost:
        return self

    def in_fractions(self) -> Quadratic:
        raise Irrational
