"""The steps that a solver took, and gradient descent beside a direct method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symgrad.expr import Prose
from symgrad.minimise import Program, Run
from symgrad.output.page import Grid, Page, Paragraph
from symgrad.output.results.numbers import entry_labels, figure
from symgrad.output.results.printable import Printable

_SHOWN_ENTRIES = 60


class MethodComparison(Printable):
    """`direct` and `descent` hold each one's parameters, and `difference` the widest gap."""

    def __init__(self, program: Program, direct: Run, descent: Run) -> None:
        self.program, self.runs = program, (direct, descent)
        self.direct, self.descent = (program.named(run.point) for run in self.runs)
        self._points = np.array([program.whole(run.point) for run in self.runs])
        self.difference = float(np.ptp(self._points, axis=0).max())

    def page(self, digits: int | None = None) -> Page:
        labels = entry_labels(self.program.layout, _SHOWN_ENTRIES)
        pairs = [*zip(labels, self._points.T, strict=False), ("cost", [r.value for r in self.runs])]
        rows = [[label, *(figure(x, digits) for x in pair)] for label, pair in pairs]
        page: Page = [Grid(["", *(run.method_title for run in self.runs)], rows)]
        descent = self.runs[1]
        if not (digits and descent.converged):
            ending = "took" if descent.converged else "was stopped after"
            gap = figure(self.difference, 2)
            text = f"Descent {ending} {count_steps(descent)}, and differs by at most {gap}."
            page.append(Paragraph(Prose(text)))
        return page


def count_steps(run: Run) -> str:
    return f"{run.path.steps:,} step{'' if run.path.steps == 1 else 's'}"


class HistoryStep(NamedTuple):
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
        return HistoryStep(int(self.steps[index]), self._named(point), cost)

    def __iter__(self) -> Iterator[HistoryStep]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"History({self.steps[-1]} steps, cost {self.costs[0]:.6g} to {self.costs[-1]:.6g})"
