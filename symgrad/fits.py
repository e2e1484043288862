"""`fit`, from its arguments to its result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from symgrad.fitting import Request, fitted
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
    quantile: float | None = None,
    link: str | None = None,
    weights: Any = None,
    sigma: Any = None,
    regulariser: str | None = None,
    strength: float | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    parameters: Iterable[str] = (),
    sheet: str | None = None,
    columns: Sequence[str] | str | None = None,
    missing: Any = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    drop_bad_rows: bool = False,
    keep_doubtful_rows: bool = False,
    **options: Any,
) -> Fit:
    """Fit a model such as "y = a*exp(-k*t) + c" to a file, a DataFrame or a mapping of arrays.

    Words that name columns are data, and the rest are parameters. The cost is the `loss` summed
    over the rows, times their `weights`, plus `strength` times the `regulariser`. `sigma` gives
    the known errors of the left side. The options from `sheet` on say how to read the data, and
    the others are those of `Problem.solve`.
    """
    settings = read_options(options)
    request = Request(
        model=model,
        start=start,
        loss=loss,
        delta=delta,
        quantile=quantile,
        link=link,
        weights=weights,
        sigma=sigma,
        regulariser=regulariser,
        strength=strength,
        fixed=fixed,
        bounds=bounds,
        parameters=parameters,
        drop_bad_rows=drop_bad_rows,
        keep_doubtful_rows=keep_doubtful_rows,
    )
    reading = {
        "sheet": sheet,
        "columns": columns,
        "missing": missing,
        "encoding": encoding,
        "decimal": decimal,
        "date_order": date_order,
    }
    return Fit(*fitted(request, data, reading, settings))
