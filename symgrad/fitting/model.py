"""A model and a loss as formulas for one row of data, differentiated and compiled once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import factorise, terms_of, tidy
from symgrad.calculus import derivative
from symgrad.codegen import entrywise
from symgrad.expr import Node
from symgrad.minimise import Array, checked_derivative, degree, linear_part

# Where standard errors come from: the residuals' variance, the likelihood's curvature, or the
# scatter of the rows' gradients.
Errors = Literal["residuals", "likelihood", "sandwich"]

Kernel = Callable[..., tuple[Any, ...]]

_WAVES = ("sin", "cos", "tan")

PREDICTION = ex.Name("value of the model")  # what a loss is a function of


class Curve:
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
            (row, column): derivative(slope, name)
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
        waves = (
            n for n in ex.walk(self.formula) if isinstance(n, ex.Apply) and n.function in _WAVES
        )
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

    def _slopes_by(self, names: Sequence[ex.Name]) -> list[Node]:
        return [self.slopes[self.parameters.index(name)] for name in names]

    def _by_rows(self, nodes: list[Node]) -> Kernel:
        """Faster, for one value of each parameter."""
        return entrywise(nodes, [*self.parameters, *self.columns], self.columns)

    def _compiled(self, nodes: list[Node]) -> Kernel:
        return entrywise(nodes, [*self.parameters, *self.columns])


class Loss:
    """A formula in `PREDICTION` and the columns, with its first two derivatives by the former."""

    def __init__(self, formula: Node, columns: tuple[ex.Name, ...]) -> None:
        slope = checked_derivative(formula, PREDICTION)
        self.formulas = [formula, slope, derivative(slope, PREDICTION)]
        self.quadratic = degree(formula, [PREDICTION]) <= 2
        self.kernel = entrywise(self.formulas, [PREDICTION, *columns], [PREDICTION, *columns])


compiled_curve = lru_cache(maxsize=256)(Curve)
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


@dataclass(frozen=True)
class Model:
    parameters: tuple[ex.Name, ...]
    columns: tuple[ex.Name, ...]
    observed: Node  # the left side
    mean: Node  # what predicts it
    predictor: Node  # what the loss sees: the mean, or its logit or logarithm
    loss: Node  # in PREDICTION and the columns, without the weight
    errors: Errors
    weight: Node = ex.ONE
    penalty: Node | None = None

    @cached_property
    def curve(self) -> Curve:
        return compiled_curve(self.predictor, self.parameters, self.columns)

    @cached_property
    def mean_curve(self) -> Curve:
        return compiled_curve(self.mean, self.parameters, self.columns)

    @cached_property
    def weighted_loss(self) -> Loss:
        return compiled_loss(ex.times(self.weight, self.loss), self.columns)

    @property
    def inputs(self) -> list[ex.Name]:
        """The columns on the right side."""
        return [name for name in self.columns if name in self.mean.free]

    def given(self, strength: Node) -> ex.Given:
        """The cost as a problem, in which each column is a vector."""
        taken = ex.letters_in(*self.parameters, *self.columns)
        count = ex.size(ex.fresh_text("nmN", taken))
        index = ex.index_over(ex.fresh_text("ijkl", taken), count)
        vectors = [ex.Name(name.text, (count, ex.ONE)) for name in self.columns]
        entries = {
            old: ex.Entry(new, index) for old, new in zip(self.columns, vectors, strict=True)
        }
        loss = ex.substitute(ex.times(self.weight, self.loss), {PREDICTION: self.predictor})
        varying, number = factorise(ex.substitute(loss, entries)).partition(lambda base: True)
        body = ex.times(number.node, ex.Sum(varying.node, index))
        if self.penalty is not None:
            body = ex.plus(body, ex.times(strength, self.penalty))
        cost = ex.Definition(ex.Name(ex.fresh_text("CJL", taken)), body, *self.parameters)
        return ex.Given(
            (*self.parameters, *vectors),
            definitions=(cost,),
            cost=ex.Use(cost, *self.parameters),
            variables=self.parameters,
        )
