"""PNG, JPEG, WebP, GIF, Sun raster, and the kinds of BMP and PNM that have no reader of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lbpstudio.images.pages import Unsuitable, check_size, choose_page
from lbpstudio.images.source import NAMES_BY_COUNT, ORIENTATION_TAG, ImageSource
from lbpstudio.runtime.arrays import Array

_FORMATS = ("BMP", "PNG", "JPEG", "PPM", "WEBP", "SUN", "GIF")
_PNG_DEPTH_BYTE, _PNG_COLOR_BYTE = 24, 25
_NOTES = {"P": ("palette to RGB",), "CMYK": ("CMYK to RGB",)}


@contextmanager
def open_with_pillow(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = None  # Pillow's limit is far below ours
    try:
        picture = Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:
        raise Unsuitable("it is not a PNG, JPEG, TIFF, BMP, PNM, WebP, GIF, Sun raster or NPY image.") from None
    with picture:
        check_size(picture.height, picture.width)
        # Phones append previews and depth maps to a JPEG; those are not pages.
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        picture.seek(choose_page(page, count))
        is_deep = picture.format == "PNG" and start[_PNG_DEPTH_BYTE] == 16
        is_grey = start[_PNG_COLOR_BYTE] in (0, 4) if is_deep else picture.mode in ("1", "L", "LA", "F")
        mode = "F" if picture.mode == "F" else "L" if is_grey else "RGB"
        mode += "A" if picture.has_transparency_data else ""

        def decode() -> Array:
            if is_deep:
                import imagecodecs  # Pillow cuts 16-bit color to 8 bits

                return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
            return np.atleast_3d(np.asarray(picture if picture.mode == mode else picture.convert(mode)))

        # A PNG's orientation may follow its pixels, and Pillow then decodes them to reach it.
        has_exif = "exif" in picture.info or (picture.format == "PNG" and b"eXIf" in path.read_bytes())
        yield ImageSource(
            (picture.height, picture.width, len(mode)),
            np.dtype(np.uint16 if is_deep else np.float32 if mode == "F" else np.uint8),
            NAMES_BY_COUNT[len(mode)],
            decode,
            page_count=count,
            orientation=picture.getexif().get(ORIENTATION_TAG, 1) if has_exif else 1,
            notes=_NOTES.get(picture.mode, ()),
        )
