"""Pixel sizes and information bars, as instruments record them for TIFF files. Print resolution is ignored."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

from lbpstudio.images.calibration import MICROMETERS, parse_length

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPageSeries

_CENTIMETER = 3  # as a ResolutionUnit
_PRINT_DPI = (72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 250, 300, 350, 360, 400, 500, 600, 720, 800, 1000, 1200)
_FILM_DPI = (1600, 2400, 3200, 4000, 4800, 6400, 9600)
_FINER_THAN_PRINT = 1000  # pixels a centimeter
_ZEISS_WIDTH = 1024
SIS_TAG, _TESCAN_TAG = 33560, 50431


class Calibration(NamedTuple):
    spacing: tuple[float, float] | None = None  # a pixel's height and width in µm
    bar_rows: int | None = None


def read_calibration(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration:
    for read in _MAKERS:
        with suppress(Exception):  # a tag that cannot be understood must not keep the pixels from being read
            if calibration := read(tiff, stack):
                is_plausible = 0 < (calibration.bar_rows or 0) < stack.keyframe.imagelength
                return calibration if is_plausible else Calibration(calibration.spacing)
    return Calibration()


def read_step(tiff: "TiffFile", stack: "TiffPageSeries") -> float | None:
    """The distance between the slices of a stack, in µm."""
    with suppress(KeyError, ValueError):  # it is not stated, or not as a length
        if lsm := tiff.lsm_metadata:
            return float(lsm["VoxelSizeZ"] * MICROMETERS["m"]) or None
        if tiff.is_ome:
            (step,) = {_ome_size(pixels, "Z") for pixels in ome_pixels(tiff, stack)}
            return step or None
        if imagej := tiff.imagej_metadata:  # which leaves out a spacing of 1
            return abs(float(imagej.get("spacing", 1))) * _imagej_unit(imagej.get("zunit", imagej["unit"])) or None
    return None


def sidecar(path: Path) -> Path:
    """Where a JEOL microscope writes an image's settings."""
    return path.with_suffix(".txt")


def ome_pixels(tiff: "TiffFile", stack: "TiffPageSeries") -> list[ElementTree.Element]:
    """The stack's Pixels element, or all of them if it cannot be told which is the stack's."""
    elements = ElementTree.fromstring(tiff.ome_metadata or "").findall(".//{*}Pixels")
    if len(elements) != len(tiff.series):
        return elements
    return [element for element, series in zip(elements, tiff.series, strict=True) if series is stack]


def _in_micrometers(height: float, width: float, unit: str) -> tuple[float, float]:
    return float(height) * MICROMETERS[unit.lower()], float(width) * MICROMETERS[unit.lower()]


def _fei(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not (fei := tiff.fei_metadata):
        return None
    scan, scanned_rows = fei.get("Scan", {}), fei.get("Image", {}).get("ResolutionY")
    spacing = _in_micrometers(scan["PixelHeight"], scan["PixelWidth"], "m") if scan.get("PixelWidth") else None
    # The bar's height stays in the header when the bar is cropped off or was never saved.
    spare_rows = stack.keyframe.imagelength - scanned_rows if scanned_rows else None
    bar_rows = fei.get("PrivateFei", {}).get("DatabarHeight", spare_rows)
    return Calibration(spacing, bar_rows if spare_rows is None else min(bar_rows, spare_rows))


def _zeiss(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not (zeiss := tiff.sem_metadata):
        return None
    if "ap_image_pixel_size" in zeiss:
        _, size, unit = zeiss["ap_image_pixel_size"]
    else:  # this one is for a standard width, whatever the image's
        _, size, unit = zeiss["ap_pixel_size"]
        size *= _ZEISS_WIDTH / stack.keyframe.imagewidth
    return Calibration(_in_micrometers(size, size, unit))


def _tescan(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not (header := stack.keyframe.tags.valueof(_TESCAN_TAG)):
        return None
    fields = dict(re.findall(rb"(PixelSize[XY]|ImageStripSize)=([0-9.eE+-]+)", bytes(header)))
    spacing = _in_micrometers(fields[b"PixelSizeY"], fields[b"PixelSizeX"], "m")
    return Calibration(spacing, int(fields.get(b"ImageStripSize", 0)))


def _olympus(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not (sis := stack.keyframe.tags.valueof(SIS_TAG)):
        return None
    spacing = _in_micrometers(sis["pixelsizey"], sis["pixelsizex"], "m")
    return None if sis["pixelsizex"] == 1 else Calibration(spacing)  # a meter a pixel is no calibration


def _lsm(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    lsm = tiff.lsm_metadata
    return Calibration(_in_micrometers(lsm["VoxelSizeY"], lsm["VoxelSizeX"], "m")) if lsm else None


def _aperio(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    match = re.search(r"^Aperio.*\|MPP = ([0-9.]+)", stack.keyframe.description, re.DOTALL)
    return Calibration((float(match[1]), float(match[1]))) if match else None


def _ome_size(pixels: ElementTree.Element, axis: str) -> float:
    unit = pixels.get(f"PhysicalSize{axis}Unit", "µm")
    return float(pixels.attrib[f"PhysicalSize{axis}"]) * MICROMETERS[unit.lower()]


def _ome(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not tiff.is_ome:
        return None
    spacings = {(_ome_size(pixels, "Y"), _ome_size(pixels, "X")) for pixels in ome_pixels(tiff, stack)}
    return Calibration(spacings.pop() if len(spacings) == 1 else None)


def _philips(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    """Its resolution tags are not to be trusted. The header lists the spacing of each level, finest first."""
    if not (header := tiff.philips_metadata):
        return None
    spacing = ElementTree.fromstring(header).findtext(
        ".//DataObject[@ObjectType='PixelDataRepresentation']/Attribute[@Name='DICOM_PIXEL_SPACING']", ""
    )
    height, width = map(float, spacing.replace('"', "").split())
    return Calibration(_in_micrometers(height, width, "mm"))


def _imagej(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    if not (imagej := tiff.imagej_metadata) or "XResolution" not in stack.keyframe.tags:
        return None
    across, down = stack.keyframe.resolution
    # The resolution counts pixels in the tag's unit if it has one. ImageJ's unit is then only for display.
    units = [imagej["unit"], imagej.get("yunit", imagej["unit"])]
    if stack.keyframe.resolutionunit == _CENTIMETER or units[0] == "cm":
        return Calibration(None if _is_print_resolution(across) else _in_micrometers(1 / down, 1 / across, "cm"))
    return Calibration((_imagej_unit(units[1]) / down, _imagej_unit(units[0]) / across))


def _imagej_unit(unit: str) -> float:
    """ImageJ writes µ and Å as escapes. Inches are no unit here, since it copies them from print resolution."""
    return MICROMETERS[re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), str(unit)).lower()]


def _jeol(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    """The scale bar's caption and its length in pixels give the size."""
    if not (path := sidecar(Path(tiff.filehandle.path))).is_file():
        return None
    fields = dict(re.findall(r"^\$+(\w+) +(.*)", path.read_text("latin-1"), re.MULTILINE))
    columns, rows = map(int, fields["CM_FULL_SIZE"].split())
    if columns != stack.keyframe.imagewidth:  # the image was resized or cropped since
        return None
    length = parse_length(fields.get("SM_MICRON_MARKER", ""))
    size = length and length / float(fields["SM_MICRON_BAR"])
    return Calibration((size, size) if size else None, stack.keyframe.imagelength - rows)


def _resolution(tiff: "TiffFile", stack: "TiffPageSeries") -> Calibration | None:
    """Slide scanners and some cameras use the standard tags, with far more pixels a centimeter than print has."""
    if stack.keyframe.resolutionunit != _CENTIMETER:
        return None
    across, down = stack.keyframe.resolution
    if across <= _FINER_THAN_PRINT or _is_print_resolution(across):
        return None
    return Calibration(_in_micrometers(1 / down, 1 / across, "cm"))


def _is_print_resolution(per_centimeter: float) -> bool:
    """Writers round such a resolution to two decimals or to a whole number."""
    exact = [dpi / 2.54 for dpi in _PRINT_DPI + _FILM_DPI]
    return any(
        math.isclose(per_centimeter, one, abs_tol=0.02) or per_centimeter in (int(one), round(one)) for one in exact
    )


# The first that applies is taken.
_MAKERS: tuple[Callable[["TiffFile", "TiffPageSeries"], Calibration | None], ...] = (
    _fei,
    _zeiss,
    _tescan,
    _olympus,
    _lsm,
    _aperio,
    _philips,
    _ome,
    _imagej,
    _jeol,
    _resolution,
)
