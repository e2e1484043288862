"""A fit's values for new rows, with their band."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from symgrad.errors import DataError, Option, Remedy, SymgradError
from symgrad.expr import Name, Prose, names_in
from symgrad.fitting import Regression, Statistics, band
from symgrad.output.page import Grid, Page, Paragraph
from symgrad.output.results.numbers import figure, jsonable

_BANDS = {"prediction": "a new observation", "confidence": "the curve itself"}


class Predictions:
    """`value` has an entry for each row, and `band` also the two ends, if they were asked for."""

    def __init__(
        self, statistics: Statistics, data: Any, interval: float | None, kind: str | None
    ) -> None:
        regression = self.regression = statistics.regression
        model, self.interval = regression.model, interval
        if kind not in (None, *_BANDS) or (kind and interval is None):
            raise SymgradError(
                "A band is prediction or confidence, and has a level.",
                Remedy("Give {} with {}.", Option("band", "confidence"), Option("interval", 0.95)),
            )
        scales = [name for name in names_in(model.weight) if name not in model.constants]
        wants_scatter = interval is not None and kind != "confidence" and model.is_squares
        self.inputs = _new_rows(regression, data, scales if wants_scatter else [])
        knows_scatter = model.is_squares and all(name in self.inputs for name in scales)
        if kind == "prediction" and not knows_scatter:
            raise DataError(
                "A prediction band needs the squared loss, and the new rows' weights or errors.",
                Remedy("For the curve's own, give {}.", Option("band", "confidence")),
            )
        self.kind = kind or ("prediction" if knows_scatter else "confidence")
        columns = regression.with_inputs(self.inputs)
        self.value = np.array(regression.predictions(statistics.run.point, columns))
        self.band = None
        if interval is not None:
            self.band = band(statistics, columns, interval, self.kind == "prediction")

    def to_dict(self) -> dict[str, Any]:
        found = {
            "inputs": {
                name.text: column_cells(self.regression, name, x) for name, x in self.inputs.items()
            }
        }
        if self.band is None:
            return jsonable({**found, "value": self.value})
        return jsonable(
            {**found, **self.band._asdict(), "interval": self.interval, "band": self.kind}
        )

    def page(self, digits: int | None = None) -> Page:
        model = self.regression.model
        header: list[str] = [self.regression.headers[name.text] for name in self.inputs]
        title = Prose("Predicted {}{}", "probabilities of " * bool(model.classes), model.observed)
        if self.band is None:
            header += model.classes[1:] if len(model.classes) == 2 else model.classes or ["value"]
            numbers = self.value.reshape(len(self.value), -1)
        else:
            header += ["value", "lower", "upper"]
            numbers = np.transpose(self.band)
            level = f"{100 * (self.interval or 0):g}%"
            title = Prose(
                "{}, with the {} {} band, for {}", title, level, self.kind, _BANDS[self.kind]
            )
        cells = [column_cells(self.regression, name, x) for name, x in self.inputs.items()]
        rows = [
            [*map(printed, own), *(figure(x, digits or 6) for x in row)]
            for *own, row in zip(*cells, numbers, strict=True)
        ]
        return [Paragraph(Prose("{}:", title)), Grid(header, rows)]


def column_cells(regression: Regression, name: Name, values: np.ndarray) -> list[Any]:
    """Numbers, or the levels or dates that they stand for."""
    if levels := regression.variables.levels(name.text):
        return [levels[int(code)] for code in values]
    if origin := regression.variables.formats[name.text].origin:
        moments = np.datetime64(origin) + np.rint(values * 86_400e6).astype("timedelta64[us]")
        return [text.replace("T", " ") for text in np.datetime_as_string(moments, "auto")]
    return list(values.tolist())


def printed(cell: Any) -> str:
    return cell if isinstance(cell, str) else figure(cell, 15)


def _new_rows(regression: Regression, data: Any, optional: list[Name]) -> dict[Name, np.ndarray]:
    inputs, known = regression.model.inputs, regression.headers
    if not inputs:
        raise DataError("The model depends on no column, so there is nothing to predict from.")
    is_bare = isinstance(data, list | tuple | range | float | int | np.generic | np.ndarray)
    has_names = getattr(getattr(data, "dtype", None), "names", None)
    if (is_bare and not has_names) or getattr(data, "ndim", 2) < 2 and not has_names:
        if len(inputs) != 1:
            raise DataError(f"Give the new values by name: {', '.join(n.text for n in inputs)}.")
        data = {inputs[0].text: data}
    if isinstance(data, Mapping):  # one value stands for every row
        rows = max((len(x) for x in data.values() if np.ndim(x)), default=1)
        data = {key: x if np.ndim(x) else [x] * rows for key, x in data.items()}
    values = regression.variables.new_values(
        data, [name.text for name in inputs], [name.text for name in optional if name.text in known]
    )
    return {Name(text): column for text, column in values.items()}
