"""Tables in spreadsheet workbooks."""

import io
from collections.abc import Sequence

from symgrad.errors import DataError, Option, Remedy
from symgrad.tables.grid import HEAD_ROWS, Line, RawRows, filled, find_header, no_header

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def read_workbook(
    name: str, content: bytes, wanted: Sequence[str], sheet: str | None, decimal: str | None
) -> RawRows:
    """The table on `sheet`, or else on the one sheet whose header has most of the wanted names."""
    sheets = _sheets(name, content, sheet)
    found = {t: h for t, lines in sheets.items() if (h := find_header(lines[:HEAD_ROWS], wanted))}
    if not found:
        raise no_header(name)
    merit = {title: (header.fitting_rows > 0, header.matches) for title, header in found.items()}
    title, *rivals = (title for title in found if merit[title] == max(merit.values()))
    header = found[title]
    if rivals and header.matches:
        raise DataError(
            f"In {name}, the sheets “{title}” and “{rivals[0]}” both have the model's columns.",
            Remedy("Choose one, as with {}.", Option("sheet", title)),
            code="several-sheets",
        )
    rows = filled(line for line in sheets[title] if line.number > header.line_number)
    return RawRows(f"{name} (sheet “{title}”)", header.names, rows, decimal)


def _sheets(name: str, content: bytes, chosen: str | None) -> dict[str, list[Line]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if chosen is not None and chosen not in book.sheet_names:
            listed = ", ".join(f"“{title}”" for title in book.sheet_names)
            raise DataError(f"{name} has no sheet “{chosen}”. Its sheets are {listed}.")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        titles = shown if chosen is None else [chosen]
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in titles}
        return {
            title: [Line(n, row) for n, row in enumerate(sheet.to_python(), sheet.start[0] + 1)]
            for title, sheet in sheets.items()
            if sheet.start
        }
    except CalamineError as error:
        raise DataError(f"{name} is not a readable workbook ({error}). Save it again.") from None
