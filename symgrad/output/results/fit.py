"""The solution of a fit, with what only data can tell: errors, residuals and predictions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from symgrad.errors import DataError, SymgradError
from symgrad.expr import Blocks, Name, Prose, Relation, Times, equation, fresh_text, letters_in
from symgrad.fitting import Regression, Source, Statistics
from symgrad.minimise import Run
from symgrad.notation import statement
from symgrad.output.page import Grid, Heading, Page, Paragraph, Stated
from symgrad.output.results import plots
from symgrad.output.results.numbers import exactly, figure, is_short, jsonable, rounded
from symgrad.output.results.solution import Solution
from symgrad.tables import match_headers, open_table

_SHOWN_FEATURES = 12
_SHOWN_EQUATIONS = 6
_SHOWN_ROWS = 10


class Fit(Solution):
    """`stderr` is NaN for a parameter that is fixed or on a bound, and under a regulariser."""

    figures: ClassVar[dict[str, plots.PlotKind]] = plots.OF_A_FIT
    problem: Regression

    def __init__(self, regression: Regression, run: Run, source: Source) -> None:
        super().__init__(regression.program, run)
        self.problem = regression
        self.source, self.statistics = source, Statistics(regression, run)
        self.columns = dict(regression.headers)
        self.params |= source.fixed

    @property
    def covariance(self) -> np.ndarray:
        return self.statistics.covariance

    @cached_property
    def stderr(self) -> dict[str, float]:
        errors = self.problem.layout.named(np.sqrt(np.abs(self.covariance.diagonal())))
        return errors | dict.fromkeys(self.source.fixed, np.nan)

    @property
    def rss(self) -> float:
        return self.statistics.rss

    @property
    def r_squared(self) -> float:
        return self.statistics.r_squared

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
        if not inputs:
            raise DataError("The model depends on no column, so there is nothing to predict from.")
        table = open_table(data, [name.text for name in inputs] + list(self.columns.values()))
        found = match_headers([self.columns[name.text] for name in inputs], table.headers)
        by_name = match_headers([name.text for name in inputs], table.headers)
        positions = []
        for name in inputs:
            position = found.get(self.columns[name.text], by_name.get(name.text))
            if position is None:
                raise DataError(f"To predict, {table.name} needs the column {name.text}.")
            positions.append(position)
        return dict(zip(inputs, table.numbers(positions), strict=True))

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
        page: Page = [
            Stated("Model", [equation(model.observed, model.mean)]),
            Paragraph(names),
        ]
        if source.fixed:
            values = ", ".join(f"{name} = {figure(value)}" for name, value in source.fixed.items())
            page.append(Paragraph(Prose("Fixed: {}.", values)))
        if source.dropped:
            more = ", …" if source.dropped > len(source.first_dropped) else ""
            text = Prose(
                "Left out: {}{} ({} in all).",
                ", ".join(source.first_dropped),
                more,
                f"{source.dropped:,}",
            )
            page.append(Paragraph(text, "doubtful"))
        page.append(Stated("Cost", [statement(given.definitions[0])]))
        return page + linear_form(regression, self.run, digits)

    def _answer(self, digits: int | None) -> Page:
        names, model = self.problem.model.parameters, self.problem.model
        page: Page = []
        if self.exact and is_short(list(self.exact.values())):
            page.append(Stated("So", [equation(n, exactly(self.exact[n.text])) for n in names]))
        summary = [Prose("Cost {}", self._cost_text(digits))]
        if model.errors != "likelihood":
            summary.append(Prose("residual sum of squares {}", figure(self.rss, digits)))
            if not np.isnan(self.r_squared):
                summary.append(Prose("$R²$ {}", figure(self.r_squared, digits or 6)))
        page += [self._estimates(digits), Paragraph(Prose("{}.", Prose.listing(summary)))]
        if lacking := self.statistics.lacking:
            page.append(Paragraph(Prose("No standard errors are given, as {}.", lacking)))
        if resting := list(compress(names, self.problem.bounds.at_bound(self.run.point))):
            page.append(Paragraph(Prose("On a bound: {}.", Prose.listing(resting))))
        return page

    def _estimates(self, digits: int | None) -> Grid:
        names = self.problem.model.parameters
        rows = [[Prose("{}", name), figure(self._shown[name.text], digits)] for name in names]
        if self.statistics.lacking:
            return Grid(["", "estimate"], rows)
        intervals, few = self.confidence(), min(digits or 5, 5)
        for row, name in zip(rows, names, strict=True):
            error, ends = self.stderr[name.text], intervals[name.text]
            row += [
                figure(error, few),
                *(figure(end, _digits_for(end, error, few)) for end in ends),
            ]
        return Grid(["", "estimate", "standard error", "95% from", "to"], rows)

    def _remarks(self) -> list[Prose]:
        remarks = [features_of(self.problem)]
        if not self._has_few_numbers and (system := normal_equations(self.problem, self.run, None)):
            remarks.append(Prose("With the data put in, the normal equations are {}.", system))
        return [remark for remark in remarks if remark]


def _digits_for(value: float, error: float, least: int) -> int:
    """Enough to show an error beside a much larger value, as in 1950.12 ± 0.03."""
    return (
        int(np.clip(np.log10(abs(value) / error) + 3, least, 15)) if error > 0 and value else least
    )


def linear_form(regression: Regression, run: Run, digits: int | None) -> Page:
    """φ(x); and if they are small, the design matrix and the normal equations in numbers."""
    if not (features := features_of(regression)):
        return []
    page: Page = [Paragraph(features)]
    if system := normal_equations(regression, run, digits):
        curve = regression.model.curve
        if regression.rows <= _SHOWN_ROWS:
            design = rounded(np.transpose([*map(regression.evaluate, curve.slopes)]), digits or 6)
            label = Name(_free_letter(regression, "A", "Phi", "X"), design.shape)
            page.append(Stated("Design matrix", [equation(label, design)]))
        page.append(Stated("Normal equations", [system]))
    return page


def features_of(regression: Regression) -> Prose | None:
    model = regression.model
    if model.curve.nonlinear or not 1 < len(model.parameters) <= _SHOWN_FEATURES:
        return None
    return Prose(
        "{} is linear in the parameters, with the features {} $= (${}).",
        "The model" if model.predictor is model.mean else model.predictor,
        Name(_free_letter(regression, "phi", "psi")),
        Prose.listing(model.curve.slopes),
    )


def normal_equations(regression: Regression, run: Run, digits: int | None) -> Relation | None:
    """Hθ = −∇C(0), which for least squares is AᵀAθ = Aᵀy."""
    program, parameters = regression.program, regression.model.parameters
    if not program.cost.quadratic or program.limits.any or len(parameters) > _SHOWN_EQUATIONS:
        return None
    cost = run.exact and run.exact.cost
    if cost and cost.rational and is_short(cost.hessian) and is_short(cost.gradient):
        matrix, right = exactly(cost.hessian, True), exactly(-cost.gradient, True)
    else:
        with np.errstate(all="ignore"):
            _, gradient, curvature = program.cost.local(np.zeros(len(parameters)))
        matrix, right = rounded(curvature.hessian, digits or 6), rounded(-gradient, digits or 6)
    unknowns = Blocks([[name] for name in parameters]) if parameters[1:] else parameters[0]
    return equation(Times(matrix, unknowns), right)


def _free_letter(regression: Regression, *wishes: str) -> str:
    return fresh_text(wishes, letters_in(*regression.model.parameters, *regression.model.columns))
