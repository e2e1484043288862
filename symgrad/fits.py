"""`fit`, from its arguments to its result."""

from collections.abc import Iterable, Mapping
from typing import Any

from symgrad.fitting import estimate, read_regression
from symgrad.headroom import headroom
from symgrad.minimise import read_options
from symgrad.output import Fit


@headroom
def fit(
    model: str,
    data: Any,
    *,
    start: Mapping[str, float] | None = None,
    loss: str = "squared",
    delta: float | None = None,
    weights: str | None = None,
    regulariser: str | None = None,
    strength: float | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    parameters: Iterable[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    drop_bad_rows: bool = False,
    **options: Any,
) -> Fit:
    """Fit a model such as "y = a*exp(-k*t) + c" to a file, a DataFrame or a mapping of arrays.

    Words that name columns are data, and the rest are parameters. The cost is the `loss` summed
    over the rows, times their `weights`, plus `strength` times the `regulariser`. The other options
    are those of `Problem.solve`.
    """
    settings = read_options(options)
    regression, source = read_regression(
        model,
        data,
        start=start,
        loss=loss,
        delta=delta,
        weights=weights,
        regulariser=regulariser,
        strength=strength,
        fixed=fixed,
        bounds=bounds,
        parameters=parameters,
        sheet=sheet,
        decimal=decimal,
        drop_bad_rows=drop_bad_rows,
    )
    return Fit(regression, estimate(regression, settings), source)
