"""A model for `fit` as formulas for one row, and the cost that it stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from symgrad.algebra import factorise
from symgrad.expr import (
    ONE,
    Definition,
    Entry,
    Given,
    Name,
    Node,
    Sum,
    Use,
    fresh_text,
    index_over,
    letters_in,
    plus,
    size,
    substitute,
    times,
)
from symgrad.solvers.curve import PREDICTION, Curve, Loss, compiled_curve, compiled_loss

# Where standard errors come from: the residuals' variance, the likelihood's curvature, or the
# scatter of the rows' gradients.
Errors = Literal["residuals", "likelihood", "sandwich"]


@dataclass(frozen=True)
class Model:
    parameters: tuple[Name, ...]
    columns: tuple[Name, ...]
    observed: Node  # the left side
    mean: Node  # what predicts it
    predictor: Node  # what the loss sees: the mean, or its logit or logarithm
    loss: Node  # in PREDICTION and the columns, without the weight
    errors: Errors
    weight: Node = ONE
    penalty: Node | None = None

    @cached_property
    def curve(self) -> Curve:
        return compiled_curve(self.predictor, self.parameters, self.columns)

    @cached_property
    def mean_curve(self) -> Curve:
        return compiled_curve(self.mean, self.parameters, self.columns)

    @cached_property
    def weighted_loss(self) -> Loss:
        return compiled_loss(times(self.weight, self.loss), self.columns)

    @property
    def inputs(self) -> list[Name]:
        """The columns on the right side."""
        return [name for name in self.columns if name in self.mean.free]

    def given(self, strength: Node) -> Given:
        """The cost as a problem, in which each column is a vector."""
        taken = letters_in(*self.parameters, *self.columns)
        count = size(fresh_text("nmN", taken))
        index = index_over(fresh_text("ijkl", taken), count)
        vectors = [Name(name.text, (count, ONE)) for name in self.columns]
        entries = {old: Entry(new, index) for old, new in zip(self.columns, vectors, strict=True)}
        loss = substitute(times(self.weight, self.loss), {PREDICTION: self.predictor})
        varying, number = factorise(substitute(loss, entries)).partition(lambda base: True)
        body = times(number.node, Sum(varying.node, index))
        if self.penalty is not None:
            body = plus(body, times(strength, self.penalty))
        cost = Definition(Name(fresh_text("CJL", taken)), body, *self.parameters)
        return Given(
            (*self.parameters, *vectors),
            definitions=(cost,),
            cost=Use(cost, *self.parameters),
            variables=self.parameters,
        )
