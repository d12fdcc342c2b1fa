"""The size of a pixel, as microscopes write it into TIFF files. Print resolution is no such thing and is ignored."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

if TYPE_CHECKING:
    from tifffile import TiffFile

_MICROMETERS = {"pm": 1e-6, "å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ("µm", "μm", "um", "micron", "microns", "\\u00b5m"), 1.0
)
_TIFF_SUFFIXES = (".tif", ".tiff", ".btf")
_SQUARE_ENOUGH = 0.01


def parse_length(text: str, unit: str = "um") -> float | None:
    """In µm, from text such as "0,25" or "250 nm"; None if it is empty."""
    if not text.strip():
        return None
    found = re.fullmatch(r"([0-9]*[.,]?[0-9]+(?:e[+-]?[0-9]+)?)\s*(\w*)", text.strip().lower())
    size = found and float(found[1].replace(",", ".")) * _MICROMETERS.get(found[2] or unit, 0)
    if not found or not size or not 1e-12 <= size <= 1e12:
        raise ValueError(f"The pixel size {text!r} is not a positive number of µm, nm or mm.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[1]):
        raise ValueError(f"The comma in the pixel size {text!r} is ambiguous. Use a point.")
    return size


def read_pixel_size(path: Path) -> float | None:
    """In µm, from the header alone. None if the file does not say, or if its pixels are not square."""
    if path.suffix.lower() not in _TIFF_SUFFIXES:
        return None
    with suppress(Exception):  # whatever is wrong with the file, reading its pixels will name the cause
        from tifffile import TiffFile

        with TiffFile(path) as tiff:
            width, height = _width_and_height(tiff)
        if 1e-12 <= width <= 1e12 and math.isclose(width, height, rel_tol=_SQUARE_ENOUGH):
            return float(f"{width:.7g}")
    return None


def _width_and_height(tiff: "TiffFile") -> list[float]:
    if fei := tiff.fei_metadata:
        return [fei["Scan"][name] * _MICROMETERS["m"] for name in ("PixelWidth", "PixelHeight")]
    if zeiss := tiff.sem_metadata:
        _, size, unit = zeiss.get("ap_image_pixel_size") or zeiss["ap_pixel_size"]
        return [size * _MICROMETERS[unit.lower()]] * 2
    if tiff.ome_metadata:
        first, *others = (
            [
                float(pixels.attrib[f"PhysicalSize{axis}"])
                * _MICROMETERS[pixels.get(f"PhysicalSize{axis}Unit", "µm").lower()]
                for axis in "XY"
            ]
            for pixels in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels")
        )
        return first if all(other == first for other in others) else [0, 0]
    if imagej := tiff.imagej_metadata:  # inches are missing from the units: ImageJ copies them from print resolution
        return [_MICROMETERS[imagej["unit"].lower()] / count for count in tiff.pages.first.resolution]
    return [0, 0]
