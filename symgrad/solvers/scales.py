"""The lengths and places at which something could happen along a column of data."""

import math
from collections.abc import Sequence

import numpy as np

from symgrad.solvers.curvature import Array

_MOST_CELLS = 1 << 18
_PEAKS = 6


class Lengths:
    """Parts of the range, the values themselves, and for a wave the periods that the data shows."""

    def __init__(self, values: Array, signal: Array | None) -> None:
        finite = np.isfinite(values)
        self.distinct = np.unique(values[finite])
        self.magnitudes = np.abs(self.distinct[self.distinct != 0])
        self.gaps = np.diff(self.distinct)
        self.radians = np.ones(0)  # lengths over which a wave turns by one radian
        if signal is not None and len(self.gaps) > _PEAKS:
            # Unevenly spaced rows can show waves much shorter than the usual gap.
            short, usual = np.quantile(self.gaps, [0.1, 0.5])
            gap = short if short > usual / 2 else usual / 30
            rates = _strongest_rates(values[finite], signal[finite], gap)
            self.radians = np.concatenate([1 / rates, 2 / rates[:2]])  # sin² has twice the rate

    def draw(self, shape: tuple[int, int], random: np.random.Generator) -> tuple[Array, Array]:
        """Lengths, and which of them were measured and so should be tried just as they are."""
        measured = random.random(shape) < 0.3 * bool(len(self.radians))
        if not len(self.gaps):
            return np.full(shape, self.magnitudes.max(initial=0) or 1.0), measured
        span, gap = np.ptp(self.distinct), np.median(self.gaps)
        turns = random.uniform(0.2, min(len(self.distinct), 1000) / 2, shape)
        choices = [
            span * 10 ** random.uniform(-1.7, 0.3, shape),
            np.exp(random.uniform(math.log(gap / math.pi), math.log(span), shape)),
            span / (2 * math.pi * turns),
            random.choice(self.magnitudes, shape),
        ]
        lengths = np.choose(random.choice(4, shape, p=[0.45, 0.2, 0.15, 0.2]), choices)
        if measured.any():
            lengths[measured] = random.choice(self.radians, measured.sum())
        return lengths, measured


def _strongest_rates(x: Array, y: Array, gap: float) -> Array:
    """The angular frequencies at the highest peaks of the spectrum, after a trend is taken out."""
    span = np.ptp(x)
    place = (x - x.min()) / span
    wave = y - np.polynomial.Chebyshev.fit(place, y, 2)(place)
    cells = int(min(4 * span / gap, _MOST_CELLS))
    padded = 8 << cells.bit_length()
    power = np.abs(np.fft.rfft(np.bincount(np.rint(place * cells).astype(int), wave), padded))
    rates = 2 * math.pi * np.arange(len(power)) * cells / (padded * span)
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    peaks = peaks[rates[peaks] <= math.pi / gap]
    return rates[peaks[np.argsort(-power[peaks])[:_PEAKS]]]


def places(columns: Sequence[Array], count: int, random: np.random.Generator) -> list[Array]:
    """Rows of the data, and some places beyond either end of it."""
    rows = random.integers(len(columns[0]), size=count)
    outside = random.choice([-1, 0, 1], count, p=[0.12, 0.76, 0.12])
    reach = 10 ** random.uniform(-2.5, 0.5, count)
    found = []
    for column in columns:
        end = np.where(outside < 0, column.min(), column.max()) + outside * reach * np.ptp(column)
        jitter = np.ptp(column) / len(column) * random.normal(size=count)
        found.append(np.where(outside, end, column[rows] + jitter))
    return found
