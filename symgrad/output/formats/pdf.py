"""A LaTeX document as a PDF, through the TeX engine on the PATH."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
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


def pdf(document: str, files: Mapping[str, bytes]) -> bytes:
    engine = next(filter(shutil.which, _ENGINES), None)
    if engine is None:
        raise SymgradError(
            "A PDF needs a TeX engine, and there is none on the PATH. Install TeX Live (on Debian "
            "or Ubuntu: apt install texlive-latex-base), MacTeX or MiKTeX. Or save as .html, "
            "and print that from a browser."
        )
    with TemporaryDirectory() as folder:
        for name, content in {**files, "page.tex": document.encode()}.items():
            Path(folder, name).write_bytes(content)
        try:
            run = subprocess.run(
                [engine, *_ENGINES[engine], "page.tex"],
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
                return Path(folder, "page.pdf").read_bytes()
            errors = re.findall(r"(?m)^(?:!|error:) (.*)", run.stdout.decode(errors="replace"))
            cause = errors[0].rstrip(".") if errors else f"exit status {run.returncode}"
    raise SymgradError(
        f"{engine} could not make the PDF: {cause}. Save as .tex to see its source, or as .html."
    )
