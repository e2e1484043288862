"""Whether a reading passes, and whether its pass shows anything."""

import numpy as np

from symgrad.checking.judge.trial import Trial
from symgrad.checking.terms import Term, add, mul, number


def _decimals(term: Term) -> int:
    return max((len(p.text.partition(".")[2]) for p in term.walk() if p.op == "num"), default=0)


def passes(trial: Trial, sign: str) -> bool | None:
    if sign not in ("=", "≈", "∝"):
        return not (trial.left.names or trial.right.names) and trial.is_ordered(sign)
    agrees, places = trial.agrees(), max(map(_decimals, trial.written))
    if agrees is False and (places > 1 or sign == "≈") and not trial.right.names:
        size = np.abs(
            trial.value(0, trial.right) if trial.value(0, trial.right) is not None else 1
        ).max()
        unit = 10.0 ** -_decimals(trial.written[1]) if _decimals(trial.written[1]) else 0
        return trial.agrees(within=max(3e-3, min(unit / max(size, 1e-12), 0.1)))
    return agrees


def rests_on_number(trial: Trial) -> bool:
    """A line that still has a letter in it is not shown by one value of that letter."""
    left, right = trial.written
    kept = right.names & left.names if not left.has("deriv") else right.names
    return (
        any(f.left.base in kept and f.right.op == "num" and not f.is_case for f in trial.used)
        or any(f.left.base in kept and f.right.op == "num" for f in trial.used)
        and bool(trial.choices.taken)
    )


def is_empty(trial: Trial) -> bool:
    """Whether it would pass as well with a factor 7 in it, because something has vanished."""
    left, right = trial.left, trial.right
    is_solved = (
        trial.is_misfit
        or trial.given
        or any(f.is_result and f.left.op == "name" and f.right.names for f in trial.used)
    )
    is_suspect = is_solved or trial.resolver.is_blind or trial.choices.taken
    if not is_suspect or left.is_zero or right.is_zero:
        return False
    if (
        right.names
        and trial.given
        and np.abs(trial.value(0, right) if trial.value(0, right) is not None else 1).max() < 1e-5
    ):
        return True
    terms = (
        right.args
        if right.op == "add" and (is_solved or ("constant", "") in trial.choices.taken)
        else (right,)
    )
    for n, term in enumerate(terms):
        if term.names and trial.agrees(
            right=add(*terms[:n], mul(number(7), term), *terms[n + 1 :])
        ):
            return True
    return False
