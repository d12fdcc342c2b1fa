"""One page of a file as stored. The format is told by its first bytes, and the libraries decode."""

from pathlib import Path

import numpy as np

from lbpstudio.images.pages import ORIENTATION_TAG, TIFF_MARKS, Decoded, Unsuitable, check_size, choose_page, finish

_SMALL_FILE = 1 << 16  # is read in one go: over thousands of files, system calls cost more than decoding
_PNM_MARKS = (b"P2", b"P3", b"P5", b"P6")
_PNG_DEPTH_BYTE = 24
_BMP_SIZE_BYTE = 18
_BMP_PLAIN_8_BIT = b"\1\0\x08\0\0\0\0\0"  # one plane, 8 bits a pixel, no compression
_PILLOW_FORMATS = ("BMP", "PNG", "JPEG", "PPM", "WEBP", "SUN", "GIF")


def decode(path: Path, page: int | None) -> Decoded:
    with path.open("rb", buffering=0) as file:
        start = file.read(_SMALL_FILE)
    header = start[:34]
    if not header:
        raise Unsuitable("the file is empty.")
    if header.startswith(TIFF_MARKS):
        from lbpstudio.images.tiff import decode_tiff

        return decode_tiff(path, page)
    if header.startswith(np.lib.format.MAGIC_PREFIX):
        return _decode_npy(path, page)
    if header.startswith(_PNM_MARKS) and header[2:3].isspace():
        return _decode_pnm(path, page)
    if header.startswith(b"BM") and header.endswith(_BMP_PLAIN_8_BIT):
        import imagecodecs  # Pillow takes longer over such a file's palette than we take to describe the image

        choose_page(page, 1)
        check_size(*np.abs(np.frombuffer(header, "<i4", 2, _BMP_SIZE_BYTE)).tolist()[::-1])
        values = np.atleast_3d(imagecodecs.bmp_decode(start if len(start) < _SMALL_FILE else path.read_bytes()))
        return finish(values, values.shape[2], False, 1, [])
    return _decode_with_pillow(path, page, header)


def _decode_with_pillow(path: Path, page: int | None, header: bytes) -> Decoded:
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is far below ours, which is checked next
    try:
        picture = Image.open(path, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        raise Unsuitable("it is not a PNG, JPEG, TIFF, BMP, PNM, WebP, GIF, Sun raster or NPY image.") from None
    with picture:
        check_size(picture.height, picture.width)
        # Phones append previews and depth maps to a JPEG; those are not pages.
        picture.seek(choose_page(page, 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)))
        notes = [f"{name} to RGB" for mode, name in (("P", "palette"), ("CMYK", "CMYK")) if picture.mode == mode]
        if picture.format == "PNG" and header[_PNG_DEPTH_BYTE] == 16:
            import imagecodecs  # Pillow cuts 16-bit color to 8 bits

            values = imagecodecs.png_decode(path.read_bytes())
        elif picture.mode in ("L", "RGB", "F") and not picture.has_transparency_data:
            values = np.asarray(picture)
        else:
            mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
            values = np.asarray(picture.convert(mode + "A" * picture.has_transparency_data))
        orientation = picture.getexif().get(ORIENTATION_TAG, 1) if "exif" in picture.info else 1
    values = np.atleast_3d(values)
    return finish(values, 3 if values.shape[2] >= 3 else 1, values.shape[2] in (2, 4), orientation, notes)


def _decode_pnm(path: Path, page: int | None) -> Decoded:
    """Pillow would stretch 12-bit grey to 16 bits and cut 16-bit color to 8."""
    import netpbmfile

    with netpbmfile.NetpbmFile(path) as file:
        check_size(file.height, file.width)
        pages = file.asarray().reshape(-1, file.height, file.width, file.depth)
        values = pages[choose_page(page, len(pages))].astype(pages.dtype.newbyteorder("="), copy=False)
        return finish(values, file.depth, False, 1, [])


def _decode_npy(path: Path, page: int | None) -> Decoded:
    """Rows × columns, with a last axis of 3 or 4 for color. Any further axes come first and are pages."""
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if stored.ndim < 2 or not stored.size or stored.dtype.kind not in "buif":
        raise Unsuitable(f"it holds {stored.dtype} of shape {stored.shape}, which is not an image.")
    stored = stored if stored.ndim > 2 and stored.shape[-1] in (1, 3, 4) else stored[..., None]
    *outer, rows, columns, channels = stored.shape
    check_size(rows, columns)
    values = np.array(stored[None][np.unravel_index(choose_page(page, int(np.prod(outer))), (1, *outer))])
    return finish(values, min(channels, 3), channels == 4, 1, [])
