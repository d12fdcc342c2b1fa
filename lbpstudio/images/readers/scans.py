"""What DICOM, NIfTI and NRRD have in common: rescaled values, and pages that are the slices of the upright volume."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lbpstudio.images.geometry import Geometry
from lbpstudio.images.pages import MAX_PIXELS, Scene, Unsuitable
from lbpstudio.images.source import ImageSource
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached


def rescaled(stored: Array, slope: float, intercept: float) -> Array:
    """Whole numbers stay whole and 16-bit where they fit, so that one scanner's images have the depth of another's."""
    if (slope, intercept) == (1, 0):
        return stored.astype(stored.dtype.newbyteorder("="), copy=False)
    if stored.dtype.kind == "f" or slope % 1 or intercept % 1:
        return np.asarray(stored * np.float64(slope) + intercept, np.result_type(stored.dtype, np.float32))
    ends = [int(end) * int(slope) + int(intercept) for end in (stored.min(), stored.max())]
    most = max(max(ends), -1 - min(ends))
    values: Array = stored.astype(np.int16 if most < 2**15 else np.int32 if most < 2**31 else np.float64)
    # A step that overflows wraps around, and the result is right because it fits.
    factor, offset = np.array([int(slope), int(intercept)]).astype(values.dtype)
    if slope != 1:
        values *= factor
    values += offset
    return values


@dataclass
class Scan:
    """One or more volumes on the same grid."""

    geometry: Geometry
    count: int  # of volumes, which are usually points in time
    dtype: np.dtype[Any]
    channel_names: tuple[str, ...]
    key: Hashable  # for the cache
    read: Callable[[int], Array]  # a volume as stored: slices × rows × columns × channels
    read_slice: Callable[[int, int], Array] | None = None  # of a volume as stored, if that is cheaper
    notes: tuple[str, ...] = ()
    is_lossy: bool = False

    @property
    def scene(self) -> Scene:
        return Scene.of("", ("T", self.geometry.axis), (self.count, self.geometry.shape[0]))

    def source(self, index: int, scenes: tuple[Scene, ...] = ()) -> ImageSource:
        (step, height, width), axes = self.geometry.spacing, self.scene.axes
        is_turned = self.geometry.turn.order != (0, 1, 2) or any(self.geometry.turn.flipped)
        return ImageSource(
            (*axes.values(), *self.geometry.shape[1:], len(self.channel_names)),
            self.dtype,
            self.channel_names,
            lambda: self._page(index),
            "".join(axes) + "YXC",
            scenes,
            spacing=(height, width) if height and width else None,
            notes=(*self.notes, "turned upright") if is_turned else self.notes,
            is_lossy=self.is_lossy,
            step=step,
            geometry=self.geometry,
            decode_pages=self._pages,
        )

    def _volume(self, number: int) -> Array:
        if (voxels := np.prod(self.geometry.shape, dtype=float)) > MAX_PIXELS:
            raise Unsuitable(f"its {voxels:,.0f} voxels are past the limit of {MAX_PIXELS:,}. Crop or split it.")
        return self.geometry.turn.apply(self.read(number))

    def _page(self, index: int) -> Array:
        depth, turn = self.geometry.shape[0], self.geometry.turn
        number, z = divmod(index, depth)
        if self.read_slice and turn.order[0] == 0:
            return np.asarray(turn.apply(self.read_slice(number, depth - 1 - z if 0 in turn.flipped else z)[None])[0])
        return np.array(cached(lambda: ("volume", self.key, number), lambda: self._volume(number), pixels=True)[z])

    def _pages(self, indices: Sequence[int]) -> Array:
        depth = self.geometry.shape[0]
        if depth > 1 and indices[0] % depth == 0 and list(indices) == list(range(indices[0], indices[0] + depth)):
            return self._volume(indices[0] // depth)
        return np.stack([self._page(index) for index in indices])
