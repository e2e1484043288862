"""Writing files so that a failure leaves what was there."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from symgrad.errors import SymgradError


def spare_inputs(target: str | os.PathLike[str] | None, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over a file that was read."""
    if target is None or not os.path.exists(target):
        return
    if any(os.path.exists(source) and os.path.samefile(source, target) for source in inputs):
        raise SymgradError(f"{target} is an input, and would be lost. Choose another name.")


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
