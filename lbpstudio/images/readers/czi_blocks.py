"""The blocks of a CZI file. czifile was rewritten in 2026, and Python 3.11 can only have the release of 2019."""

import importlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.images.pages import Unsuitable
from lbpstudio.runtime.arrays import Array

_PLAIN, _JPEG, _LZW, _JPEG_XR, _ZSTD, _ZSTD_WITH_HEADER = 0, 1, 2, 4, 5, 6
_BYTES_APART = b"\3\1\1"  # the header that says that all low bytes come before all high bytes


class Entry(NamedTuple):
    spans: dict[str, range]  # on each axis but the scene, the tile and the samples
    stored_shape: tuple[int, ...]  # which ends with the samples
    size: tuple[int, int]  # the rows and columns that are stored
    dtype: np.dtype[Any]
    scene: int  # or −1
    tile: int
    factor: float  # by which it is reduced
    original: Any  # czifile's entry


def _library() -> tuple[Any, bool]:
    """czifile, and whether it is the rewritten one."""
    czifile = importlib.import_module("czifile.czifile")
    return czifile, hasattr(czifile, "CziImage")


def read_directory(path: Path) -> tuple[list[Entry], str | None]:
    """The blocks, and the XML header."""
    czifile, is_new = _library()
    with czifile.CziFile(str(path)) as czi:
        # czifile would go on with the blocks that are left.
        if max(czi.header.directory_position, czi.header.metadata_position) >= path.stat().st_size:
            raise Unsuitable("it is a CZI file that is cut short: the file ends before its directory.")
        if czi.header.file_part or any(entry.file_part for entry in czi.subblock_directory):
            raise Unsuitable("it is a part of a CZI image in several files. Save it from ZEN as a single file.")
        return [_entry(entry, is_new) for entry in czi.subblock_directory], czi.metadata()


def _entry(entry: Any, is_new: bool) -> Entry:
    axes, stored_shape = (entry.dims if is_new else entry.axes)[:-1], entry.stored_shape
    spans = {
        axis: range(start, start + size) for axis, start, size in zip(axes, entry.start, entry.shape, strict=False)
    }
    scene = entry.scene_index if is_new else spans["S"].start if "S" in spans else -1
    rows, columns = stored_shape[axes.index("Y")], stored_shape[axes.index("X")]
    factor = len(spans["Y"]) / rows if rows > columns else len(spans["X"]) / columns
    factor = round(factor) if factor >= 1.5 else factor
    dtype = np.dtype(entry.dtype).base
    return Entry(spans, stored_shape, (rows, columns), dtype, scene, entry.mosaic_index or 0, factor, entry)


@contextmanager
def entry_reader(path: Path) -> Iterator[Callable[[Entry], Array]]:
    """A function that decodes a block, with its colors as RGB. The directory is not read again."""
    czifile, is_new = _library()
    if is_new:
        with czifile.CziFile(path) as czi:
            yield lambda entry: entry.original.read_segment_data(czi).data()
    else:
        with czifile.FileHandle(path) as file:
            yield lambda entry: _decode(czifile.Segment(file, entry.original.file_position).data(), entry)


def _decode(segment: Any, entry: Entry) -> Array:
    """The release of 2019 lacks Zstandard, which is ZEN's usual compression, and fails on LZW with NumPy 2."""
    import imagecodecs

    data, compression = segment.data(raw=True), entry.original.compression
    if compression in (_JPEG, _JPEG_XR):
        decode = imagecodecs.jpeg8_decode if compression == _JPEG else imagecodecs.jpegxr_decode
        return np.asarray(decode(data)).reshape(entry.stored_shape)
    if compression == _ZSTD_WITH_HEADER:
        plain = imagecodecs.zstd_decode(data[data[0] :])
        if data.startswith(_BYTES_APART) and entry.dtype.itemsize == 2:
            low, high = np.frombuffer(plain, np.uint8).reshape(2, -1)
            plain = (high.astype("<u2") << 8 | low).tobytes()
    elif compression in (_ZSTD, _LZW):
        plain = imagecodecs.zstd_decode(data) if compression == _ZSTD else imagecodecs.lzw_decode(data)
    elif compression == _PLAIN:
        plain = data
    else:
        raise Unsuitable(f"it is a CZI file whose compression, number {compression}, is not supported.")
    values = np.frombuffer(plain, entry.dtype, math.prod(entry.stored_shape)).reshape(entry.stored_shape)
    return values[..., 2::-1] if values.shape[-1] > 1 else values
