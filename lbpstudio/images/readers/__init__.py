"""The table of readers. A file's format is told by its first bytes, never by its name.

A reader is a context manager that takes the path, the page and the file's first bytes, and gives an `ImageSource`.
It imports its library only when it is called.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lbpstudio.images.calibration import square_pixel_size
from lbpstudio.images.pages import Undecided, Unsuitable
from lbpstudio.images.readers.bmp import open_bmp
from lbpstudio.images.readers.npy import open_npy
from lbpstudio.images.readers.pillow import open_with_pillow
from lbpstudio.images.readers.pnm import open_pnm
from lbpstudio.images.readers.tiff import open_tiff
from lbpstudio.images.source import ImageSource

_FIRST_BYTES = 1 << 16  # all of a small file: over thousands of them, system calls cost more than decoding
_READERS = [
    (re.compile(signature, re.DOTALL), reader)
    for signature, reader in (
        (rb"BM.{24}\x01\0\x08\0{5}", open_bmp),  # one plane, 8 bits a pixel, no compression
        (rb"II[*+]\0|MM\0[*+]", open_tiff),
        (rb"\x93NUMPY", open_npy),
        (rb"P[2356]\s", open_pnm),
        (rb".", open_with_pillow),
    )
]
_CALIBRATED_SUFFIXES = (".tif", ".tiff", ".btf")  # other files are not opened just to look for a pixel size


@contextmanager
def open_image(path: str | os.PathLike[str], page: int | None = 0) -> Iterator[ImageSource]:
    """Open one page; with None, the only one. Any error inside the block names the file and the cause."""
    path = path if isinstance(path, Path) else Path(path)
    try:
        with path.open("rb", buffering=0) as file:
            start = file.read(_FIRST_BYTES)
        if not start:
            raise Unsuitable("the file is empty.")
        reader = next(reader for signature, reader in _READERS if signature.match(start))
        with reader(path, page, start) as source:
            yield source
    except Undecided as error:
        raise type(error)(f"Cannot read {path}: {error}", error.count) from None
    except MemoryError:
        raise
    except Exception as error:  # decoders report damage with many exception types
        if isinstance(error, OSError) and error.errno is not None:
            raise type(error)(f"Cannot read {path}: {error.strerror}.") from None
        cause = error if isinstance(error, Unsuitable) else f"it is damaged or cut short ({error})."
        raise ValueError(f"Cannot read {path}: {cause}") from error


def read_pixel_size(path: Path) -> float | None:
    """In µm, from the header alone. None if the file does not say, or if its pixels are not square."""
    if path.suffix.lower() in _CALIBRATED_SUFFIXES:
        with suppress(ValueError, OSError), open_image(path) as source:  # reading the pixels will name the cause
            return square_pixel_size(source.spacing)
    return None
