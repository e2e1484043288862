"""The steps that a solver took."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Iterate(NamedTuple):
    step: int
    params: dict[str, Any]
    cost: float


@dataclass(frozen=True, repr=False)
class History:
    """`history[0]` is the start. `points` has a row of all the unknowns' entries for each step."""

    steps: np.ndarray
    points: np.ndarray
    costs: np.ndarray
    _named: Callable[[np.ndarray], dict[str, Any]]

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        point, cost = self.points[index], float(self.costs[index])
        return Iterate(int(self.steps[index]), self._named(point), cost)

    def __iter__(self) -> Iterator[Iterate]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"History({self.steps[-1]} steps, cost {self.costs[0]:.6g} to {self.costs[-1]:.6g})"
