"""PNG, JPEG, WebP, GIF, Sun raster, and the kinds of BMP and PNM that have no reader of their own."""

import importlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lbpstudio.images.pages import Scene, Unsuitable, check_size, choose_page
from lbpstudio.images.palettes import LOOKUP_TABLE_NOTE, is_lookup_table
from lbpstudio.images.source import FIRST_BYTES, NAMES_BY_COUNT, ORIENTATION_TAG, ImageSource, Palette
from lbpstudio.runtime.arrays import Array

_PNG_DEPTH_BYTE, _PNG_COLOR_BYTE = 24, 25
_NOTES = {"P": ("palette to RGB",), "CMYK": ("CMYK to RGB",)}


@contextmanager
def open_with_pillow(plugin: str, path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from PIL import Image

    # Image.open applies a size limit that is far below ours and belongs to the host program. A plugin's class does not.
    image_file = getattr(importlib.import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    is_whole = len(start) < FIRST_BYTES

    def content() -> bytes:
        return start if is_whole else path.read_bytes()

    try:
        picture = image_file(io.BytesIO(start) if is_whole else path)
    except Image.DecompressionBombError:  # the WebP and GIF plugins apply it themselves
        raise Unsuitable("it is past the limit that Pillow sets for this format. Save it as TIFF or PNG.") from None
    with picture:
        check_size(picture.height, picture.width)
        count = getattr(picture, "n_frames", 1)
        picture.seek(choose_page(page, count))
        is_deep = picture.format == "PNG" and start[_PNG_DEPTH_BYTE] == 16
        is_grey = start[_PNG_COLOR_BYTE] in (0, 4) if is_deep else picture.mode in ("1", "L", "LA", "F")
        mode = "F" if picture.mode == "F" else "L" if is_grey else "RGB"
        mode += "A" if picture.has_transparency_data else ""
        palette, notes = None, _NOTES.get(picture.mode, ())
        if picture.mode == "P":
            colors = np.zeros((256, 3), np.uint8)  # indices past the palette's end show as black
            entries = np.reshape(picture.getpalette() or [], (-1, 3))[:256]
            colors[: len(entries)] = entries
            palette = Palette(colors, lambda: np.asarray(picture))
            if mode == "RGB" and is_lookup_table(colors):
                mode, notes = "P", (LOOKUP_TABLE_NOTE,)

        def decode() -> Array:
            if is_deep:
                import imagecodecs  # Pillow cuts 16-bit color to 8 bits

                return np.atleast_3d(imagecodecs.png_decode(content()))
            return np.atleast_3d(np.asarray(picture if picture.mode == mode else picture.convert(mode)))

        # A PNG's orientation may follow its pixels, and Pillow then decodes them to reach it.
        has_exif = "exif" in picture.info or (picture.format == "PNG" and b"eXIf" in content())
        yield ImageSource(
            (picture.height, picture.width, len(mode)),
            np.dtype(np.uint16 if is_deep else np.float32 if mode == "F" else np.uint8),
            NAMES_BY_COUNT[len(mode)],
            decode,
            scenes=(Scene.of("", "Q", [count]),),
            orientation=picture.getexif().get(ORIENTATION_TAG, 1) if has_exif else 1,
            notes=notes,
            palette=palette,
            is_lossy=plugin == "Jpeg" or (plugin == "WebP" and start[12:16] == b"VP8 "),
        )
