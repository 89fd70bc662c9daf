"""Unpacking within the limit, and replacing a file in one step."""

import bz2
import gzip
import io
import lzma
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._parts import Parts

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ALWAYS_UNPACKED = 2**28


def unpacked(path: Path, parts: Parts) -> bytes:
    """Stops as soon as the part read so far has grown by more than the whole file may."""
    with open(path, "rb") as file:
        start = file.peek(8)
        opener = next((how for magic, how in _OPENERS.items() if start.startswith(magic)), None)
        if opener is None:
            return file.read()
        growth = parts.most_bytes / path.stat().st_size
        contents = io.BytesIO()
        with opener(file) as stream:
            while contents.write(stream.read(2**20)):
                limit = min(parts.most_bytes, max(_ALWAYS_UNPACKED, growth * file.tell()))
                parts.require_room(contents.tell(), limit)
        return contents.getvalue()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path beside `path`, whose file takes its place if all goes well."""
    path = path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise Parts.Refusal("it is read-only")
    temporary = path.with_name(f".viewfold-{os.urandom(8).hex()}.tmp")
    try:
        temporary.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, temporary)
        yield temporary
        with open(temporary, "rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
