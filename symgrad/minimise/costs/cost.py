"""What every method minimises: a smooth function of one flat vector."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from symgrad.minimise.costs.exact_fractions import Irrational, Quadratic, fractions
from symgrad.minimise.curvature import Array, Curvature, weighted_sum


class Local(NamedTuple):
    value: float
    gradient: Array
    curvature: Curvature


class Cost(ABC):
    linear = False
    quadratic = False
    has_corners = False  # kinks that the minimum may rest on, besides those of an L1 term
    has_gauss_newton = False  # whether `local` has a cheaper answer that is not `exact`
    rows = 0  # how many observations it sums over, if it can be sampled

    @property
    def convex(self) -> bool:
        """Whether that is known."""
        return False

    @property
    def may_have_kinks(self) -> bool:
        return True

    def value_at(self, point: Array) -> float:
        return self.slope(point)[0]

    @abstractmethod
    def slope(self, point: Array) -> tuple[float, Array]:
        """The value and the gradient. Outside the domain, the value is not finite."""

    @abstractmethod
    def local(self, point: Array, exact: bool = True) -> Local:
        """The same with the Hessian, or with Gauss–Newton's part of it."""

    def sample(self, rows: Array) -> Cost:
        """An estimate of the whole cost from these rows."""
        return self

    def in_fractions(self) -> Quadratic:
        """A quadratic cost exactly, by its derived gradient and Hessian at 0."""
        raise Irrational


class Blend(Cost):
    """A weighted sum of costs."""

    def __init__(self, *parts: tuple[float, Cost]) -> None:
        self.parts = parts
        self.quadratic = all(part.quadratic for _, part in parts)
        self.has_gauss_newton = any(part.has_gauss_newton for _, part in parts)
        self.has_corners = any(part.has_corners for _, part in parts)
        self.rows = max(part.rows for _, part in parts)

    def slope(self, point: Array) -> tuple[float, Array]:
        return self._total([part.slope(point) for _, part in self.parts])

    def local(self, point: Array, exact: bool = True) -> Local:
        found = [part.local(point, exact) for _, part in self.parts]
        curvatures = [(w, own.curvature) for (w, _), own in zip(self.parts, found, strict=True)]
        return Local(*self._total([own[:2] for own in found]), weighted_sum(curvatures))

    def sample(self, rows: Array) -> Cost:
        return Blend(*((weight, part.sample(rows)) for weight, part in self.parts))

    def in_fractions(self) -> Quadratic:
        total = Quadratic(0, np.array(0, object), np.array(0, object))
        for weight, part in self.parts:
            total = total.plus(fractions(weight), part.in_fractions())
        return total

    def _total(self, slopes: list[tuple[float, Array]]) -> tuple[float, Array]:
        value, gradient = 0.0, np.zeros(len(slopes[0][1]))
        for (weight, _), (own_value, own_gradient) in zip(self.parts, slopes, strict=True):
            value += weight * own_value
            gradient += weight * own_gradient
        return value, gradient


class Frozen(Cost):
    """A cost whose curvature is taken as known: exactly so if it is quadratic."""

    def __init__(self, cost: Cost, curvature: Curvature) -> None:
        self.cost, self.curvature, self.quadratic = cost, curvature, cost.quadratic

    def slope(self, point: Array) -> tuple[float, Array]:
        return self.cost.slope(point)

    def local(self, point: Array, exact: bool = True) -> Local:
        return Local(*self.slope(point), self.curvature)


class Expansion(Cost):
    """A quadratic cost by its Taylor series at one point, so that the data is read only once."""

    quadratic = True

    def __init__(self, local: Local, centre: Array) -> None:
        self.centre = centre
        self.value, self.gradient, self.curvature = local

    def values(self, points: Array) -> Array:
        """The cost at each row of `points`."""
        moves = points - self.centre
        mean_slopes = self.gradient + 0.5 * (moves @ self.curvature.hessian)
        return self.value + np.einsum("ij,ij->i", moves, mean_slopes)

    def slope(self, point: Array) -> tuple[float, Array]:
        move = point - self.centre
        gradient = self.gradient + self.curvature.hessian @ move
        return self.value + 0.5 * float((self.gradient + gradient) @ move), gradient

    def local(self, point: Array, exact: bool = True) -> Local:
        return Local(*self.slope(point), self.curvature)


class Restricted(Cost):
    """A cost on the plane origin + basis · point, where linear constraints hold."""

    def __init__(self, cost: Cost, origin: Array, basis: Array) -> None:
        self.cost, self.origin, self.basis = cost, origin, basis
        self.quadratic, self.rows = cost.quadratic, cost.rows
        self.has_gauss_newton = cost.has_gauss_newton

    @property
    def convex(self) -> bool:
        return self.cost.convex

    @property
    def may_have_kinks(self) -> bool:
        return self.cost.may_have_kinks

    def slope(self, point: Array) -> tuple[float, Array]:
        value, gradient = self.cost.slope(self.origin + self.basis @ point)
        return value, gradient @ self.basis

    def local(self, point: Array, exact: bool = True) -> Local:
        basis = self.basis
        value, gradient, whole = self.cost.local(self.origin + basis @ point, exact)
        curvature = Curvature(
            basis.T @ whole.matrix @ basis,
            whole.root and (lambda: whole.factor @ basis),
            None if whole.bend is None else basis.T @ whole.bend @ basis,
        )
        return Local(value, gradient @ basis, curvature)

    def sample(self, rows: Array) -> Cost:
        return Restricted(self.cost.sample(rows), self.origin, self.basis)
