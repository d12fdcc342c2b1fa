"""Opening an image of any format. `formats.py` has the table of readers.

A reader is a context manager that takes the path, the page and the file's first bytes, and gives an `ImageSource`.
It imports its library only when it is called.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lbpstudio.images.calibration import square_pixel_size
from lbpstudio.images.pages import SlideTooLarge, Undecided, Unsuitable
from lbpstudio.images.readers.formats import DICOM, Format, identify
from lbpstudio.images.source import FIRST_BYTES, ImageSource
from lbpstudio.runtime.tasks import Cancelled


@contextmanager
def open_image(path: str | os.PathLike[str], page: int | None = 0) -> Iterator[ImageSource]:
    """Open one page; with None, the only one. Any error inside the block names the file and the cause."""
    path, kind, start = path if isinstance(path, Path) else Path(path), None, b""
    try:
        try:
            with path.open("rb", buffering=0) as file:
                start = file.read(FIRST_BYTES)
        except (IsADirectoryError, PermissionError):  # Windows gives the second for a folder
            if not path.is_dir():
                raise
            kind = DICOM
        kind = kind or identify(path, start)
        with kind.reader(path, page, start) as source:
            source.page = page or 0
            yield source
    except Exception as error:  # decoders report damage with many exception types
        raise explained(error, path, kind) from (None if kind and kind.is_medical else error)


def explained(error: Exception, path: Path, kind: Format | None = None) -> Exception:
    """The error to show for one that came up while a file was read."""
    if isinstance(error, Cancelled | MemoryError):
        return error
    if isinstance(error, Undecided):
        return type(error)(f"Cannot read {path}: {error}", error.count)
    if isinstance(error, OSError) and error.errno is not None and error.filename is not None:
        other = "" if Path(error.filename).name == path.name else f" ({Path(error.filename).name})"
        return type(error)(f"Cannot read {path}: {error.strerror}{other}.")
    if isinstance(error, Unsuitable):
        return (SlideTooLarge if isinstance(error, SlideTooLarge) else ValueError)(f"Cannot read {path}: {error}")
    # A library's message may quote the header, and a scan's header names the patient.
    detail = "" if kind and kind.is_medical else f" ({error})"
    subject = f"it is in {kind.name} format, but is" if kind else "it is"
    return ValueError(f"Cannot read {path}: {subject} damaged or cut short{detail}.")


def read_pixel_size(path: Path, page: int | None = None) -> float | None:
    """In µm, from the header alone. None if the file does not say, or if its pixels are not square."""
    with suppress(ValueError, OSError), open_image(path, page or 0) as source:  # reading the pixels will name the cause
        return square_pixel_size(source.spacing)
    return None
