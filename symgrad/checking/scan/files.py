"""The text of a file, whatever its format."""

import json
import re
import shutil
from pathlib import Path

from symgrad.checking.scan.passages import Original
from symgrad.decoding import decode
from symgrad.errors import LimitError, SymgradError

MAX_BYTES = 50_000_000  # a notebook carries its pictures
PANDOC_SECONDS = 30

SUFFIXES = {
    ".tex": "tex", ".latex": "tex", ".md": "md", ".markdown": "md", ".rmd": "md", ".qmd": "md",
    ".ipynb": "md", ".docx": "md", ".typ": "md", ".txt": None,
}  # fmt: skip
_PANDOC_READERS = {".docx": "docx", ".typ": "typst"}
_UNKNOWN_READER = 21  # Pandoc's exit status


def originals(path: Path, name: str, encoding: str | None = None) -> list[Original]:
    """One text, or one for each Markdown cell of a notebook."""
    text = file_text(path, encoding)
    if path.suffix.lower() != ".ipynb":
        return [Original(name, None, text)]
    try:
        return [
            Original(name, number, "".join(cell["source"]))
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SymgradError(f"{name} is not a Jupyter notebook. Save it again as .ipynb.") from None


def file_text(path: Path, encoding: str | None = None) -> str:
    """Word and Typst files come as the Markdown that Pandoc makes of them."""
    try:
        if not path.is_file():
            raise SymgradError(f"{path} is not a file. Check the name and the folder.")
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise SymgradError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(b"%PDF"):
        raise SymgradError(
            f"{path.name} is a PDF, not text. Give the source that it was made from."
        )
    if reader := _PANDOC_READERS.get(path.suffix.lower()):
        return _converted(data, reader, path.name)
    return decode(data, path.name, encoding).text


def _converted(data: bytes, reader: str, name: str) -> str:
    import subprocess

    pandoc = shutil.which("pandoc")
    if pandoc is None:
        raise SymgradError(f"Reading {name} needs Pandoc. Install it, and put it on the PATH.")
    # In its sandbox, Pandoc opens no file and no address that the document names.
    command = [pandoc, "+RTS", "-M1G", "-RTS", "--sandbox", "--wrap=none", f"--from={reader}"]
    command.append("--to=commonmark+tex_math_dollars+pipe_tables")
    try:
        run = subprocess.run(command, input=data, capture_output=True, timeout=PANDOC_SECONDS)
    except subprocess.TimeoutExpired:
        raise LimitError(f"Pandoc did not convert {name} in {PANDOC_SECONDS} seconds.") from None
    if run.returncode == _UNKNOWN_READER:
        raise SymgradError(f"This Pandoc is too old to read {name}. Typst needs 3.1.3 or later.")
    if run.returncode:
        cause = " ".join(run.stderr.decode(errors="replace").split())[:200]
        raise SymgradError(f"Pandoc cannot read {name}: {cause.rstrip('.')}.")
    # Pandoc escapes square brackets in text, which would then pass for displayed maths.
    return re.sub(r"(?<!\\)\\([\[\]])", r"\1", run.stdout.decode())
