"""From the arguments of `fit` to a `Regression`, with a refusal for each that makes no sense."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from symgrad.errors import DataError, Option, Remedy, SymgradError
from symgrad.expr import ONE, ZERO, Name, Node
from symgrad.expr.sympy_bridge import literal
from symgrad.fitting.column_names import ColumnNames, words_in
from symgrad.fitting.estimation import estimate
from symgrad.fitting.losses import LOSS_LETTERS, LOSSES, REGULARISERS, named_loss
from symgrad.fitting.model import Model
from symgrad.fitting.model_text import ModelStatement, build_model, read_penalty, read_statement
from symgrad.fitting.regression import Regression
from symgrad.minimise import Options, Unknowns, by_name
from symgrad.tables import open_table

_HUBER_SCALE = 1.345 * 1.4826  # in median absolute deviations: 95% efficient on normal noise


@dataclass(frozen=True)
class Source:
    """What a fit was given besides its model and columns."""

    table: str
    dropped: int  # how many rows were left out
    first_dropped: Sequence[str]
    fixed: Mapping[str, float]


def read_regression(
    model: str,
    data: Any,
    *,
    start: Mapping[str, float] | None,
    loss: str,
    delta: float | None,
    weights: str | None,
    regulariser: str | None,
    strength: float | None,
    fixed: Mapping[str, float] | None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None,
    parameters: Iterable[str],
    sheet: str | None,
    decimal: str | None,
    drop_bad_rows: bool,
) -> tuple[Regression, Source]:
    _check_arguments(model, loss, weights, regulariser, strength, delta)
    loss = loss.strip().lower() if loss.strip().lower() in LOSSES else loss
    declared = _declared(parameters, start, fixed, bounds)
    own_loss = [w for w in words_in(loss) if w not in LOSS_LETTERS and loss not in LOSSES]
    words = [*words_in(model, weights or ""), *own_loss]
    table = open_table(data, words, sheet, decimal)
    vocabulary = ColumnNames(table, words, declared)
    weights, loss = weights and vocabulary.spelt_out(weights), vocabulary.spelt_out(loss)
    text = vocabulary.spelt_out(model)
    reading = read_statement(text, tuple(vocabulary.positions))
    _check_names(reading, vocabulary, declared, set(words))

    held = {n: _number(n.text, v) for n, v in by_name(fixed, reading.parameters, "fixed").items()}
    build = partial(build_model, reading, weights=weights, fixed=tuple(held.items()))
    unpenalised = build(loss, ONE if delta is None else _number("delta", delta))
    positions = [vocabulary.positions[name.text] for name in unpenalised.columns]
    columns = table.columns(positions, drop_bad_rows)
    layout = Unknowns(unpenalised.parameters)
    starts = by_name(start, reading.parameters, "start")
    first = layout.partial({n.text: x for n, x in starts.items() if n not in held}, "start")
    regression = Regression(
        unpenalised,
        columns.arrays,
        layout.limits(bounds),
        first,
        1.0 if strength is None else float(strength),
        {n.text: table.headers[i] for n, i in zip(unpenalised.columns, positions, strict=True)},
        lambda index: f"{table.name}, {table.place(columns.index_in_table(index))}",
    )
    _check_values(regression, loss)
    penalty = regulariser and _penalty(regulariser, regression, reading, held)
    regression = _with(regression, unpenalised, penalty)
    if delta is None and loss == "huber":
        plain = _with(regression, build("squared", ONE), penalty)
        regression = _with(regression, build(loss, _huber_threshold(plain)), penalty)

    dropped = [table.place(index) for index in columns.dropped[:10]]
    values = {name.text: float(number.value) for name, number in held.items()}
    return regression, Source(table.name, len(columns.dropped), dropped, values)


def _with(regression: Regression, model: Model, penalty: Any) -> Regression:
    return replace(regression, model=replace(model, penalty=penalty) if penalty else model)


def _check_arguments(
    model: Any, loss: Any, weights: Any, regulariser: Any, strength: Any, delta: Any
) -> None:
    if not isinstance(model, str) or "=" not in model:
        raise SymgradError('A model is an equation in text, such as "y = a + b*x".')
    if isinstance(loss, str) and loss.strip().lower() == "weighted":
        raise SymgradError(
            "Any loss can be weighted.",
            Remedy("Leave out {}, and give {}.", Option("loss"), Option("weights", "1/s^2")),
        )
    if weights is not None and not isinstance(weights, str):
        raise SymgradError('Put the weights in the data as a column, and name it: weights="w".')
    for name, text in {"loss": loss, "regulariser": regulariser or ""}.items():
        if not isinstance(text, str):
            raise SymgradError(f"Give {name} as text: a name or a formula.")
    if strength is not None and not regulariser:
        raise SymgradError("A strength needs a regulariser: ridge, lasso, smoothness or a formula.")
    if strength is not None and not (
        isinstance(strength, Real) and 0 <= float(strength) < math.inf
    ):
        raise SymgradError(f"strength must be a number that is not negative, not {strength!r}.")
    if delta is not None and "delta" not in named_loss(loss.strip().lower()).formula:
        raise SymgradError("delta is the threshold of the loss huber. Use that loss, or drop it.")
    if delta is not None and not (isinstance(delta, Real) and float(delta) > 0):
        raise SymgradError(f"delta must be a positive number, not {delta!r}.")


def _declared(parameters: Iterable[str], *mappings: Any) -> set[str]:
    """The names that the user has called parameters, one way or another."""
    single = isinstance(parameters, str) or not isinstance(parameters, Iterable)
    listed = [parameters] if single else parameters
    keys = [key for mapping in mappings if isinstance(mapping, Mapping) for key in mapping]
    return set(map(str, [*listed, *keys]))


def _check_names(
    reading: ModelStatement, vocabulary: ColumnNames, declared: set[str], typed: set[str]
) -> None:
    left, right = reading.statement.args
    unknown = [name.text for name in reading.parameters if name.text not in declared]
    for name in reading.parameters:
        if name in left.free and name.text in unknown:
            raise DataError(f"The left side's {name.text} is not a column. {vocabulary.listing()}")
    if left.free <= set(reading.parameters):
        raise DataError(f"The left side must hold a column. {vocabulary.listing()}")
    inputs = {name.text for name in right.free}
    vocabulary.require_no_doubt(text for text in reading.columns if text in inputs)
    vocabulary.require_no_slip(text for text in unknown if text in typed)
    if right.free <= set(reading.parameters) and len(unknown) > 1:
        raise DataError(
            f"None of {', '.join(unknown)} is a column, so the right side does not depend on the "
            f"data. {vocabulary.listing()}"
        )


def _check_values(regression: Regression, loss: str) -> None:
    model = regression.model
    if not model.observed.free.isdisjoint(model.parameters):
        raise SymgradError(
            "The left side cannot hold a parameter. Move it to the right, or fix it."
        )
    if not isinstance(model.observed, Name):
        finite = np.isfinite(regression.evaluate(model.observed))
        regression.require(finite, f"{model.observed} is not a finite number")
    low, high = named_loss(loss).observed
    if low > -math.inf:
        observed = regression.evaluate(model.observed)
        needed = f"between {low} and {high}" if high < math.inf else f"at least {low}"
        fault = f"{model.observed} is not {needed}, as the {loss} loss needs"
        regression.require((observed >= low) & (observed <= high), fault)
    if model.weight is not ONE:
        weights = regression.evaluate(model.weight)
        fault = f"the weight {model.weight} is negative or not finite"
        regression.require(np.isfinite(weights) & (weights >= 0), fault)
        if not weights.any():
            raise DataError(f"The weight {model.weight} is 0 in every row.")


def _number(name: str, value: Any) -> Node:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise DataError(f"The value of {name} must be a finite number, not {value!r:.60}.")
    return literal(value)


def _penalty(
    text: str, regression: Regression, reading: ModelStatement, held: dict[Name, Node]
) -> Node:
    def span(x: Name) -> tuple[Node, Node]:
        """The unit interval if the data lies in it, else the range of the data."""
        values = regression.evaluate(x)
        low, high = float(values.min()), float(values.max())
        return (ZERO, ONE) if low >= 0 and high <= 1 else (literal(low), literal(high))

    named = REGULARISERS.get(text.strip().lower())
    return named(regression.model.curve, span) if named else read_penalty(text, reading, held)


def _huber_threshold(least_squares: Regression) -> Node:
    """A robust measure of the residuals, to two digits, so that the units of y do not matter."""
    residuals = least_squares.residuals(estimate(least_squares, Options()).point)
    spread = np.median(np.abs(residuals - np.median(residuals))) or np.abs(residuals).mean() or 1
    return literal(float(f"{_HUBER_SCALE * spread:.2g}"))
