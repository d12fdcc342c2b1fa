"""Regions: values that say which pixels count. They are in the file's own pixels, x to the right and y down."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.files import file_state
from lbpstudio.images.masks import read_labels
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached

Point = tuple[int, int]  # x, y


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
        """A pixel is inside if a ray from its center to the left crosses the outline an odd number of times."""
        crossings = np.zeros((box.shape[0], box.shape[1] + 1), bool)
        for (x0, y0), (x1, y1) in zip(self.corners, self.corners[1:] + self.corners[:1], strict=True):
            rows = np.arange(max(min(y0, y1), box.top), min(max(y0, y1), box.bottom))
            columns = np.floor(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0 or 1) + 0.5) - box.left
            crossings[rows - box.top, columns.clip(0, box.shape[1]).astype(np.intp)] ^= True
        return np.logical_xor.accumulate(crossings[:, :-1], axis=1)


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
