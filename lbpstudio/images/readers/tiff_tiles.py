"""Decoding only those tiles of a TIFF plane that lie under a box. tifffile's decoder is used, but not its open file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lbpstudio.images.pages import Unsuitable
from lbpstudio.images.source import blank
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import parallel_map

if TYPE_CHECKING:
    from tifffile import TiffFrame, TiffPage


class TiledPlane(NamedTuple):
    path: Path
    shape: tuple[int, int]
    tile: tuple[int, int]  # a strip is a tile as wide as the image
    samples: tuple[int, int]  # how many have tiles of their own, and how many share each tile
    dtype: np.dtype[Any]
    offsets: Sequence[int]
    lengths: Sequence[int]
    decode: Callable[[bytes, int], Any]

    @classmethod
    def of(cls, plane: "TiffPage | TiffFrame") -> "TiledPlane":
        tags = plane.keyframe
        assert tags is not None
        separate, _, rows, columns, shared = tags.shaped
        return cls(
            Path(plane.parent.filehandle.path),
            (rows, columns),
            (tags.tilelength, tags.tilewidth) if tags.is_tiled else (tags.rowsperstrip, columns),
            (separate, shared),
            np.dtype(tags.dtype),
            plane.dataoffsets,
            plane.databytecounts,
            partial(tags.decode, jpegtables=plane.jpegtables, jpegheader=tags.jpegheader),
        )


def read_box(planes: Sequence[TiledPlane], box: Box) -> Array:
    """Rows × columns × channels. A tile that the scanner left out is blank."""
    first = planes[0]
    (height, width), (separate, shared) = first.tile, first.samples
    down, across = -(-first.shape[0] // height), -(-first.shape[1] // width)
    values = np.empty((*box.shape, len(planes) * separate, shared), first.dtype)

    def read_row(job: tuple[int, int]) -> None:
        layer, row = job
        plane = planes[layer // separate]
        with plane.path.open("rb", buffering=0) as file:
            for column in range(box.left // width, -(-box.right // width)):
                index = (layer % separate * down + row) * across + column
                tile = Box(0, height, 0, width).moved(row * height, column * width)
                part = tile.within(box)
                target = values[(*part.seen_from(box).slices, layer)]
                if not (plane.offsets[index] and plane.lengths[index]):
                    target[:] = blank(first.dtype, separate * shared >= 3)
                    continue
                file.seek(plane.offsets[index])
                if len(data := file.read(plane.lengths[index])) < plane.lengths[index]:
                    raise Unsuitable("it is a TIFF file that is cut short: the file ends before its pixels do.")
                target[:] = plane.decode(data, index)[0][0][part.seen_from(tile).slices]

    rows = range(box.top // height, -(-box.bottom // height)) if values.size else ()
    parallel_map(read_row, [(layer, row) for layer in range(values.shape[2]) for row in rows])
    return values.reshape(*box.shape, values.shape[2] * shared)
