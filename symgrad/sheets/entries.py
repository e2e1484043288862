"""The tables of a sheet's file, read key by key so that every error can say where it is."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from symgrad.decoding import decode
from symgrad.errors import LimitError, Option, SymgradError

MAX_BYTES = 1_000_000


class ValueKind(NamedTuple):
    """What a key may hold."""

    description: str
    fits: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _list_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(fits, value))


def _is_value(value: Any) -> bool:
    row = _list_of(_is_cell)
    return _is_cell(value) or row(value) or _list_of(row)(value)


def _is_cell(value: Any) -> bool:
    return _is_number(value) or isinstance(value, str)


def _is_values(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_is_value, value.values()))


TEXT = ValueKind("text in quotes", lambda value: isinstance(value, str))
TEXTS = ValueKind("text, or a list of texts", lambda v: TEXT.fits(v) or _list_of(TEXT.fits)(v))
FLAG = ValueKind("true or false", lambda value: isinstance(value, bool))
WHOLE = ValueKind("a whole number", lambda value: type(value) is int)
NUMBER = ValueKind("a number", _is_number)
NUMBERS = ValueKind("a list of numbers", _list_of(_is_number))
VALUE = ValueKind("a number, a list of numbers or a formula in quotes", _is_value)
VALUES = ValueKind("a table of values, such as { x = [1, 2], lambda = 0.1 }", _is_values)
MANY_VALUES = ValueKind("a list such as [{ a = 1, b = 2 }, { a = 0, b = 1 }]", _list_of(_is_values))
TABLES = ValueKind("tables under double brackets", _list_of(lambda value: isinstance(value, dict)))
ITEMS = ValueKind(
    'a list such as ["fit", { kind = "contours", rates = [0.001] }]',
    _list_of(lambda value: isinstance(value, str | dict)),
)


class SheetError(SymgradError):
    """An error that already names its place in the sheet."""


@dataclass
class SheetTable:
    """A table, which falls back on its `parent` for the keys that it lacks."""

    table: dict[str, Any]
    place: str
    folder: Path
    parent: SheetTable | None = None
    files: list[Path] = field(default_factory=list)  # every file that the sheet reads

    def child(self, table: dict[str, Any], name: str, inherits: bool = False) -> SheetTable:
        place = f"{self.place}, {name}"
        return SheetTable(table, place, self.folder, self if inherits else None, self.files)

    def own(self, key: str, kind: ValueKind, default: Any = None) -> Any:
        value = self.table.get(key)
        if value is not None and not kind.fits(value):
            raise self.error(key, f"It must be {kind.description}, not {value!r:.60}.")
        return default if value is None else value

    def get(self, key: str, kind: ValueKind, default: Any = None) -> Any:
        if key in self.table or self.parent is None:
            return self.own(key, kind, default)
        return self.parent.get(key, kind, default)

    def need(self, key: str, kind: ValueKind) -> Any:
        if (value := self.get(key, kind)) is None:
            raise self.error(key, f"It is missing. Give it as {kind.description}.")
        return value

    def chosen(self, kinds: dict[str, ValueKind]) -> dict[str, Any]:
        """Those of the keys that have a value."""
        values = {key: self.get(key, kind) for key, kind in kinds.items()}
        return {key: value for key, value in values.items() if value is not None}

    def file(self, name: str) -> Path:
        self.files.append(self.folder / name)
        return self.files[-1]

    def allow(self, keys: Collection[str], others: Collection[str] = ()) -> None:
        """The `others` are keys that would bring in more."""
        offered = list(dict.fromkeys([*keys, *others]))
        for key in self.table:
            if key not in keys:
                near = get_close_matches(key, set(offered) - {key}, 1)
                hint = f"Is {near[0]} meant? " if near else ""
                known = ", ".join(word for word in offered if word != key)
                raise self.error(key, f"There is no such key here. {hint}The keys are {known}.")

    def error(self, key: str, message: str) -> SheetError:
        return SheetError(f"{self.place}, key {key[:60]}: {message}")

    @contextmanager
    def blaming(self, *keys: str) -> Iterator[None]:
        """Errors within name those of the keys that are in use, or else the first."""
        try:
            yield
        except SheetError:
            raise
        except SymgradError as cause:
            tables = self.table | (self.parent.table if self.parent else {})
            named = [key for key in keys if key in tables] or keys[:1]
            error = self.error(" or ".join(named), cause.worded(_in_sheet))
            error.code, error.exit_status = cause.code, cause.exit_status
            raise error from cause


def _in_sheet(option: Option) -> str:
    if option.name == "solve()":
        return 'task = "solve"'
    if option.name.endswith("()"):
        return f"Python's {option.name}"
    if option.value is None:
        return f"the key {option.name}"
    return f"{option.name} = {json.dumps(option.value, ensure_ascii=False)}"  # also valid TOML


def read_entry(path: Path) -> SheetTable:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SymgradError(f"Cannot open {str(path)[:200]}: {cause}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise LimitError(f"{path.name} has more than {MAX_BYTES:,} bytes. Split the sheet.")
    try:
        table = tomllib.loads(decode(content, path.name, "utf-8").text)
    except SymgradError:
        raise SymgradError(f"{path.name} is not UTF-8, which TOML must be. Save it so.") from None
    except RecursionError:
        raise LimitError(f"{path.name} nests its brackets too deeply.") from None
    except ValueError as error:
        raise SymgradError(
            f"{path.name} is not valid TOML: {error}. Put text with backslashes in 'single quotes'."
        ) from None
    return SheetTable(table, path.name, path.parent, files=[path])
