"""BMP files. Pillow takes longer over the palette of a plain grey one than we take to describe the image."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lbpstudio.images.pages import choose_page
from lbpstudio.images.readers.pillow import open_with_pillow
from lbpstudio.images.source import FIRST_BYTES, GREY, ImageSource
from lbpstudio.runtime.arrays import Array

_PLAIN_8_BIT = b"\1\0\x08\0\0\0\0\0"  # one plane, 8 bits a pixel, no compression
_GREYS = bytes(range(256))


@contextmanager
def open_bmp(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    pixels_at, header_size, columns, rows, encoding = struct.unpack_from("<2I2i8s", start, 10)
    palette = start[14 + header_size : pixels_at][:1024]
    if encoding != _PLAIN_8_BIT or not palette[0::4] == palette[1::4] == palette[2::4] == _GREYS:
        with open_with_pillow("Bmp", path, page, start) as source:
            yield source
        return
    import imagecodecs

    choose_page(page, 1)

    def decode() -> Array:
        return np.atleast_3d(
            imagecodecs.bmp_decode(start if len(start) < FIRST_BYTES else path.read_bytes(), asrgb=False)
        )

    yield ImageSource((abs(rows), columns, 1), np.dtype(np.uint8), GREY, decode)
