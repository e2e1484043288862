"""Unpacking exported .zip files, within limits."""

import os
import zlib
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from symgrad.checking.scan.files import MAX_BYTES, SUFFIXES
from symgrad.errors import LimitError, SymgradError

MAX_ENTRIES = 100_000
MAX_UNPACKED = 1_000_000_000  # bytes

_NEEDED = {*SUFFIXES, ".sty", ".zip"}  # of any other file, only the name matters
# A password is a RuntimeError.
_DAMAGE = (BadZipFile, OSError, EOFError, RuntimeError, ValueError, zlib.error)


class Unpacker:
    """The limits hold for all the archives of one unpacker together."""

    def __init__(self) -> None:
        self.entries_left, self.bytes_left = MAX_ENTRIES, MAX_UNPACKED

    def unpack(self, archive: Path, folder: Path) -> dict[str, str]:
        """Write only plain files, and only inside `folder`. Gives why any entry was left out."""
        try:
            with ZipFile(archive) as opened:
                entries = [entry for entry in opened.infolist() if not entry.is_dir()]
                self._reserve(entries, archive.name)
                causes = [(entry.filename, _write(opened, entry, folder)) for entry in entries]
        except _DAMAGE:
            raise SymgradError(f"{archive.name} is not a .zip file, or is damaged.") from None
        return {name: cause for name, cause in causes if cause}

    def _reserve(self, entries: list[ZipInfo], name: str) -> None:
        """zipfile never gives more bytes than an entry declares."""
        size = sum(entry.file_size for entry in entries if _is_needed(entry))
        if len(entries) > self.entries_left or size > self.bytes_left:
            raise LimitError(
                f"{name} unpacks to more than {MAX_ENTRIES:,} files or {MAX_UNPACKED // 10**6:,} "
                "MB of documents. Grade it in parts."
            )
        self.entries_left -= len(entries)
        self.bytes_left -= size


def _is_needed(entry: ZipInfo) -> bool:
    return PurePosixPath(entry.filename).suffix.lower() in _NEEDED


def _write(archive: ZipFile, entry: ZipInfo, folder: Path) -> str:
    name = PurePosixPath(entry.filename.replace("\\", "/"))
    if name.is_absolute() or ".." in name.parts or not (folder / name).is_relative_to(folder):
        return "Its name leads outside the archive."
    if _is_needed(entry) and entry.file_size > MAX_BYTES:
        return f"It is larger than {MAX_BYTES // 10**6} MB."
    if _is_needed(entry) and entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "It is packed by a rare method. Unpack the archive, and grade the folder."
    if os.path.lexists(folder / name):
        return "The archive holds another file of this name."
    try:
        content = b""
        if _is_needed(entry):
            with archive.open(entry) as packed:
                content = packed.read(entry.file_size)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    except _DAMAGE:
        return "It could not be unpacked: it is damaged, has a password, or its name is unusable."
    return ""
