"""Formulas for one row of data, differentiated and compiled once."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import tidy
from symgrad.analysis import degree, linear_part
from symgrad.codegen import entrywise
from symgrad.expr import Node
from symgrad.minimise.costs.checked_derivatives import checked_derivative
from symgrad.minimise.costs.corners import corners_in
from symgrad.minimise.curvature import Array
from symgrad.minimise.pickling import ForgetsCaches

Kernel = Callable[..., tuple[Any, ...]]

PREDICTION = ex.Name("value of the model")  # what a loss is a function of


class Curve(ForgetsCaches):
    """A formula in parameters and columns. Each kernel takes the former, then the latter."""

    def __init__(
        self, formula: Node, parameters: tuple[ex.Name, ...], columns: tuple[ex.Name, ...]
    ):
        self.formula, self.parameters, self.columns = formula, parameters, columns
        self.linear = linear_part(formula, parameters)
        self.nonlinear = [name for name in parameters if name not in self.linear]

    @cached_property
    def slopes(self) -> list[Node]:
        return [checked_derivative(self.formula, name) for name in self.parameters]

    @cached_property
    def bends(self) -> dict[tuple[int, int], Node]:
        """The second derivatives that are not zero, on and above the diagonal."""
        found = {
            (row, column): checked_derivative(slope, name)
            for row, slope in enumerate(self.slopes)
            for column, name in enumerate(self.parameters)
            if row <= column and name in slope.free
        }
        return {place: node for place, node in found.items() if node is not ex.ZERO}

    @cached_property
    def offset(self) -> Node:
        """What is left when the linear parameters are zero."""
        return tidy(ex.substitute(self.formula, dict.fromkeys(self.linear, ex.ZERO)))

    @cached_property
    def value(self) -> Kernel:
        return self._compiled([self.formula])

    @cached_property
    def with_slopes(self) -> Kernel:
        return self._by_rows([self.formula, *self.slopes])

    @cached_property
    def with_bends(self) -> Kernel:
        return self._by_rows([self.formula, *self.slopes, *self.bends.values()])

    @cached_property
    def with_offset(self) -> Kernel:
        return self._by_rows([self.offset, *self.slopes])

    def _by_rows(self, nodes: list[Node]) -> Kernel:
        """Faster, for one value of each parameter."""
        return entrywise(nodes, [*self.parameters, *self.columns], self.columns)

    def _compiled(self, nodes: list[Node]) -> Kernel:
        return entrywise(nodes, [*self.parameters, *self.columns])


class Loss:
    """A formula in `PREDICTION` and the columns, with its first two derivatives by the former."""

    def __init__(self, formula: Node, columns: tuple[ex.Name, ...]) -> None:
        slope = checked_derivative(formula, PREDICTION)
        self.formulas = [formula, slope, checked_derivative(slope, PREDICTION)]
        self.quadratic = degree(formula, [PREDICTION]) <= 2
        self.has_corners = bool(corners_in(formula, [PREDICTION]))
        self.columns = columns
        self.kernel = entrywise(self.formulas, [PREDICTION, *columns], [PREDICTION, *columns])

    def __reduce__(self) -> tuple[Any, ...]:
        return Loss, (self.formulas[0], self.columns)


compiled_loss = lru_cache(maxsize=256)(Loss)


@lru_cache(maxsize=256)
def column_function(node: Node, columns: tuple[ex.Name, ...]) -> Kernel:
    return entrywise([node], columns)


def mend_limits(derivatives: Array) -> Array:
    """Read 0 · ∞ and ∞/∞ in a derivative as 0.

    They arise where the model itself is finite and has stopped responding: xᵇ log x at x = 0, or
    the far tail of a logistic curve.
    """
    undefined = np.isnan(derivatives)
    return np.where(undefined, 0.0, derivatives) if undefined.any() else derivatives
