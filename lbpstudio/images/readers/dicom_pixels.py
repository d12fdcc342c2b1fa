"""From a DICOM frame to measured values. pydicom finds the frame, and imagecodecs decodes what pydicom alone cannot."""

from typing import Any, BinaryIO

import numpy as np

from lbpstudio.images.pages import Unsuitable, check_size
from lbpstudio.images.readers.dicom_headers import Frame, Header
from lbpstudio.images.readers.scans import rescaled
from lbpstudio.images.source import GREY, RGB
from lbpstudio.runtime.arrays import Array

_KEYWORDS = {b"\x08\0": "FloatPixelData", b"\x09\0": "DoubleFloatPixelData"}  # by the tag's element number
_PALETTE, _INVERTED = "PALETTE COLOR", "MONOCHROME1"
_END_OF_IMAGE = b"\xff\xd9"  # in JPEG, JPEG-LS and JPEG 2000


def describe(header: Header, frame: Frame) -> tuple[np.dtype[Any], tuple[str, ...], tuple[str, ...]]:
    """The type, the channels' names and the notes of what `read_frame` gives."""
    kind = header.options["photometric_interpretation"]
    dtype = _measured(np.zeros((1, 1), _stored_type(header)), header, frame).dtype
    notes = {_PALETTE: ("palette to RGB",), _INVERTED: ("MONOCHROME1 inverted",)}.get(kind, ())
    return dtype, RGB if kind == _PALETTE or header.options["samples_per_pixel"] == 3 else GREY, notes


def read_frame(header: Header, frame: Frame) -> Array:
    """Rows × columns × channels, with brighter as higher."""
    check_size(header.options["rows"], header.options["columns"])
    return np.atleast_3d(_measured(_stored(header, frame.number), header, frame))


def _stored_type(header: Header) -> np.dtype[Any]:
    sign = {0: "u", 1: "i", None: "f"}[header.options.get("pixel_representation")]
    return np.dtype(f"{sign}{max(header.options['bits_allocated'] // 8, 1)}")


def _measured(values: Array, header: Header, frame: Frame) -> Array:
    from pydicom import dcmread
    from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

    kind, bits = header.options["photometric_interpretation"], header.options.get("bits_stored", 0)
    if kind == _PALETTE or header.has_table:
        dataset = dcmread(header.path, stop_before_pixels=True, force=True)
        if kind == _PALETTE:
            return apply_color_lut(values, dataset)[..., :3]
        values, frame = apply_modality_lut(values, dataset), frame._replace(slope=1, intercept=0)
        bits = dataset.ModalityLUTSequence[0].LUTDescriptor[2] if dataset.ModalityLUTSequence else bits
    if kind == _INVERTED:
        values = (2**bits - 1 if values.dtype.kind == "u" else -1) - values
    return rescaled(values, frame.slope, frame.intercept)


def _stored(header: Header, index: int) -> Array:
    from pydicom import dcmread, uid
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.utils import pixel_array

    syntax = uid.UID(header.syntax)
    is_jpeg = syntax in uid.JPEGTransferSyntaxes + uid.JPEGLSTransferSyntaxes + uid.JPEG2000TransferSyntaxes
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        return pixel_array(dcmread(header.path), index=index)
    if not (is_jpeg or syntax == uid.RLELossless or syntax in uid.UncompressedTransferSyntaxes):
        name = syntax.name if syntax.keyword else "a maker's own"
        raise Unsuitable(f"it is a DICOM file whose compression, {name}, is not supported. Export it uncompressed.")
    with header.path.open("rb") as file:
        file.seek(header.pixels_at)
        element = file.read(8)
        has_type = element[4:6] in (b"OB", b"OW", b"OF", b"OD", b"UN")
        file.seek(4 if has_type else 0, 1)
        if is_jpeg:
            return _from_jpeg(file, header, index)
        options: Any = header.options | {"pixel_keyword": _KEYWORDS.get(element[2:4], "PixelData")}
        options["pixel_vr"] = element[4:6].decode() if has_type else "OW"
        return get_decoder(syntax).as_array(file, index=index, **options)[0]


def _from_jpeg(file: BinaryIO, header: Header, index: int) -> Array:
    """A plugin for pydicom would do the same, but registering one changes the whole process."""
    import imagecodecs
    from pydicom import uid
    from pydicom.encaps import get_frame
    from pydicom.pixels.processing import convert_color_space

    options = header.options
    data = get_frame(file, index, number_of_frames=len(header.frames), extended_offsets=options.get("extended_offsets"))
    if _END_OF_IMAGE not in data[-512:]:  # the codecs would make up the rest
        raise Unsuitable("it is a DICOM file that is cut short: the file ends before its pixels do.")
    kind, is_color = options["photometric_interpretation"], options["samples_per_pixel"] == 3
    is_ybr = kind.startswith("YBR_FULL")
    if header.syntax in uid.JPEG2000TransferSyntaxes:
        values: Array = imagecodecs.jpeg2k_decode(data)
    elif header.syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(data)
    elif header.syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1) or (kind == "RGB" and b"JFIF" not in data[:32]):
        space = "RGB" if is_color else None  # which keeps the codec from converting the components
        values = imagecodecs.jpeg_decode(data, colorspace=space, outcolorspace=space)
    else:
        values, is_ybr = imagecodecs.jpeg_decode(data), False
    values = values.reshape(options["rows"], options["columns"], -1).astype(_stored_type(header), copy=False)
    if unused := 8 * values.itemsize - options["bits_stored"]:
        values = (values << unused) >> unused  # which also spreads the sign
    if is_ybr:
        return convert_color_space(values, "YBR_FULL", "RGB")
    return values if is_color else values[..., 0]
