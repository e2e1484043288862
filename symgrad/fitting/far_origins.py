"""A polynomial in a column far from 0, such as a Unix time, is fitted from the column's middle.

Its powers are too alike for floats to tell apart. Those of the moved column span the same curves.
"""

import math
from dataclasses import replace

import numpy as np

from symgrad.algebra import factorise
from symgrad.calculus import derivative
from symgrad.expr import ZERO, Name
from symgrad.fitting.regression import Regression

_FAR = 3  # in ranges of the column


def from_nearer_origins(regression: Regression) -> Regression | None:
    """The same fit in other parameters, if there is a column to move."""
    model = regression.model
    if (
        model.curve.nonlinear
        or model.copies > 1
        or regression.is_penalised
        or regression.bounds.any
    ):
        return None
    origins, to_typed = {}, np.identity(regression.layout.size)
    untouched = model.loss.free | model.weight.free | model.curve.offset.free
    for name in model.inputs:
        values = regression.evaluate(name)
        spread = float(np.ptp(values))
        if name in untouched or not 0 < _FAR * spread < abs(values.mean()):
            continue
        if (slopes := _differentiation(regression, name)) is not None:
            origins[name] = round(float(values.mean()), -math.floor(math.log10(spread)))
            step = np.identity(len(slopes))
            shift = step.copy()
            for order in range(1, len(model.parameters)):  # Taylor's series, which ends
                step = step @ slopes * (-origins[name] / order)
                shift += step
            to_typed = to_typed @ shift
    if not origins:
        return None
    pairs = zip(model.columns, regression.columns, strict=True)
    columns = [x - origins[name] if name in origins else x for name, x in pairs]
    start = np.full(len(to_typed), np.nan)
    return replace(regression, columns=columns, start=start, origins=origins, to_typed=to_typed)


def _differentiation(regression: Regression, column: Name) -> np.ndarray | None:
    """The matrix from a curve's parameters to its derivative's, if that is such a curve too."""
    model, places = regression.model, regression.layout.places
    features = [factorise(slope) for slope in model.curve.slopes]
    single = [k for k, name in enumerate(model.parameters) if name not in model.groupings]
    by_factors = {frozenset(features[k].factors): k for k in single}
    matrix = np.zeros((regression.layout.size,) * 2)
    for k, feature in enumerate(model.curve.slopes):
        if (slope := derivative(feature, column)) is not ZERO:
            term = factorise(slope)
            other = by_factors.get(frozenset(term.factors))
            if other is None or other == k or k not in single:
                return None
            matrix[places[other].start, places[k].start] = term.number / features[other].number
    # Sines and cosines are each other's derivatives for ever, unlike powers.
    return None if np.linalg.matrix_power(matrix != 0, len(features)).any() else matrix
