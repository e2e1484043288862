"""Pictures as bytes, and where a format finds them."""

import base64
import io
import re
from dataclasses import dataclass, field

from symgrad.output.page import Picture

_TIMELESS = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_DOTS_PER_INCH = 150


def image(picture: Picture, kind: str) -> bytes:
    buffer = io.BytesIO()
    picture.draw().savefig(
        buffer, format=kind, dpi=_DOTS_PER_INCH, bbox_inches="tight", metadata=_TIMELESS[kind]
    )
    return buffer.getvalue()


def embedded(picture: Picture) -> str:
    """An address that holds the picture itself."""
    return "data:image/png;base64," + base64.b64encode(image(picture, "png")).decode()


@dataclass
class Album:
    """Collects the pictures that go in files beside a document, named after it."""

    stem: str
    kind: str
    files: dict[str, bytes] = field(default_factory=dict)

    def __call__(self, picture: Picture) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", f"{self.stem}-{picture.name}").strip("-")
        name, count = f"{stem}.{self.kind}", 1
        while name in self.files:
            count += 1
            name = f"{stem}-{count}.{self.kind}"
        self.files[name] = image(picture, self.kind)
        return name
