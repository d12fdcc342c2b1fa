"""The connected objects of a texture map, counted and sized."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.models.areas import Crop, Within, counted_classes, on_map, origin_of
from lbpstudio.models.runs import Runs
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap

__all__ = ["Objects", "find_objects"]

_DIRECTIONS = 16  # in which an object is measured; its greatest length is then missed by at most 0.5%


@dataclass(frozen=True, eq=False)
class Objects:
    """Arrays with a value for each object, by class and then from the top. Lengths are in pixels.

    Parameters
    ----------
    classes : tuple of str
        The names of the map's classes.
    labels : ndarray
        Each object's position in `classes`.
    pixels : ndarray
        Its area.
    length, width : ndarray
        The largest and smallest distance between calipers (Feret diameters), in 16 directions from its long axis.
    x, y : ndarray
        The column and row of its centroid in the file; for a slide, at the resolution of the map.
    touches_border : ndarray
        Whether it reaches the edge of the image, of the measuring region or of what was left out.
    pixel_size : float or None
        In µm. Multiply a length by it, and an area by its square.

    Examples
    --------
    >>> from lbpstudio.models.objects import find_objects
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> find_objects(model.texture_map("mosaic.png")).counts.shape
    (3,)
    """

    classes: tuple[str, ...]
    labels: Array
    pixels: Array
    length: Array
    width: Array
    x: Array
    y: Array
    touches_border: Array
    pixel_size: float | None

    @property
    def counts(self) -> Array:
        """The number of objects in each class."""
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def diameter(self) -> Array:
        """Of the circle that has the object's area."""
        return np.asarray(2 * np.sqrt(self.pixels / np.pi))


def find_objects(texture_map: "TextureMap", region: Within = None, *, crop: Crop = None) -> Objects:
    """Find the connected objects of each class but "ignore". Pixels that meet at a corner are connected.

    Parameters
    ----------
    texture_map : TextureMap
        The map.
    region : Region or ndarray, optional
        Where to look: a region, or a mask of the map's shape. Objects are cut off at its edge.
    crop : tuple of int, optional
        The `crop` of the sample that was mapped.

    Returns
    -------
    Objects
        Their classes, sizes and places.

    Examples
    --------
    >>> from lbpstudio.models.objects import find_objects
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> int(find_objects(model.texture_map("mosaic.png")).pixels.sum())
    262144
    """
    region, crop = on_map(texture_map, region, crop)
    (height, width), runs = texture_map.labels.shape, Runs.of(texture_map.labels, region, crop)
    rows, columns = np.divmod(runs.starts, width)
    at_edge = (rows == 0) | (rows == height - 1) | (columns == 0) | (columns + runs.lengths == width)
    at_edge[runs.first[runs.labels[runs.second] < 0]] = True
    at_edge[runs.second[runs.labels[runs.first] < 0]] = True

    pieces, kept = runs.pieces(), np.flatnonzero(np.append(counted_classes(texture_map.classes), False)[runs.labels])
    kept = kept[np.lexsort((pieces[kept], runs.labels[kept]))]
    firsts = np.flatnonzero(np.diff(pieces[kept], prepend=-1))
    run_counts, lengths = np.diff(firsts, append=len(kept)), runs.lengths[kept]
    pixels = np.add.reduceat(lengths, firsts)

    def mean(values: Array) -> Array:
        return np.asarray(np.add.reduceat(values * lengths, firsts) / pixels)

    half = (lengths - 1) / 2
    x, y = mean(columns[kept] + half), mean(rows[kept])
    right, down = columns[kept] + half - np.repeat(x, run_counts), rows[kept] - np.repeat(y, run_counts)
    long_axis = np.arctan2(2 * mean(right * down), mean(right**2 + (lengths**2 - 1) / 12 - down**2)) / 2

    def calipers(angle: Array) -> Array:
        cosine, sine = np.cos(angle), np.sin(angle)
        across = np.repeat(cosine, run_counts)
        middle, reach = right * across + down * np.repeat(sine, run_counts), half * np.abs(across)
        between_centers = np.maximum.reduceat(middle + reach, firsts) - np.minimum.reduceat(middle - reach, firsts)
        return np.asarray(between_centers + np.abs(cosine) + np.abs(sine))

    extents = np.array([calipers(long_axis + np.pi * turn / _DIRECTIONS) for turn in range(_DIRECTIONS)])
    top, left = origin_of(crop)
    return Objects(
        texture_map.classes,
        runs.labels[kept[firsts]].astype(np.intp),
        pixels,
        extents.max(axis=0),
        extents.min(axis=0),
        x + left,
        y + top,
        np.logical_or.reduceat(at_edge[kept], firsts),
        texture_map.pixel_size,
    )
