"""The least that makes a DICOM, CZI, ND2 or LIF file, for the self-test. No library here writes the last three."""

import struct
import zipfile
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.runtime.arrays import Array


def write_dicom(path: Path, values: Array, syntax: str = "ExplicitVRLittleEndian", **elements: Any) -> None:
    """An axial CT slice, unless `elements` say otherwise. `syntax` is pydicom's name for a transfer syntax."""
    import imagecodecs
    from pydicom import Dataset, encaps, uid

    dataset = Dataset()
    kind, bits = elements.pop("PhotometricInterpretation", "MONOCHROME2"), 8 * values.itemsize
    dataset.set_pixel_data(values, kind, elements.pop("BitsStored", bits))
    dataset.SOPClassUID, dataset.SeriesInstanceUID = uid.CTImageStorage, "1.2.3"
    for keyword, value in {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], **elements}.items():
        setattr(dataset, keyword, value)
    encoders = {
        "JPEGLosslessSV1": lambda: imagecodecs.jpeg8_encode(values, lossless=True, bitspersample=bits),
        "JPEGLSLossless": lambda: imagecodecs.jpegls_encode(values),
        "JPEG2000Lossless": lambda: imagecodecs.jpeg2k_encode(values, codecformat="j2k", reversible=True),
    }
    if syntax in encoders:
        dataset.PixelData = encaps.encapsulate([bytes(encoders[syntax]())])
    elif syntax == "RLELossless":
        dataset.compress(uid.RLELossless)
    dataset.file_meta.TransferSyntaxUID = getattr(uid, syntax)
    dataset.save_as(path, enforce_file_format=True)


def write_czi(
    path: Path,
    blocks: Sequence[tuple[Mapping[str, int], Array]],
    spacing: Sequence[float],
    names: Sequence[str] = (),
    compression: str = "",
) -> None:
    """Each block has its start on each axis, and perhaps a "factor" of reduction. Spacing is z, y, x in µm."""
    import imagecodecs

    def segment(name: str, content: bytes) -> bytes:
        content += bytes(-len(content) % 32)
        return struct.pack("<16sqq", f"ZISRAW{name}".encode(), len(content), len(content)) + content

    body, entries, body_at = bytearray(), [], 32 + 512
    for starts, values in blocks:
        factor, stored = starts.get("factor", 1), {"X": values.shape[1], "Y": values.shape[0]}
        axes = ["X", "Y", *(axis for axis in {"C": 0, **starts} if axis not in ("X", "Y", "factor"))]
        data = (values[..., ::-1] if values.ndim == 3 else values).tobytes()
        if compression:
            data = bytes(imagecodecs.zstd_encode(data) if compression == "zstd" else imagecodecs.jpegxr_encode(values))
        kind, code = values.itemsize - 1 + 3 * (values.ndim - 2), {"": 0, "jpegxr": 4, "zstd": 5}[compression]
        entry = struct.pack("<2siqiiB5xi", b"DV", kind, body_at + len(body), 0, code, 2 * (factor > 1), len(axes))
        for axis in axes:
            size = stored[axis] * factor if axis in stored else 1
            entry += struct.pack("<4siifi", axis.encode(), starts.get(axis, 0), size, 0, stored.get(axis, 1))
        body += segment("SUBBLOCK", struct.pack("<iiq", 0, 0, len(data)) + entry.ljust(240, b"\0") + data)
        entries.append(entry)
    channels = "".join(f'<Channel Name="{name}"/>' for name in names)
    sizes = "".join(
        f'<Distance Id="{a}"><Value>{b / 1e6}</Value></Distance>' for a, b in zip("ZYX", spacing, strict=True)
    )
    text = (
        f"<ImageDocument><Metadata><Information><Image><Dimensions><Channels>{channels}</Channels></Dimensions>"
        f"</Image></Information><Scaling><Items>{sizes}</Items></Scaling></Metadata></ImageDocument>"
    ).encode()
    text_at = body_at + len(body)
    body += segment("METADATA", struct.pack("<i252x", len(text)) + text)
    header = struct.pack("<ii8x32xiqq", 1, 0, 0, body_at + len(body), text_at).ljust(512, b"\0")
    directory = segment("DIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries))
    path.write_bytes(segment("FILE", header) + body + directory)


def write_nd2(path: Path, stack: Array, spacing: Sequence[float], names: Sequence[str]) -> None:
    """The stack is z × rows × columns × components. Spacing is the step and the pixel size in µm."""

    def encoded(name: str, value: Any) -> bytes:
        title = f"{name}\0".encode("utf-16-le")
        start = bytes([{bool: 1, int: 3, float: 6, str: 8, dict: 11}[type(value)], len(name) + 1]) + title
        if isinstance(value, dict):
            items = b"".join(encoded(*item) for item in value.items())
            return start + struct.pack("<IQ", len(value), len(start) + 12 + len(items)) + items + bytes(8 * len(value))
        if isinstance(value, str):
            return start + f"{value}\0".encode("utf-16-le")
        return start + struct.pack({bool: "<?", int: "<I", float: "<d"}[type(value)], value)

    def chunk(name: bytes, data: bytes, room: int = 4072) -> bytes:
        return struct.pack("<IIQ", 0x0ABECEDA, room, len(data)) + name.ljust(room, b"\0") + data

    depth, rows, columns, components = stack.shape
    bits, shared = 8 * stack.itemsize, components // len(names)
    attributes = {"uiWidth": columns, "uiHeight": rows, "uiComp": components, "uiWidthBytes": stack[0, 0].nbytes}
    attributes |= {"uiBpcInMemory": bits, "uiBpcSignificant": bits, "uiSequenceCount": depth}
    optics = {"uiCompCount": shared, "pFluorescentProbe": {"m_sName": ""}}
    planes = {f"a{n}": {"sDescription": name, **optics} for n, name in enumerate(names)}
    picture = {"bCalibrated": True, "dCalibration": float(spacing[1]), "dTimeMSec": 0.0, "dTimeAbsolute": 0.0}
    picture_planes = {"sPicturePlanes": {"uiCount": len(names), "sPlaneNew": planes}}
    loop = {"eType": 4, "uLoopPars": {"uiCount": depth, "dZStep": float(spacing[0])}}
    chunks = {
        b"ImageAttributesLV!": encoded("SLxImageAttributes", attributes),
        b"ImageMetadataSeqLV|0!": encoded("SLxPictureMetadata", picture | picture_planes),
        b"ImageMetadataLV!": encoded("SLxExperiment", loop),
        **{b"ImageDataSeq|%d!" % z: bytes(8) + plane.tobytes() for z, plane in enumerate(stack)},
    }
    content, table = bytearray(chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), 32)), b""
    for name, data in chunks.items():
        table += name + struct.pack("<QQ", len(content), len(data))
        content += chunk(name, data)
    table += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    path.write_bytes(content + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", table))


def write_lif(path: Path, images: Mapping[str, Array], spacing: Sequence[float], names: Sequence[str] = ()) -> None:
    """An image is z × channels × rows × columns; or, without names, z × rows × columns × blue, green and red."""

    def text(value: str) -> bytes:
        return struct.pack("<BI", 0x2A, len(value)) + value.encode("utf-16-le")

    def block(content: bytes) -> bytes:
        return struct.pack("<II", 0x70, len(content)) + content

    elements, memory = "", b""
    for title, given in images.items():
        values = np.ascontiguousarray(given)
        channel_axis, axes = (1, (0, 2, 3)) if names else (3, (0, 1, 2))
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="{0 if names else 3 - n}" Resolution="{8 * values.itemsize}" '
            f'NameOfMeasuredQuantity="" Min="0" Max="1" Unit="" LUTName="{name}" IsLUTInverted="0" '
            f'BytesInc="{n * values.strides[channel_axis]}" BitInc="0"/>'
            for n, name in enumerate(names or ("Blue", "Green", "Red"))
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{number}" NumberOfElements="{values.shape[axis]}" Origin="0" Unit="m" '
            f'Length="{(values.shape[axis] - 1) * step / 1e6}" BytesInc="{values.strides[axis]}" BitInc="0"/>'
            for number, axis, step in zip((3, 2, 1), axes, spacing, strict=True)
        )
        elements += (
            f'<Element Name="{title}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{values.nbytes}" MemoryBlockID="{title}"/></Element>'
        )
        memory += block(struct.pack("<BQ", 0x2A, values.nbytes) + text(title)) + values.tobytes()
    tree = f'<Element Name="project"><Children>{elements}</Children></Element>'
    path.write_bytes(block(text(f'<LMSDataContainerHeader Version="2">{tree}</LMSDataContainerHeader>')) + memory)


def write_xlsx(path: Path, rows: Sequence[Sequence[str]]) -> None:
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def link(kind: str, target: str) -> str:
        return f'<Relationships><Relationship Id="r" Type="{links}/{kind}" Target="{target}"/></Relationships>'

    lines = ("".join(f'<c t="inlineStr"><is><t>{escape(cell)}</t></is></c>' for cell in row) for row in rows)
    sheets = f'<workbook xmlns:r="{links}"><sheets><sheet name="List" sheetId="1" r:id="r"/></sheets></workbook>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/workbook.xml", sheets)
        archive.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/1.xml"))
        cells = "".join(f"<row>{line}</row>" for line in lines)
        archive.writestr("xl/worksheets/1.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")
