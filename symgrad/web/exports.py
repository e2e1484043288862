"""A result as the page hands it out: texts to copy, and files to save."""

import io
import json
from contextlib import suppress
from functools import cached_property
from typing import Any
from zipfile import ZipFile, ZipInfo

from symgrad.errors import SymgradError, Unsupported
from symgrad.notation import Style
from symgrad.output import (
    FORMATS,
    PLOT_FORMATS,
    Heading,
    Page,
    Printable,
    Solution,
    files_of,
    image,
    markdown,
    tex,
)

_FRAGMENT = "-fragment.tex"


class Whole(Printable):
    """A result whose every form holds all that the page shows, such as a fit's figures."""

    def __init__(self, result: Printable) -> None:
        self.result = result
        self._titled = result.titled_page()
        self.stem = type(result).__name__.lower()

    def titled_page(self) -> Page:
        return self._titled

    def page(self) -> Page:
        return self._titled[isinstance(self._titled[0], Heading) :]

    def python(self) -> str:
        return self.result.python()

    def code_cells(self) -> list[str]:
        return self.result.code_cells() if self.code else []

    @cached_property
    def code(self) -> str | None:
        with suppress(Unsupported):
            return self.python()
        return None

    def copies(self, style: Style, room: float | None) -> dict[str, str]:
        page = self.page()
        texts = {"LaTeX": tex(page, style, room=room), "Markdown": markdown(page, style, room=room)}
        return texts | ({"NumPy": self.code} if self.code else {})

    def downloads(self) -> dict[str, dict[str, str]]:
        """In groups, the name of each file by the title of its format."""
        endings = {form.title: suffix for suffix, form in FORMATS.items()}
        endings = {"LaTeX": ".tex", "LaTeX fragment": _FRAGMENT} | endings
        if not self.code:
            del endings["NumPy"]
        if hasattr(self.result, "to_dict"):
            endings["JSON"] = ".json"
        groups = {"Document": {title: self.stem + ending for title, ending in endings.items()}}
        for plot in self.result.figures if isinstance(self.result, Solution) else ():
            groups[f"Plot: {plot}"] = {kind.upper(): f"{plot}.{kind}" for kind in PLOT_FORMATS}
        return groups

    def download(self, name: str, style: Style, room: float | None) -> tuple[str, bytes]:
        """One of `downloads`. A document with pictures beside it comes as a ZIP file."""
        documents, *plots = (group.values() for group in self.downloads().values())
        result: Any = self.result
        stem, _, suffix = name.rpartition(".")
        if any(name in group for group in plots):
            return name, image(result.picture(stem), suffix)
        if name not in documents:
            raise SymgradError(f"This result has no file {name[:60]!r}.")
        if suffix == "json":
            return name, json.dumps(result.to_dict(), indent=2, ensure_ascii=False).encode()
        files = files_of(self, name, style, room, document=not name.endswith(_FRAGMENT))
        return (name, files[name]) if len(files) == 1 else (f"{stem}-{suffix}.zip", _zipped(files))


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content)  # with no date, so the same bytes each time
    return buffer.getvalue()
