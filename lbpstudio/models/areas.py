"""How much of a texture map each class covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lbpstudio.images.regions import Region
from lbpstudio.images.slide_levels import shrunk
from lbpstudio.models.labels import plain
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import check_cancelled

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap

__all__ = ["Areas", "measure_areas"]

IGNORE = "ignore"
Within: TypeAlias = "Region | Array | None"
Crop: TypeAlias = tuple[int, int, int, int] | None

_PIXELS_AT_ONCE = 1 << 20


def is_ignored(name: object) -> bool:
    return plain(str(name)) == IGNORE


def counted_classes(classes: Sequence[str]) -> Array:
    return np.array([not is_ignored(name) for name in classes], bool)


@dataclass(frozen=True, eq=False)
class Areas:
    """The parts of a measuring region, in pixels: `recognized`, `unlike`, `ignored` and `left_out` add up to `total`.

    Parameters
    ----------
    classes : tuple of str
        The order of every array here.
    pixels : ndarray
        All that the map gives to each class, the class "ignore" too.
    unlike : ndarray
        Those of each class's pixels that are unlike every class, and only nearest to this one.
    left_out : int
        The pixels of the region that were not mapped, such as an information bar.
    pixel_size : float or None
        In µm.

    Examples
    --------
    >>> from lbpstudio.models.areas import Areas
    >>> areas = Areas(("pore", "ignore"), np.array([60, 30]), np.array([5, 0]), 10, 0.5)
    >>> areas.recognized.tolist(), areas.ignored, areas.total, areas.in_um2(areas.total)
    ([55, 0], 30, 100, 25.0)
    """

    classes: tuple[str, ...]
    pixels: Array
    unlike: Array
    left_out: int
    pixel_size: float | None

    @property
    def total(self) -> int:
        """The pixels of the measuring region."""
        return int(self.pixels.sum()) + self.left_out

    @property
    def ignored(self) -> int:
        """The pixels of the class "ignore"."""
        return int(self.pixels[~counted_classes(self.classes)].sum())

    @property
    def recognized(self) -> Array:
        """Each class's pixels without the unlike ones; 0 for "ignore"."""
        return np.asarray((self.pixels - self.unlike) * counted_classes(self.classes))

    @property
    def shares(self) -> Array:
        """Of `pixels`. They add up to 1 without "ignore", whose share is NaN."""
        return self._shares_of(self.pixels)

    @property
    def recognized_shares(self) -> Array:
        """Of `recognized`, likewise."""
        return self._shares_of(self.recognized)

    def in_um2(self, pixels: float) -> float | None:
        """Convert an area.

        Parameters
        ----------
        pixels : float
            A number of pixels.

        Returns
        -------
        float or None
            In µm², or None if the pixel size is not known.
        """
        return self.pixel_size and float(pixels) * self.pixel_size**2

    def _shares_of(self, pixels: Array) -> Array:
        counted = counted_classes(self.classes)
        return np.where(counted, pixels / max(pixels[counted].sum(), 1), np.nan)


def measure_areas(texture_map: "TextureMap", region: Within = None, *, crop: Crop = None) -> Areas:
    """Count the pixels of each class.

    Parameters
    ----------
    texture_map : TextureMap
        The map. A class named "ignore" is no part of the shares.
    region : Region or ndarray, optional
        Where to measure: a region, or a mask of the map's shape. By default, everywhere.
    crop : tuple of int, optional
        The `crop` of the sample that was mapped, since a region is in the file's own pixels.

    Returns
    -------
    Areas
        The classes, and what is counted apart from them.

    Examples
    --------
    >>> from lbpstudio.images.regions import Rectangle
    >>> from lbpstudio.models.areas import measure_areas
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> measure_areas(model.texture_map("mosaic.png"), Rectangle(0, 0, 200, 100)).total
    20000
    """
    classes = texture_map.classes
    pixels, unlike = np.zeros((2, len(classes) + 1), np.int64)
    for box, inside in bands(texture_map.labels.shape, *on_map(texture_map, region, crop)):
        labels, flagged = texture_map.labels[box.slices], unlike_in(texture_map, box)
        if inside is not None:
            labels, flagged = labels[inside], flagged[inside]
        pixels += _counts(labels.ravel(), len(classes))
        unlike += _counts(labels[flagged], len(classes))
    return Areas(classes, pixels[1:], unlike[1:] * counted_classes(classes), int(pixels[0]), texture_map.pixel_size)


def _counts(labels: Array, class_count: int) -> Array:
    """From label −1 up. Counting runs is several times quicker than counting pixels."""
    starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1])[: len(labels)])
    counts = np.bincount(labels[starts].astype(np.intp) + 1, np.diff(starts, append=len(labels)), class_count + 1)
    return counts.astype(np.int64)


def unlike_at(texture_map: "TextureMap", rows: Array, columns: Array) -> Array:
    """For each of these rows and columns of pixels, as its nearest node has it."""
    if not texture_map.unlike.any():
        return np.zeros((len(rows), len(columns)), bool)
    down, across = (
        np.minimum(positions / texture_map.step + 0.5, count - 1).astype(np.intp)
        for positions, count in zip((rows, columns), texture_map.unlike.shape, strict=True)
    )
    return np.asarray(texture_map.unlike[down[0] : down[-1] + 1].take(across, axis=1)[down - down[0]], bool)


def unlike_in(texture_map: "TextureMap", box: Box) -> Array:
    return unlike_at(texture_map, np.arange(box.top, box.bottom), np.arange(box.left, box.right))


def on_map(texture_map: "TextureMap", region: Within, crop: Crop) -> tuple[Within, Crop]:
    """From the file's pixels to the map's, which differ for a slide."""
    factor = texture_map.downsample
    top, bottom, left, right = (round(side / factor) for side in crop or (0, 0, 0, 0))
    return shrunk(region, factor) if isinstance(region, Region) else region, (top, bottom, left, right)


def origin_of(crop: Crop) -> tuple[int, int]:
    """The row and column in the file of a map's first pixel."""
    return (crop[0], crop[2]) if crop else (0, 0)


def bands(shape: tuple[int, ...], region: Within = None, crop: Crop = None) -> Iterator[tuple[Box, Array | None]]:
    """A map's rows, a few at a time so that memory stays small, each with which of its pixels are in the region."""
    if not isinstance(region, Region | None) and np.shape(region) != shape:
        raise ValueError(f"The measuring region's shape is {np.shape(region)}, but the map's is {shape}.")
    rows = max(1, _PIXELS_AT_ONCE // shape[1])
    for top in range(0, shape[0], rows):
        check_cancelled()
        box = Box(top, min(top + rows, shape[0]), 0, shape[1])
        if isinstance(region, Region):
            yield box, region.paint(box.moved(*origin_of(crop)))
        else:
            yield box, None if region is None else np.asarray(region[box.slices], bool)


def labels_within(labels: Array, region: Within, crop: Crop = None) -> Array:
    """With −1 outside the region."""
    if region is None:
        return labels
    kept = np.empty_like(labels)
    for box, inside in bands(labels.shape, region, crop):
        kept[box.slices] = np.where(np.asarray(inside), labels[box.slices], -1)
    return kept
