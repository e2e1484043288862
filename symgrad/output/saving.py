"""Writing files so that a failure leaves what was there."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from symgrad.errors import SymgradError


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Each file is complete before the first one takes its place. A link is written through."""
    targets = {name: Path(os.path.realpath(folder / name)) for name in files}
    try:
        with ExitStack() as stack:

            @cache
            def drafts_in(parent: Path) -> str:  # a file can only be moved within its own disk
                return stack.enter_context(TemporaryDirectory(dir=parent, prefix=".symgrad-"))

            for name, target in reversed(targets.items()):
                draft = Path(drafts_in(target.parent), name)
                draft.write_bytes(files[name])
                if target.is_file():
                    shutil.copymode(target, draft)
            for name, target in targets.items():
                os.replace(Path(drafts_in(target.parent), name), target)
    except OSError as error:
        raise SymgradError(
            f"Cannot write {folder / name}: {error.strerror}. Choose a file in a folder that "
            "exists and that you may write to."
        ) from error
