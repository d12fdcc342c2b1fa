"""Plain 8-bit BMP files. Pillow takes longer over their palette than we take to describe the image."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lbpstudio.images.pages import choose_page
from lbpstudio.images.source import GREY, RGB, ImageSource
from lbpstudio.runtime.arrays import Array


@contextmanager
def open_bmp(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    import imagecodecs

    choose_page(page, 1)
    pixels_at, header_size, columns, rows = struct.unpack_from("<2I2i", start, 10)
    palette = start[14 + header_size : pixels_at][:1024]
    names = GREY if palette[0::4] == palette[1::4] == palette[2::4] else RGB

    def decode() -> Array:
        is_whole = len(start) >= pixels_at + abs(rows) * (columns + -columns % 4)
        return np.atleast_3d(imagecodecs.bmp_decode(start if is_whole else path.read_bytes(), asrgb=names == RGB))

    yield ImageSource((abs(rows), columns, len(names)), np.dtype(np.uint8), names, decode)
