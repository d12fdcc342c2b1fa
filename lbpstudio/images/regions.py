"""Regions: values that say which pixels count. They are in the file's own pixels, x to the right and y down."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lbpstudio.images.files import file_state
from lbpstudio.images.masks import read_labels
from lbpstudio.images.scanlines import Edges
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached

Point = tuple[int, int]  # x, y

MAX_COORDINATE = 2**24


class Region(ABC):
    """Accepted as a `Sample`'s mask. Its cost depends on its size, not on the image's."""

    @property
    @abstractmethod
    def bounds(self) -> Box: ...

    @abstractmethod
    def paint(self, box: Box) -> Array:
        """True at those pixels of the box that are inside."""


@dataclass(frozen=True)
class Rectangle(Region):
    """An upright rectangle.

    Parameters
    ----------
    x, y : int
        The column and row of the top left pixel.
    width, height : int
        In pixels.

    Examples
    --------
    >>> from lbpstudio.images.regions import Rectangle
    >>> region = Rectangle(x=20, y=20, width=100, height=80)
    >>> int(Sample("tissue/tumor/tumor-1.png", mask=region).load().mask.sum())
    8000
    """

    x: int
    y: int
    width: int
    height: int

    @property
    def bounds(self) -> Box:
        return Box(self.y, self.y + self.height, self.x, self.x + self.width)

    def paint(self, box: Box) -> Array:
        inside = np.zeros(box.shape, bool)
        inside[self.bounds.within(box).seen_from(box).slices] = True
        return inside


@dataclass(frozen=True)
class Ellipse(Rectangle):
    """The ellipse that fills an upright rectangle.

    Parameters
    ----------
    x, y : int
        The column and row of the top left pixel of the rectangle.
    width, height : int
        In pixels.

    Examples
    --------
    >>> from lbpstudio.images.regions import Ellipse
    >>> region = Ellipse(x=20, y=20, width=10, height=10)
    >>> int(Sample("tissue/tumor/tumor-1.png", mask=region).load().mask.sum())
    80
    """

    def paint(self, box: Box) -> Array:
        down = (2 * (np.arange(box.top, box.bottom) - self.y) + 1) / max(self.height, 1) - 1
        across = (2 * (np.arange(box.left, box.right) - self.x) + 1) / max(self.width, 1) - 1
        return np.asarray(across**2 <= 1 - down[:, None] ** 2)


def _bounds_of(points: tuple[Point, ...]) -> Box:
    xs, ys = zip(*points or [(0, 0)], strict=True)
    return Box(min(ys), max(ys) + 1, min(xs), max(xs) + 1)


@dataclass(frozen=True)
class Polygon(Region):
    """The pixels whose centers lie inside a closed outline.

    Parameters
    ----------
    corners : tuple of (int, int)
        The x and y of each corner. The last is joined to the first.

    Examples
    --------
    >>> from lbpstudio.images.regions import Polygon
    >>> region = Polygon(((0, 0), (40, 0), (40, 10), (0, 10)))
    >>> int(Sample("tissue/tumor/tumor-1.png", mask=region).load().mask.sum())
    400
    """

    corners: tuple[Point, ...]

    @property
    def bounds(self) -> Box:
        return _bounds_of(self.corners)

    def paint(self, box: Box) -> Array:
        return Shape([[self.corners]]).paint(box)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Shape(Region):
    """An area of any number of parts, which may have holes, as ImageJ and QuPath draw them.

    A pixel is inside a part if its center lies within an odd number of the part's outlines. The top left pixel reaches
    from (0, 0) to (1, 1). As in ImageJ, a center exactly on a right or lower edge is inside.

    Parameters
    ----------
    parts : list of list of array-like
        For each part its outlines, and for each outline the x and y of its corners, which need not be whole numbers.
        Parts may overlap.

    Examples
    --------
    >>> from lbpstudio.images.regions import Shape
    >>> frame, hole = [(0, 0), (40, 0), (40, 40), (0, 40)], [(10, 10), (20, 10), (20, 20), (10, 20)]
    >>> int(Sample("tissue/tumor/tumor-1.png", mask=Shape([[frame, hole]])).load().mask.sum())
    1500
    """

    _corners: Array  # of all outlines, one after another
    _corner_counts: Array  # of each outline
    _outline_counts: Array  # of each part
    _digest: bytes  # a shape is in the key of every result, so its corners are hashed only once

    def __init__(self, parts: Iterable[Iterable[ArrayLike]]) -> None:
        nested = [[np.asarray(ring, np.float64) for ring in part if np.size(ring)] for part in parts]
        rings = [ring for part in nested for ring in part]
        if any(ring.shape[1:] != (2,) for ring in rings):
            raise ValueError("An outline must be a list of corners, each an x and a y.")
        corners = np.concatenate([np.empty((0, 2)), *rings]) + 0.0  # so that −0 hashes as 0 does
        if not (np.abs(corners) <= MAX_COORDINATE).all():
            raise ValueError(f"A corner must be a pair of numbers between −{MAX_COORDINATE:,} and {MAX_COORDINATE:,}.")
        corners.flags.writeable = False
        counts = [np.array([len(item) for item in items if len(item)], np.int64) for items in (rings, nested)]
        digest = b"".join(hashlib.sha256(values.tobytes()).digest() for values in (corners, *counts))
        vars(self).update(_corners=corners, _corner_counts=counts[0], _outline_counts=counts[1], _digest=digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shape, (self.parts,)

    def __repr__(self) -> str:
        return f"Shape({self.tolist()})"

    @property
    def parts(self) -> list[list[Array]]:
        """For each part, its outlines as read-only arrays of corners × 2."""
        rings = np.split(self._corners, self._corner_counts.cumsum()[:-1])
        return [rings[start:end] for start, end in pairwise([0, *self._outline_counts.cumsum().tolist()])]

    def tolist(self) -> list[list[list[list[float]]]]:
        """Give the parts as plain lists.

        Returns
        -------
        list
            What `Shape` takes.
        """
        return [[ring.tolist() for ring in part] for part in self.parts]

    @cached_property
    def bounds(self) -> Box:
        if not len(self._corners):
            return Box(0, 0, 0, 0)
        (left, top), (right, bottom) = np.floor(np.add([self._corners.min(0), self._corners.max(0)], 0.5)).tolist()
        return Box(int(top), int(bottom), int(left), int(right))

    @cached_property
    def _edges(self) -> Edges:
        return Edges.of(self._corners, self._corner_counts, self._outline_counts)

    def paint(self, box: Box) -> Array:
        return self._edges.paint(box)


class Stroke(NamedTuple):
    """One movement of a round brush.

    Parameters
    ----------
    points : tuple of (int, int)
        The x and y of the points that it passes through.
    radius : int
        In pixels.
    erases : bool
        Whether it removes what earlier strokes painted.

    Examples
    --------
    >>> from lbpstudio.images.regions import Stroke
    >>> Stroke(((20, 20), (60, 20)), radius=5).erases
    False
    """

    points: tuple[Point, ...]
    radius: int
    erases: bool = False


@dataclass(frozen=True)
class Brush(Region):
    """A painted area.

    Parameters
    ----------
    strokes : tuple of Stroke
        In the order in which they were made.

    Examples
    --------
    >>> from lbpstudio.images.regions import Brush, Stroke
    >>> region = Brush((Stroke(((20, 20), (60, 20)), radius=5),))
    >>> Sample("tissue/tumor/tumor-1.png", mask=region).load().mask[[20, 30], 40].tolist()
    [True, False]
    """

    strokes: tuple[Stroke, ...]

    @property
    def bounds(self) -> Box:
        reach = max((stroke.radius for stroke in self.strokes), default=0)
        return _bounds_of(tuple(point for stroke in self.strokes for point in stroke.points)).grown(reach)

    def paint(self, box: Box) -> Array:
        from PIL import Image, ImageDraw

        picture = Image.new("L", box.shape[::-1])
        pen = ImageDraw.Draw(picture)
        for points, radius, erases in self.strokes:
            local, ink = [(x - box.left, y - box.top) for x, y in points], int(not erases)
            pen.line(local, ink, 2 * radius + 1)
            for point in local:
                pen.circle(point, radius, ink)
        return np.array(picture, bool)


@dataclass(frozen=True)
class Labelled(Region):
    """The pixels that have one value in a mask or label image.

    Parameters
    ----------
    path : str or path-like
        The label image, of the same shape as the image.
    value : float
        The label: its grey value, its palette index or its color's luma.

    Examples
    --------
    >>> from lbpstudio.images.regions import Labelled
    >>> np.save("labels.npy", np.arange(150).repeat(150).reshape(150, 150) // 50)
    >>> region = Labelled("labels.npy", 2)
    >>> int(Sample("tissue/tumor/tumor-1.png", mask=region).load().mask.sum())
    7500
    """

    path: Path
    value: float

    @property
    def labels(self) -> Array:
        """The array in which to look for the value. Projects may name any label by its grey, the background too."""
        path = Path(self.path)
        values, grey = read_labels(path)
        is_label = cached(lambda: ("is label", self, file_state(path)), lambda: bool((values == self.value).any()))
        return values if is_label else grey

    @property
    def bounds(self) -> Box:
        return cached(lambda: (self, file_state(Path(self.path))), lambda: Box.around(self.labels == self.value))

    def paint(self, box: Box) -> Array:
        inside, labels = np.zeros(box.shape, bool), self.labels
        known = box.within(Box.of(labels.shape))
        inside[known.seen_from(box).slices] = labels[known.slices] == self.value
        return inside


@dataclass(frozen=True)
class Union(Region):
    """The pixels of any of several regions. It stands for an annotation file that is used as a mask."""

    regions: tuple[Region, ...]

    @cached_property
    def bounds(self) -> Box:
        tops, bottoms, lefts, rights = zip(*(region.bounds for region in self.regions), strict=True)
        return Box(min(tops), max(bottoms), min(lefts), max(rights))

    def paint(self, box: Box) -> Array:
        inside = np.zeros(box.shape, bool)
        for region in self.regions:
            if all((part := region.bounds.within(box)).shape):
                inside[part.seen_from(box).slices] |= region.paint(part)
        return inside
