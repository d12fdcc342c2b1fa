"""The table of readers. A file's format is told by its first bytes, never by its name.

A reader is a context manager that takes the path, the page and the file's first bytes, and gives an `ImageSource`.
It imports its library only when it is called.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from lbpstudio.images.calibration import square_pixel_size
from lbpstudio.images.pages import Undecided, Unsuitable
from lbpstudio.images.readers.bmp import open_bmp
from lbpstudio.images.readers.npy import open_npy
from lbpstudio.images.readers.pillow import open_with_pillow
from lbpstudio.images.readers.pnm import open_pnm
from lbpstudio.images.readers.tiff import open_tiff
from lbpstudio.images.source import FIRST_BYTES, ImageSource

_READERS: list[tuple[re.Pattern[bytes], Callable[..., AbstractContextManager[ImageSource]]]] = [
    (re.compile(signature, re.DOTALL), reader)
    for signature, reader in (
        (rb"BM", open_bmp),
        (rb"\x89PNG", partial(open_with_pillow, "Png")),
        (rb"\xff\xd8\xff", partial(open_with_pillow, "Jpeg")),
        (rb"II[*+]\0|MM\0[*+]", open_tiff),
        (rb"\x93NUMPY", open_npy),
        (rb"P[2356]\s", open_pnm),
        (rb"P[14f]\s", partial(open_with_pillow, "Ppm")),
        (rb"RIFF....WEBP", partial(open_with_pillow, "WebP")),
        (rb"GIF8[79]a", partial(open_with_pillow, "Gif")),
        (rb"\x59\xa6\x6a\x95", partial(open_with_pillow, "Sun")),
    )
]
# Other files are not opened just to look for a pixel size.
CALIBRATED_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".svs", ".ndpi", ".qptiff")


@contextmanager
def open_image(path: str | os.PathLike[str], page: int | None = 0) -> Iterator[ImageSource]:
    """Open one page; with None, the only one. Any error inside the block names the file and the cause."""
    path = path if isinstance(path, Path) else Path(path)
    try:
        with path.open("rb", buffering=0) as file:
            start = file.read(FIRST_BYTES)
        if not start:
            raise Unsuitable("the file is empty.")
        reader = next((reader for signature, reader in _READERS if signature.match(start)), None)
        if reader is None:
            raise Unsuitable("it is not a PNG, JPEG, TIFF, BMP, PNM, WebP, GIF, Sun raster or NPY image.")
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


def read_pixel_size(path: Path, page: int | None = None) -> float | None:
    """In µm, from the header alone. None if the file does not say, or if its pixels are not square."""
    with suppress(ValueError, OSError), open_image(path, page or 0) as source:  # reading the pixels will name the cause
        return square_pixel_size(source.spacing)
    return None
