"""A model and a loss for one row of data, differentiated and compiled once."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from symgrad.algebra import terms_of, tidy
from symgrad.calculus import derivative
from symgrad.codegen import entrywise
from symgrad.expr import ZERO, Apply, Name, Node, substitute, walk
from symgrad.solvers.curvature import Array
from symgrad.solvers.derived import checked_derivative
from symgrad.solvers.structure import degree, linear_part

Kernel = Callable[..., tuple[Any, ...]]

_WAVES = ("sin", "cos", "tan")

PREDICTION = Name("value of the model")  # what a loss is a function of


class Curve:
    """A formula in parameters and columns. Each kernel takes the former, then the latter."""

    def __init__(self, formula: Node, parameters: tuple[Name, ...], columns: tuple[Name, ...]):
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
            (row, column): derivative(slope, name)
            for row, slope in enumerate(self.slopes)
            for column, name in enumerate(self.parameters)
            if row <= column and name in slope.free
        }
        return {place: node for place, node in found.items() if node is not ZERO}

    @cached_property
    def offset(self) -> Node:
        """What is left when the linear parameters are zero."""
        return tidy(substitute(self.formula, dict.fromkeys(self.linear, ZERO)))

    @cached_property
    def terms(self) -> Array:
        """For each term of the formula with nonlinear parameters, which those are."""
        uses = np.array(
            [[name in term.free for name in self.parameters] for term in terms_of(self.formula)]
        )
        uses &= [name in self.nonlinear for name in self.parameters]
        return uses[uses.any(axis=1)]

    @cached_property
    def is_periodic(self) -> bool:
        """Whether a parameter may be a frequency."""
        waves = (n for n in walk(self.formula) if isinstance(n, Apply) and n.function in _WAVES)
        return any(not wave.free.isdisjoint(self.parameters) for wave in waves)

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

    @cached_property
    def basis(self) -> Kernel:
        """The offset, and what each linear parameter multiplies."""
        return self._compiled([self.offset, *self._slopes_by(self.linear)])

    @cached_property
    def nonlinear_slopes(self) -> Kernel:
        return self._compiled(self._slopes_by(self.nonlinear))

    def _slopes_by(self, names: Sequence[Name]) -> list[Node]:
        return [self.slopes[self.parameters.index(name)] for name in names]

    def _by_rows(self, nodes: list[Node]) -> Kernel:
        """Faster, for one value of each parameter."""
        return entrywise(nodes, [*self.parameters, *self.columns], self.columns)

    def _compiled(self, nodes: list[Node]) -> Kernel:
        return entrywise(nodes, [*self.parameters, *self.columns])


class Loss:
    """A formula in `PREDICTION` and the columns, with its first two derivatives by the former."""

    def __init__(self, formula: Node, columns: tuple[Name, ...]) -> None:
        slope = checked_derivative(formula, PREDICTION)
        self.formulas = [formula, slope, derivative(slope, PREDICTION)]
        self.quadratic = degree(formula, [PREDICTION]) <= 2
        self.kernel = entrywise(self.formulas, [PREDICTION, *columns], [PREDICTION, *columns])


compiled_curve = lru_cache(maxsize=256)(Curve)
compiled_loss = lru_cache(maxsize=256)(Loss)


@lru_cache(maxsize=256)
def column_function(node: Node, columns: tuple[Name, ...]) -> Kernel:
    return entrywise([node], columns)


def mend_limits(derivatives: Array) -> Array:
    """Read 0 · ∞ and ∞/∞ in a derivative as 0.

    They arise where the model itself is finite and has stopped responding: xᵇ log x at x = 0, or
    the far tail of a logistic curve.
    """
    undefined = np.isnan(derivatives)
    return np.where(undefined, 0.0, derivatives) if undefined.any() else derivatives
