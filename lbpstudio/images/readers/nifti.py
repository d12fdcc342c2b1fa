"""NIfTI-1 and NIfTI-2 files, plain or gzipped, through nibabel."""

import gzip
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.images.files import file_state
from lbpstudio.images.geometry import Geometry, upright
from lbpstudio.images.pages import Unsuitable, choose_scene
from lbpstudio.images.readers.scans import Scan, rescaled
from lbpstudio.images.source import NAMES_BY_COUNT, ImageSource
from lbpstudio.runtime.arrays import Array

GZIP = b"\x1f\x8b"
_MICROMETERS = {1: 1e6, 3: 1.0}  # by the header's code. Any other is mm, which is what programs assume.


@contextmanager
def open_nifti(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from nibabel.arrayproxy import ArrayProxy
    from nibabel.nifti1 import Nifti1Header
    from nibabel.nifti2 import Nifti2Header

    is_zipped = start.startswith(GZIP)
    with gzip.open(path) if is_zipped else path.open("rb") as file:
        block = file.read(Nifti2Header.sizeof_hdr)
        kind: Any = Nifti2Header if block[4:7] == b"n+2" else Nifti1Header
        header = kind(block[: kind.sizeof_hdr], check=False)
        columns, rows, depth, *others = [*map(int, header.get_data_shape()), 1, 1]
        stored, shape = header.get_data_dtype(), (depth, rows, columns)
        if (stored.kind not in "uif" and not stored.names) or min(*shape, *others) < 1:
            raise Unsuitable(f"it is a NIfTI file of {stored} with the shape {shape[::-1]}, which is not an image.")
        # The offset may be left at 0, which means that the values follow the header.
        offset, count = max(header.get_data_offset(), kind.single_vox_offset), math.prod(others)
        if not is_zipped and offset + count * math.prod(shape) * stored.itemsize > path.stat().st_size:
            raise Unsuitable("it is a NIfTI file that is cut short: the file ends before its voxels do.")
        slope, intercept = header.get_slope_inter()

        def convert(values: Array) -> Array:
            if stored.names:
                return values[..., None].view(np.uint8)
            return rescaled(values, slope or 1, intercept or 0)[..., None]

        def read(first: int, slices: int) -> Array:
            place = (columns, rows, slices), stored, offset + first * rows * columns * stored.itemsize
            return convert(ArrayProxy(file, place, mmap=False).get_unscaled().T)

        empty = convert(np.zeros(1, stored))
        scan = Scan(
            _geometry(header, shape),
            count,
            empty.dtype,
            NAMES_BY_COUNT[empty.shape[-1]],
            file_state(path),
            lambda number: read(number * depth, depth),
            None if is_zipped else lambda number, z: read(number * depth + z, 1)[0],
        )
        yield scan.source(choose_scene(page, [scan.scene])[1])


def _geometry(header: Any, shape: tuple[int, int, int]) -> Geometry:
    unit = _MICROMETERS.get(int(header["xyzt_units"]) & 7, 1e3)
    if not (header["sform_code"] or header["qform_code"]):
        steps = np.abs(header["pixdim"][3:0:-1]).tolist()
        is_stated = header["xyzt_units"] & 7 or steps != [1, 1, 1]
        return Geometry(shape, tuple(float(f"{step * unit:.6g}") if is_stated and step > 0 else None for step in steps))
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1  # the format reads 0 as 1, and nibabel refuses it
    # NIfTI counts towards the right and the front, and its x is the fastest axis.
    return upright(shape, np.diag([-unit, -unit, unit, 1]) @ header.get_best_affine()[:, [2, 1, 0, 3]])
