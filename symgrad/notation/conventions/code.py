"""Conventions about the shapes in pasted code, where names are words."""

import re

from symgrad.notation.conventions.shapes import shape
from symgrad.notation.conventions.table import Place
from symgrad.notation.inference.kinds import COLUMN, MATRIX, Rank, table

_TARGETS = re.compile(r"[yY](_\w*)?|(target|label|mask)\w*|\w*weights")
_ALIKE = table((COLUMN, COLUMN, COLUMN), (MATRIX, MATRIX, MATRIX))


@shape(
    "factors in code",
    Rank.COEFFICIENT,
    _ALIKE,
    "f(probs) = np.sum(labels * np.log(probs))",
    "f(probs) = np.sum(scale * np.log(probs))",
)
def targets_multiply_entrywise(at: Place) -> bool:
    """Targets, labels and masks have the shape of what they multiply."""
    return any(map(_TARGETS.fullmatch, at.written.args[0].letters))
