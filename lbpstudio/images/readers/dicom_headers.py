"""The few facts that are taken from a DICOM header. What identifies a patient is only ever compared, never shown."""

import math
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lbpstudio.images.files import file_state
from lbpstudio.images.pages import Unsuitable

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom", ".dic", ".ima")
# Old files have no preamble, and begin with one of the first elements, and its type or its short length.
SIGNATURE = rb".{128}DICM|[\x02\x08]\0[\0-\x18]\0(?:UL|CS|UI|OB|.\0\0\0)"

_PLACEHOLDER = re.compile(rb"[\W_0]*|anon[a-z]*|unknown|none|n/?a|removed|de-?identified|patient", re.IGNORECASE)
# By SOP class, the objects that have pixels and yet are no image to read.
_UNREAD = {
    "1.2.840.10008.5.1.4.1.1.66.4": "Segmentation",
    "1.2.840.10008.5.1.4.1.1.77.1.6": "Whole Slide Image",
}
_NEEDED = ("rows", "columns", "samples_per_pixel", "bits_allocated", "photometric_interpretation")
_INSTANCE, _STUDY, _SERIES, _PATIENT_NAME, _PATIENT_ID = 0x00080018, 0x0020000D, 0x0020000E, 0x00100010, 0x00100020


class NoImage(Unsuitable):
    def __init__(self, kind: str) -> None:
        super().__init__(f"it is a DICOM {kind} file, which is not read as an image.")
        self.kind = kind


class Frame(NamedTuple):
    number: int  # in its file
    position: tuple[float, ...]  # of the first pixel in mm, or empty
    orientation: tuple[float, ...]  # the directions along a row and down a column, or empty
    spacing: tuple[float, ...]  # a pixel's height and width in mm, or empty
    slope: float
    intercept: float


@dataclass(frozen=True, eq=False)
class Header:
    path: Path
    syntax: str
    options: dict[str, Any]  # for pydicom's decoder
    pixels_at: int  # where the element that holds them begins
    frames: tuple[Frame, ...]
    step: float | None  # between slices in mm, as stated
    order: tuple[float, ...]  # among slices at the same position
    has_table: bool  # whether a lookup table takes the place of slope and intercept
    is_lossy: bool
    patient: Hashable = field(repr=False)
    series: bytes = field(repr=False)
    instance: bytes = field(repr=False)


def is_dicom(path: Path) -> bool:
    """Scanners name their files with no suffix or with numbers, so those are looked into."""
    suffix = path.suffix.lower()
    if suffix[1:].isalpha() and suffix != ".img":
        return suffix in SUFFIXES
    with suppress(OSError):
        if path.is_file():
            with path.open("rb", buffering=0) as file:
                return re.match(SIGNATURE, file.read(132), re.DOTALL) is not None
    return False


def other_object(path: Path) -> str:
    """What a DICOM file is if it is no image, such as "RT Structure Set"."""
    try:
        read_header(path)
    except Exception as error:  # a damaged file counts as an image, so that reading it names the cause
        return error.kind if isinstance(error, NoImage) else ""
    return ""


def read_header(path: Path) -> Header:
    return _read_header(path, file_state(path))


@lru_cache(maxsize=1 << 15)
def _read_header(path: Path, state: Hashable) -> Header:
    from pydicom import dcmread, uid
    from pydicom.pixels.utils import as_pixel_options

    with path.open("rb") as file:
        dataset = dcmread(file, stop_before_pixels=True, force=True)
        pixels_at, has_more = file.tell(), bool(file.read(1))
    sop_class = _raw(dataset.file_meta, 0x00020002) or _raw(dataset, 0x00080016)
    kind = uid.UID(sop_class.decode("latin-1"), validation_mode=0)
    name = kind.name.partition(" Storage")[0] if kind.keyword else "non-image"
    syntax = dataset.file_meta.get("TransferSyntaxUID") or (
        uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
    )
    if kind in _UNREAD:
        raise NoImage(_UNREAD[kind])
    if not (has_more or syntax == uid.DeflatedExplicitVRLittleEndian) or "Rows" not in dataset:
        if "Image" in name or not (dataset or kind.keyword) or not sop_class:
            raise Unsuitable("it is a DICOM file that is damaged or cut short: it has no pixels.")
        raise NoImage("directory (DICOMDIR)" if kind == uid.MediaStorageDirectoryStorage else name)
    options = as_pixel_options(dataset)
    if not all(isinstance(options.get(key), int | str) and options[key] for key in _NEEDED):
        raise Unsuitable("it is a DICOM file that is damaged: its header does not say how the pixels are stored.")
    if not 0 < options["number_of_frames"] <= path.stat().st_size:
        raise Unsuitable("it is a DICOM file that is damaged: it cannot hold as many frames as it states.")
    shared = _first(dataset, "SharedFunctionalGroupsSequence")
    measures = _first(shared, "PixelMeasuresSequence") or dataset
    steps = _numbers(measures, "SpacingBetweenSlices", 1) or _numbers(measures, "SliceThickness", 1)
    names = (_raw(dataset, tag) for tag in (_PATIENT_ID, _PATIENT_NAME))
    return Header(
        path,
        syntax,
        options,
        pixels_at,
        _frames(dataset, shared, options["number_of_frames"]),
        abs(steps[0]) or None if steps else None,
        tuple((_numbers(dataset, key, 1) or (0,))[0] for key in ("AcquisitionNumber", "InstanceNumber")),
        "ModalityLUTSequence" in dataset,
        _raw(dataset, 0x00282110) == b"01",
        next((name for name in names if not _PLACEHOLDER.fullmatch(name)), _raw(dataset, _STUDY) or None),
        _raw(dataset, _SERIES),
        _raw(dataset, _INSTANCE),
    )


def _raw(dataset: "Dataset", tag: int) -> bytes:
    """The bytes as stored. pydicom would quote a malformed value in a warning if it converted it."""
    element = dataset.get_item(tag, keep_deferred=True)
    value = b"" if element is None else element.value or b""
    return (value if isinstance(value, bytes) else str(value).encode()).strip(b" \0")


def _numbers(dataset: "Dataset", keyword: str, count: int) -> tuple[float, ...]:
    """Of a decimal string, or none if it is malformed or has another count."""
    from pydicom.datadict import keyword_dict

    with suppress(ValueError):
        numbers = tuple(map(float, _raw(dataset, keyword_dict[keyword]).replace(b",", b".").split(b"\\")))
        return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else ()
    return ()


def _first(dataset: "Dataset | None", sequence: str) -> "Dataset | None":
    items = None if dataset is None or sequence not in dataset else dataset[sequence].value
    return items[0] if items else None


def _frames(dataset: "Dataset", shared: "Dataset | None", count: int) -> tuple[Frame, ...]:
    """An enhanced file states each fact for a frame or for all frames, and a classic file states it once."""
    groups = dataset.get("PerFrameFunctionalGroupsSequence") or ()
    heights = _numbers(dataset, "GridFrameOffsetVector", count) if count > 1 else ()

    def frame(number: int) -> Frame:
        group = groups[number] if number < len(groups) else None

        def fact(sequence: str, keyword: str, length: int) -> tuple[float, ...]:
            return _numbers(_first(group, sequence) or _first(shared, sequence) or dataset, keyword, length)

        position = fact("PlanePositionSequence", "ImagePositionPatient", 3)
        orientation = fact("PlaneOrientationSequence", "ImageOrientationPatient", 6)
        if orientation and not math.isclose(math.hypot(*normal(orientation)), 1, abs_tol=0.01):
            orientation = ()  # some programs write zeros
        if heights and position and orientation:  # a dose grid
            rise = heights[number] - heights[0]
            position = tuple(start + rise * way for start, way in zip(position, normal(orientation), strict=True))
        spacing = fact("PixelMeasuresSequence", "PixelSpacing", 2) or _numbers(dataset, "ImagerPixelSpacing", 2)
        slope = fact("PixelValueTransformationSequence", "RescaleSlope", 1) or _numbers(dataset, "DoseGridScaling", 1)
        intercept = fact("PixelValueTransformationSequence", "RescaleIntercept", 1)
        spacing = spacing if all(side > 0 for side in spacing) else ()
        return Frame(number, position, orientation, spacing, (*slope, 1)[0] or 1, (*intercept, 0)[0])

    if groups or heights:
        return tuple(map(frame, range(count)))
    first = frame(0)
    return tuple(first._replace(number=number) for number in range(count))


def normal(orientation: tuple[float, ...]) -> tuple[float, float, float]:
    a, b, c, d, e, f = orientation
    return b * f - c * e, c * d - a * f, a * e - b * d
