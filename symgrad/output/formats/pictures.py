"""Pictures as bytes, and where a format finds them."""

import base64
import io
import re
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from symgrad.output.page import Picture

_TIMELESS = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
PLOT_FORMATS = tuple(_TIMELESS)
_DOTS_PER_INCH = 150
_ADDRESSES: WeakKeyDictionary[Picture, str] = WeakKeyDictionary()  # drawing is the slow part


def image(picture: Picture, kind: str) -> bytes:
    return figure_bytes(picture.draw(), kind)


def figure_bytes(figure: Any, kind: str) -> bytes:
    from matplotlib import rc_context

    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "symgrad"}):  # or else an SVG's names are random
        figure.savefig(
            buffer, format=kind, dpi=_DOTS_PER_INCH, bbox_inches="tight", metadata=_TIMELESS[kind]
        )
    return buffer.getvalue()


def embedded(picture: Picture) -> str:
    """An address that holds the picture itself."""
    if picture not in _ADDRESSES:
        encoded = base64.b64encode(image(picture, "png")).decode()
        _ADDRESSES[picture] = "data:image/png;base64," + encoded
    return _ADDRESSES[picture]


def file_stem(name: str) -> str:
    """Only characters that every format and system takes in a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")


@dataclass
class Album:
    """Collects the pictures that go in files beside a document, named after it."""

    stem: str
    kind: str
    files: dict[str, bytes] = field(default_factory=dict)

    def __call__(self, picture: Picture) -> str:
        stem = file_stem(f"{self.stem}-{picture.name}")
        name, count = f"{stem}.{self.kind}", 1
        while name in self.files:
            count += 1
            name = f"{stem}-{count}.{self.kind}"
        self.files[name] = image(picture, self.kind)
        return name
