"""Writing files so that a failure leaves what was there."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from symgrad.errors import SymgradError


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Each file is complete before the first one takes its place."""
    path = folder / [*files][-1]
    try:
        with TemporaryDirectory(dir=folder, prefix=".symgrad-") as drafts:
            for name, content in files.items():
                Path(drafts, name).write_bytes(content)
                if (folder / name).is_file():
                    shutil.copymode(folder / name, Path(drafts, name))
            for name in files:
                path = folder / name
                os.replace(Path(drafts, name), path)
    except OSError as error:
        raise SymgradError(
            f"Cannot write {path}: {error.strerror}. Choose a file in a folder that exists and "
            "that you may write to."
        ) from error
