"""Formats that another program makes: PDF by a TeX engine, and Word by Pandoc."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from symgrad.errors import SymgradError

MAX_SECONDS = 120
_QUIETLY = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error")
_ENGINES = {
    "pdflatex": _QUIETLY,
    "xelatex": _QUIETLY,
    "lualatex": _QUIETLY,
    "tectonic": ("--untrusted",),
}
_ERROR_LINE = re.compile(r"^(?:!|error:|pandoc:|\[WARNING\]) (.*)", re.MULTILINE)


def pdf(document: str, files: Mapping[str, bytes]) -> bytes:
    engine = next(filter(shutil.which, _ENGINES), None)
    if engine is None:
        raise SymgradError(
            "A PDF needs a TeX engine, and there is none on the PATH. Install TeX Live (on Debian "
            "or Ubuntu: apt install texlive-latex-base), MacTeX or MiKTeX. Or save as .html, "
            "and print that from a browser.",
            code="not-installed",
        )
    command = [engine, *_ENGINES[engine], "page.tex"]
    return _made("page.pdf", command, {**files, "page.tex": document.encode()})


def docx(markdown: str) -> bytes:
    """A warning is a failure, since Pandoc would leave that formula as its source."""
    if not shutil.which("pandoc"):
        raise SymgradError(
            "A Word file needs Pandoc, which is not on the PATH. Install it (on Debian or Ubuntu: "
            "apt install pandoc), or save as .html.",
            code="not-installed",
        )
    reader = "commonmark+pipe_tables+tex_math_dollars"
    command = ["pandoc", "--from", reader, "--fail-if-warnings", "-o", "page.docx", "page.md"]
    return _made("page.docx", command, {"page.md": markdown.encode(errors="replace")})


def _made(product: str, command: Sequence[str], files: Mapping[str, bytes]) -> bytes:
    """The file that a command writes in a new folder, which holds only these files."""
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        try:
            run = subprocess.run(
                command,
                cwd=folder,
                env={"SOURCE_DATE_EPOCH": "0", **os.environ},  # so that a rebuild is the same
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=MAX_SECONDS,
            )
        except subprocess.TimeoutExpired:
            cause = f"no result in {MAX_SECONDS} seconds"
        else:
            if run.returncode == 0:
                return Path(folder, product).read_bytes()
            error = _ERROR_LINE.search(run.stdout.decode(errors="replace"))
            cause = error[1][:200].rstrip(".") if error else f"exit status {run.returncode}"
    raise SymgradError(
        f"{command[0]} could not make the {Path(product).suffix} file: {cause}. "
        "Save as .tex to see its source, or as .html."
    )
