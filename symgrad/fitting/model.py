"""A model and its loss, as formulas for one row of data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import factorise, terms_of
from symgrad.expr import Node
from symgrad.minimise import PREDICTION, Curve

# Where standard errors come from: the residuals' variance, the likelihood's curvature, or the
# scatter of the rows' gradients.
Errors = Literal["residuals", "likelihood", "sandwich"]

Kernel = Callable[..., tuple[Any, ...]]

_WAVES = ("sin", "cos", "tan")


class ModelCurve(Curve):
    """With what the search for starts needs."""

    @cached_property
    def terms(self) -> np.ndarray:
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
    def basis(self) -> Kernel:
        """The offset, and what each linear parameter multiplies."""
        return self._compiled([self.offset, *self._slopes_by(self.linear)])

    @cached_property
    def nonlinear_slopes(self) -> Kernel:
        return self._compiled(self._slopes_by(self.nonlinear))

    def _slopes_by(self, names: Sequence[ex.Name]) -> list[Node]:
        return [self.slopes[self.parameters.index(name)] for name in names]


_compiled_curve = lru_cache(maxsize=256)(ModelCurve)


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
    def curve(self) -> ModelCurve:
        return _compiled_curve(self.predictor, self.parameters, self.columns)

    @cached_property
    def mean_curve(self) -> ModelCurve:
        return _compiled_curve(self.mean, self.parameters, self.columns)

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
