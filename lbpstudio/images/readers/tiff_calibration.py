"""The size of a pixel, as microscopes write it into TIFF files. Print resolution is no such thing and is ignored."""

from contextlib import suppress
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from lbpstudio.images.calibration import MICROMETERS

if TYPE_CHECKING:
    from tifffile import TiffFile


def read_spacing(tiff: "TiffFile") -> tuple[float, float] | None:
    with suppress(Exception):  # a maker's tag that cannot be understood must not keep the pixels from being read
        width, height = _width_and_height(tiff)
        return height, width
    return None


def _width_and_height(tiff: "TiffFile") -> list[float]:
    if fei := tiff.fei_metadata:
        return [fei["Scan"][name] * MICROMETERS["m"] for name in ("PixelWidth", "PixelHeight")]
    if zeiss := tiff.sem_metadata:
        _, size, unit = zeiss.get("ap_image_pixel_size") or zeiss["ap_pixel_size"]
        return [size * MICROMETERS[unit.lower()]] * 2
    if tiff.ome_metadata:
        first, *others = (
            [
                float(pixels.attrib[f"PhysicalSize{axis}"])
                * MICROMETERS[pixels.get(f"PhysicalSize{axis}Unit", "µm").lower()]
                for axis in "XY"
            ]
            for pixels in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels")
        )
        return first if all(other == first for other in others) else []
    if imagej := tiff.imagej_metadata:  # inches are missing from the units: ImageJ copies them from print resolution
        return [MICROMETERS[imagej["unit"].lower()] / count for count in tiff.pages.first.resolution]
    return []
