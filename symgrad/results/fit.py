"""The solution of a fit, with what only data can tell: errors, residuals and predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from symgrad.errors import DataError, SymgradError
from symgrad.expr import (
    Blocks,
    Name,
    Prose,
    Times,
    equation,
    fresh_text,
    letters_in,
)
from symgrad.notation.printing import statement
from symgrad.render.page import Grid, Heading, Page, Paragraph, Stated
from symgrad.results import plots
from symgrad.results.numbers import exactly, figure, is_short, jsonable, rounded
from symgrad.results.solution import Solution
from symgrad.solvers.regression import Regression
from symgrad.solvers.run import Run
from symgrad.solvers.statistics import statistics
from symgrad.tables import match_headers, open_table

_SHOWN_EQUATIONS = 6


@dataclass(frozen=True)
class Source:
    """What a fit was given besides its model and columns."""

    table: str
    dropped: int  # how many rows were left out
    first_dropped: Sequence[str]
    fixed: Mapping[str, float]


class Fit(Solution):
    """`stderr` is NaN for a parameter that is fixed or on a bound, and under a regulariser."""

    figures: ClassVar[dict[str, plots.Kind]] = plots.OF_A_FIT
    problem: Regression

    def __init__(self, regression: Regression, run: Run, source: Source) -> None:
        super().__init__(regression, run)
        self.source, self.statistics = source, statistics(regression, run)
        self.columns = dict(regression.headers)
        self.rss, self.r_squared = self.statistics.rss, self.statistics.r_squared
        self.covariance = self.statistics.covariance
        errors = regression.layout.named(np.sqrt(np.abs(self.covariance.diagonal())))
        self.stderr = errors | dict.fromkeys(source.fixed, np.nan)
        self.params |= source.fixed

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.problem.residuals(self.run.point)

    def confidence(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """Each estimate ± stderr × a quantile of Student's t (of the normal, for a likelihood)."""
        from scipy.special import ndtri, stdtrit

        if not (isinstance(level, float) and 0 < level < 1):
            raise SymgradError(f"The level must be between 0 and 1, such as 0.95, not {level!r}.")
        tail, known_noise = (1 + level) / 2, self.problem.model.errors == "likelihood"
        reach = float(ndtri(tail) if known_noise else stdtrit(self.statistics.freedom, tail))
        return {
            name: (value - reach * self.stderr[name], value + reach * self.stderr[name])
            for name, value in self.params.items()
        }

    def predict(self, data: Any) -> Any:
        """The left side for new rows: a table as `fit` takes, or plain values of the one column."""
        inputs = self.problem.model.inputs
        if (
            isinstance(data, list | tuple | range | float | int | np.ndarray)
            or getattr(data, "ndim", 2) < 2
        ):
            if len(inputs) != 1:
                raise DataError(
                    f"Give the new values by name: {', '.join(n.text for n in inputs)}."
                )
            data = {inputs[0].text: data}
        if isinstance(data, Mapping) and data and not any(map(np.ndim, data.values())):
            return float(self.predict({name: [value] for name, value in data.items()})[0])
        new = self._new_columns(data)
        columns = [new.get(name, np.zeros(1)) for name in self.problem.model.columns]
        return np.array(self.problem.predictions(self.run.point, columns))

    def _new_columns(self, data: Any) -> dict[Name, np.ndarray]:
        inputs = self.problem.model.inputs
        table = open_table(data, [name.text for name in inputs] + list(self.columns.values()))
        found = match_headers([self.columns[name.text] for name in inputs], table.headers)
        by_name = match_headers([name.text for name in inputs], table.headers)
        positions = []
        for name in inputs:
            position = found.get(self.columns[name.text], by_name.get(name.text))
            if position is None:
                raise DataError(f"To predict, {table.name} needs the column {name.text}.")
            positions.append(position)
        return dict(zip(inputs, table.numbers(positions) if inputs else [], strict=True))

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("stderr", "rss", "r_squared", "columns")}
        rows = {"rows": self.problem.rows, "dropped_rows": self.source.dropped}
        return super().to_dict() | jsonable({**own, "confidence_95": self.confidence(), **rows})

    def titled_page(self) -> Page:
        return [Heading("Fit"), *super().titled_page()[1:]]

    def _pictures(self) -> Page:
        descended = super()._pictures() if self.method == "gd" else []
        return [self.picture("fit"), self.picture("residuals"), *descended]

    def _statement(self, digits: int | None) -> Page:
        regression, source = self.problem, self.source
        model, given = regression.model, regression.given
        columns = [
            Prose("{}", name) if header == name.text else Prose("{} (“{}”)", name, header)
            for name, header in zip(model.columns, self.columns.values(), strict=True)
        ]
        names = Prose(
            "Columns: {} ({} rows of {}). Parameters: {}.",
            Prose.listing(columns),
            f"{regression.rows:,}",
            source.table,
            Prose.listing(list(model.parameters)),
        )
        page: Page = [Stated("Model", [equation(model.observed, model.mean)]), Paragraph(names)]
        if source.fixed:
            values = ", ".join(f"{name} = {figure(value)}" for name, value in source.fixed.items())
            page.append(Paragraph(Prose("Fixed: {}.", values)))
        if source.dropped:
            more = ", …" * (source.dropped > len(source.first_dropped))
            text = Prose(
                "Left out: {}{} ({} in all).",
                ", ".join(source.first_dropped),
                more,
                f"{source.dropped:,}",
            )
            page.append(Paragraph(text, "doubtful"))
        page.append(Stated("Cost", [statement(given.definitions[0])]))
        return page + self._linear_form(digits)

    def _linear_form(self, digits: int | None) -> Page:
        """φ(x), and the normal equations with the numbers in."""
        regression = self.problem
        curve, task = regression.model.curve, regression.task
        if curve.nonlinear or not 1 < len(curve.parameters) <= _SHOWN_EQUATIONS:
            return []
        theta, features = (
            Blocks([[node] for node in nodes]) for nodes in (curve.parameters, curve.slopes)
        )
        taken = letters_in(*curve.parameters, *curve.columns)
        phi = Name(fresh_text(["phi", "psi"], taken), features.shape)
        text = "The model is linear in its parameters, with the features {} = ({})."
        page: Page = [Paragraph(Prose(text, phi, Prose.listing(curve.slopes)))]
        if not task.cost.quadratic or task.limits.any:
            return page
        if self.exact and self.run.exact and is_short(self.run.exact.cost.hessian):
            cost = self.run.exact.cost
            matrix, right = exactly(cost.hessian, True), exactly(-cost.gradient, True)
        else:
            with np.errstate(all="ignore"):
                _, gradient, curvature = task.cost.local(np.zeros(len(curve.parameters)))
            matrix, right = rounded(curvature.hessian, digits or 6), rounded(-gradient, digits or 6)
        return [*page, Stated("Normal equations", [equation(Times(matrix, theta), right)])]

    def _answer(self, digits: int | None) -> Page:
        names, statistics = self.problem.model.parameters, self.statistics
        page: Page = []
        if self.exact and is_short(list(self.exact.values())):
            page.append(Stated("So", [equation(n, exactly(self.exact[n.text])) for n in names]))
        header, rows = (
            ["", "estimate"],
            [[Prose("{}", n), figure(self.params[n.text], digits)] for n in names],
        )
        if not statistics.lacking:
            header += ["standard error", "95% from", "to"]
            intervals = self.confidence()
            for row, name in zip(rows, names, strict=True):
                row += [
                    figure(x, min(digits or 5, 5))
                    for x in (self.stderr[name.text], *intervals[name.text])
                ]
        summary = [f"Cost {self._cost_text(digits)}"]
        if self.problem.model.errors != "likelihood":
            summary.append(f"residual sum of squares {figure(self.rss, digits)}")
            summary += [f"R² {figure(self.r_squared, digits or 6)}"] * (
                not np.isnan(self.r_squared)
            )
        page += [Grid(header, rows), Paragraph(Prose(", ".join(summary) + "."))]
        if statistics.lacking:
            page.append(Paragraph(Prose(f"No standard errors are given, as {statistics.lacking}.")))
        resting = [
            n
            for n, held in zip(names, self.problem.bounds.at_bound(self.run.point), strict=True)
            if held
        ]
        if resting:
            page.append(
                Paragraph(
                    Prose("On a bound, so with no standard error: {}.", Prose.listing(resting))
                )
            )
        return page
