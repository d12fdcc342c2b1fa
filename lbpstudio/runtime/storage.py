"""Reading text as people save it, and writing files so that a failure loses nothing."""

import os
import secrets
import shutil
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

MAX_TEXT_BYTES = 256 << 20


def read_text(path: Path) -> str:
    """UTF-8; UTF-16 with a byte order mark; or Windows-1252, in which Excel saves CSV."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError(f"Cannot read {path}: it is past the limit of {MAX_TEXT_BYTES >> 20} MB for text.")
        content = path.read_bytes()
    except OSError as error:
        raise type(error)(f"Cannot read {path}: {error.strerror}.") from None
    for encoding in ["utf-16"] if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else ["utf-8-sig", "cp1252"]:
        with suppress(UnicodeDecodeError):
            return content.decode(encoding)
    raise ValueError(f"Cannot read {path}: it is not text. Save it as UTF-8.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside the file and swap it in at the end. If anything fails, what was there before stays."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError(0, "it is read-only, or not an ordinary file")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.strerror is None:
            raise
        raise type(error)(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
