"""A figure as a file of its own."""

from pathlib import Path

from symgrad.errors import SymgradError
from symgrad.render.page import Picture
from symgrad.render.pictures import image
from symgrad.render.saving import write_files

_KINDS = ("png", "pdf", "svg")


def save_figure(picture: Picture, path: Path) -> Path:
    kind = path.suffix.lower()[1:]
    if kind not in _KINDS:
        raise SymgradError(
            f"Cannot save a plot as {path.name!r}. End its name in .png, .pdf or .svg."
        )
    write_files(path.parent, {path.name: image(picture, kind)})
    return path
