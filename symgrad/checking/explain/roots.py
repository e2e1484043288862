"""The real roots of an equation in one unknown that a solution leaves out."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from symgrad.checking.claims import Role
from symgrad.checking.explain.outcome import Outcome
from symgrad.checking.judge import OutOfWork
from symgrad.checking.terms import Term, Unreadable, add, neg, number

_GRID = np.sinh(np.linspace(-4, 4, 161)) + 1e-3


def lost_root(outcomes: Sequence[Outcome], place: int) -> str:
    """One that no solution beside this one gives. Only the last of them is asked."""
    trial = outcomes[place].trial
    later = outcomes[place + 1 : place + 2]
    if not trial or len(trial.given) != 1 or any(o.link.role == Role.SOLUTION for o in later):
        return ""
    unknown, residual = trial.left, add(trial.given[0][0], neg(trial.given[0][1]))
    is_alone = unknown.op == "name" and not unknown.args and residual.names == {unknown.base}
    is_limited = any(unknown.base in fact.names for fact in trial.context.assumptions)
    if (
        not is_alone
        or is_limited
        or trial.right.names
        or not isinstance(trial.value(0, unknown), float)
    ):
        return ""
    nearby = [
        o.link
        for o in outcomes[max(place - 6, 0) : place + 1]
        if o.link.role in (Role.SOLUTION, Role.EQUATION)
    ]
    trial.budget.left = 60_000

    def at(x: float, term: Term = residual) -> float:
        value = trial.value(0, Term("at", "", (term, unknown, number(repr(float(x))))))
        return value if isinstance(value, float) else np.nan

    with suppress(OutOfWork, Unreadable):
        given = [
            link.claim
            for link in nearby
            if link.claim and link.claim.left.usual.letter == unknown.letter
        ]
        stated = [at(0, claim.right.usual) for claim in given if not claim.right.usual.has("±")]
        is_positive = "positive" in trial.meanings.traits.get(
            unknown.base, ()
        ) or unknown.letter in ("sigma", "p", "lambda")
        grid = _GRID[_GRID > 0] if is_positive else _GRID
        values = [at(x) for x in grid]
        for low, high, a, b in zip(grid, grid[1:], values, values[1:], strict=False):
            if a * b < 0:
                for _ in range(30):
                    middle = (low + high) / 2
                    low, high = (middle, high) if at(middle) * a > 0 else (low, middle)
                if abs(at(low)) < 1e-4 and not any(abs(low - x) < 1e-2 for x in stated):
                    return f"{round(low, 4) + 0:g}".replace("-", "−")
    return ""
