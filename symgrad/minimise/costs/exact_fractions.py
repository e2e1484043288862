"""Small quadratic costs in exact fractions of the decimals as they were written."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import lcm, mpq, mpz

from symgrad import expr as ex
from symgrad.expr import Node
from symgrad.minimise.curvature import Array

MAX_UNKNOWNS = 24
MAX_NUMBERS = 12_000  # in the design matrix, or in all the arrays of a problem
_MAX_BITS = 2000  # of a column's common denominator
_MAX_TOTAL_BITS = 10_000  # of the normal equations' diagonal and right side


class Irrational(Exception):
    """The value is not a fraction, or not one that is worth the work."""


def fractions(values: Any) -> Any:
    """The shortest decimals that give these floats."""
    exact = [mpq(repr(value)) for value in np.ravel(values).astype(float).tolist()]
    return np.array(exact, object).reshape(np.shape(values))[()]


def _refuse(node: Node) -> Any:
    raise Irrational


def evaluate(
    nodes: Sequence[Node], values: Mapping[ex.Name, Any], otherwise: Callable[[Node], Any] = _refuse
) -> list[Any]:
    """Vectors and matrices are 2-D arrays. A scalar name may hold a whole column of data.

    `otherwise` gives the value of a part that is not rational.
    """

    def by_rule(node: Node) -> Any:
        match node:
            case ex.Number(value):
                return mpq(value)
            case ex.Plus():
                return sum(map(of, node.args))
            case ex.Hadamard():
                return math.prod(map(of, node.args))
            case ex.Times():
                chain = [of(factor) for factor in node.args if not factor.is_scalar]
                product: Any = reduce(np.dot, chain) if chain else 1
                scalars = math.prod(of(factor) for factor in node.args if factor.is_scalar)
                return scalars * (product.item() if chain and node.is_scalar else product)
            case ex.Quotient(top, bottom):
                return of(top) / of(bottom)
            case ex.Power(ex.Norm(body, ex.Number(2)), ex.Number(2)):
                return np.sum(of(body) ** 2)
            case ex.Power(base, ex.Number(exponent)) if exponent in range(-64, 65):
                return of(base) ** int(exponent)
            case ex.Transpose(body):
                return of(body).T
            case ex.Total(body):
                return np.sum(of(body))
            case ex.Inner(left, right):
                return np.sum(of(left) * of(right))
            case ex.Diagonal(body) if not body.is_matrix:
                return np.diag(of(body).ravel())
            case ex.Entry(base, (ex.Number(index),)):
                return of(base).flat[int(index) - node.origins[0]]
            case ex.Identity(args=(count,)):
                return fractions(np.identity(int(of(count))))
            case ex.Ones() | ex.Zeros():
                shape = [int(of(count)) for count in node.shape]
                return fractions(np.full(shape, isinstance(node, ex.Ones)))
        return otherwise(node)

    of = ex.fold(by_rule, {**values})
    try:
        return [of(node) for node in nodes]
    except ZeroDivisionError:
        raise Irrational from None


def weighted_products(rows: Sequence[Array], weights: Any) -> Array:
    """The matrix of Σᵢ weightsᵢ aᵢbᵢ for rows a and b, in whole numbers until the last division."""
    whole, below = zip(*map(_over_one_denominator, [weights, *rows]), strict=True)
    matrix = np.array(whole[1:], object)
    products = (matrix * whole[0]) @ matrix.T
    units = np.array([mpq(1, denominator) for denominator in below], object)
    return products * units[0] * np.outer(units[1:], units[1:])


def _over_one_denominator(column: Array) -> tuple[Array, Any]:
    below = mpz(1)
    for denominator in {value.denominator for value in column}:
        below = lcm(below, denominator)
        if below.bit_length() > _MAX_BITS:
            raise Irrational
    whole = [value.numerator * (below // value.denominator) for value in column]
    return np.array(whole, object), below


class Quadratic(NamedTuple):
    """value + gradient · θ + ½ θᵀ · hessian · θ."""

    value: Any
    gradient: Array
    hessian: Array
    rational: bool = True  # false if some numbers, such as logarithms, were rounded first

    def plus(self, weight: Any, other: Quadratic) -> Quadratic:
        value, gradient, hessian = (self[k] + weight * other[k] for k in range(3))
        return Quadratic(value, gradient, hessian, self.rational and other.rational)

    def minimum(self) -> ExactQuadratic:
        """By Gauss–Jordan elimination, which needs no pivoting on a positive definite matrix."""
        size = len(self.gradient)
        parts = [*self.hessian.diagonal(), *self.gradient]
        if sum(max(abs(x.numerator), x.denominator).bit_length() for x in parts) > _MAX_TOTAL_BITS:
            raise Irrational
        table = np.column_stack([self.hessian, -self.gradient, np.identity(size, object)])
        for k in range(size):
            if table[k, k] <= 0:
                raise Irrational
            pivot = table[k] / table[k, k]
            table -= np.outer(table[:, k], pivot)
            table[k] = pivot
        point = table[:, size]
        value = self.value + self.gradient @ point / 2
        return ExactQuadratic(self, point, value, table[:, size + 1 :].astype(float))


class ExactQuadratic(NamedTuple):
    cost: Quadratic
    point: Array
    value: Any
    inverse_hessian: Array

    @property
    def minimiser(self) -> Array:
        return np.array([_as_fraction(x) for x in self.point], object)

    @property
    def minimum(self) -> Fraction:
        return _as_fraction(self.value)


def _as_fraction(value: Any) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))
