"""The constraints at a solution, and what the KKT conditions show of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from symgrad.expr import Name, Prose
from symgrad.minimise import Certificate, Outcome
from symgrad.output.page import Grid, Page, Paragraph
from symgrad.output.results.numbers import figure

_SHOWN_ACTIVE = 8  # entries of one constraint


def constraint_table(outcomes: Sequence[Outcome], digits: int | None) -> Page:
    rows = [row for outcome in outcomes for row in _rows(outcome, digits)]
    return [Grid(["constraint", "state", "multiplier", "value"], rows)] if rows else []


def _rows(outcome: Outcome, digits: int | None) -> Iterator[list[Prose | str]]:
    """An array has a row for each entry that is active, indexed as NumPy does."""
    constraint, active = outcome.constraint, outcome.active
    label = constraint if isinstance(constraint, str) else Prose("{}", constraint)
    name = outcome.name if isinstance(constraint, str) else Name(outcome.name)
    if not np.ndim(active):
        state = "active" if active else f"slack by {figure(outcome.slack, digits or 4)}"
        yield [label, state, Prose("{}", name), figure(outcome.multiplier, digits)]
        return
    places = np.argwhere(active)
    state = f"active in {len(places):,} of {active.size:,}"
    if not 0 < len(places) <= _SHOWN_ACTIVE:
        yield [label, state, Prose("{}", name), "see multipliers" if len(places) else "0"]
        return
    for count, place in enumerate(places):
        entry = Prose("{}{}", name, str(place.tolist()))
        value = figure(outcome.multiplier[*place], digits)
        yield ["", "", entry, value] if count else [label, state, entry, value]


def kkt_verdict(certificate: Certificate, maximised: bool, digits: int | None) -> Paragraph:
    text = "✓ the KKT conditions hold with the derived gradients"
    if certificate.has_kinks:
        text += " and subgradients at the kinks"
    if certificate.residual and not digits:
        text += f", to {figure(certificate.residual, 1)} of the size of their terms"
    extreme = "maximum" if maximised else "minimum"
    if certificate.convex:
        text += f"; the problem is convex, so this is a global {extreme}"
    elif certificate.strict:
        text += f"; the curvature shows a local {extreme}"
    return Paragraph(Prose(text), "good")
