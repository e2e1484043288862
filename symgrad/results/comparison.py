"""Gradient descent beside a direct method, on the same data."""

import numpy as np

from symgrad.expr import Prose
from symgrad.render.page import Grid, Page, Paragraph
from symgrad.results.numbers import entry_labels, figure
from symgrad.results.printable import Printable
from symgrad.solvers.methods import METHOD_NAMES
from symgrad.solvers.run import Run, Solvable

_SHOWN_ENTRIES = 60


class Comparison(Printable):
    """`direct` and `descent` hold each one's parameters, and `difference` the widest gap."""

    def __init__(self, problem: Solvable, direct: Run, descent: Run) -> None:
        self.problem, self.runs = problem, (direct, descent)
        self.direct, self.descent = (problem.task.named(run.point) for run in self.runs)
        self._points = np.array([problem.whole(run.point) for run in self.runs])
        self.difference = float(np.ptp(self._points, axis=0).max())

    def page(self, digits: int | None = None) -> Page:
        labels = entry_labels(self.problem.layout, _SHOWN_ENTRIES)
        pairs = [*zip(labels, self._points.T, strict=False), ("cost", [r.value for r in self.runs])]
        rows = [[label, *(figure(x, digits) for x in pair)] for label, pair in pairs]
        page: Page = [Grid(["", *(METHOD_NAMES[run.method] for run in self.runs)], rows)]
        descent = self.runs[1]
        if not (digits and descent.converged):
            ending = "took" if descent.converged else "was stopped after"
            gap = figure(self.difference, 2)
            text = f"Descent {ending} {count_steps(descent)}, and differs by at most {gap}."
            page.append(Paragraph(Prose(text)))
        return page


def count_steps(run: Run) -> str:
    return f"{run.path.steps:,} step{'s' * (run.path.steps != 1)}"
