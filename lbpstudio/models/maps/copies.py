"""Turned and zoomed copies of examples, and collages of whole images, which show borders that no reference has."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.models.maps.examples import Example, Spots
from lbpstudio.models.maps.grey_range import usable
from lbpstudio.runtime.arrays import Array, Box

_OCTAVES = 0.5  # the most by which a copy is zoomed, either way
_COPIES, _COPIED_PIXELS = 2, 1 << 23  # of each labelled image, and about the most in all
_SIDE, _PATCHES = 384, 9  # of a collage
_FEWEST_COLLAGES, _MOST_COLLAGES, _COLLAGES_PER_CLASS = 8, 64, 3
_COLLAGE_OCTAVES = 0.2
_UNTURNED = 0.25  # the share of patches that keep their pixels, since interpolation smooths the finest detail
_POINTS = 8192  # of a collage


def copies_of(examples: Sequence[Example], directed: bool) -> list[Callable[[], Example]]:
    """Each is made when it is called, so that few are in memory at once."""
    labelled = [example for example in examples if example.labelled]
    count = _COPIES * len(labelled)
    count = min(count, count * _COPIED_PIXELS // max(_COPIES * sum(one.pixels.grey.size for one in labelled), 1))
    copies: list[Callable[[], Example]] = [
        partial(_turned, labelled[n * len(labelled) // count], n, directed) for n in range(count)
    ]
    whole: dict[int, list[Example]] = {}
    for example in examples:
        if example.whole:
            whole.setdefault(example.spots[0].class_number, []).append(example)
    if len(whole) > 1:
        count = min(max(_COLLAGES_PER_CLASS * len(whole), _FEWEST_COLLAGES), _MOST_COLLAGES)
        copies += [partial(_collage, list(whole.values()), seed, directed) for seed in range(count)]
    return copies


def _turning(rng: np.random.Generator, octaves: float, directed: bool) -> Array:
    """The matrix that takes a step in the copy to a step in the original."""
    angle, zoom = rng.uniform(0, math.tau) * (not directed), 2 ** rng.uniform(-octaves, octaves)
    return np.asarray(zoom * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]))


def _turned(example: Example, seed: int, directed: bool) -> Example:
    matrix, shape = _turning(np.random.default_rng(seed), _OCTAVES, directed), example.pixels.grey.shape
    middle = (np.array(shape) - 1) / 2
    planes, inside = _warped(example, matrix, middle - matrix @ middle, shape)
    spots = []
    for one in example.spots:
        points = (one.points - middle) @ np.linalg.inv(matrix).T + middle
        kept = ((points >= 0) & (points <= 2 * middle)).all(axis=1)
        spots += [one._replace(points=points[kept])] if kept.any() else []
    return example._replace(pixels=_as_pixels(planes, inside, example.pixels), spots=spots, gain=1)


def _collage(classes: list[list[Example]], seed: int, directed: bool) -> Example:
    rng, (rows, columns) = np.random.default_rng(seed), np.ogrid[:_SIDE, :_SIDE]
    across = math.isqrt(_PATCHES)
    middles = (np.array(np.divmod(range(_PATCHES), across)).T + rng.random((_PATCHES, 2))) * _SIDE / across
    patches = np.argmin([np.float32((rows - y) ** 2) + np.float32((columns - x) ** 2) for y, x in middles], axis=0)
    first = min((example for examples in classes for example in examples), key=lambda one: len(_planes(one.pixels)))
    planes = np.zeros((len(_planes(first.pixels)), _SIDE, _SIDE), np.float32)
    numbers = np.full(patches.shape, -1)
    for turn, patch in enumerate(rng.permutation(_PATCHES), seed * _PATCHES):
        examples, box = classes[turn % len(classes)], Box.around(patches == patch)
        example = examples[rng.integers(len(examples))]
        matrix = np.eye(2) if rng.random() < _UNTURNED else _turning(rng, _COLLAGE_OCTAVES, directed)
        shape, half = np.array(example.pixels.grey.shape), np.array(box.shape) // 2
        room = np.minimum(half, shape // 2)
        number, points, _ = example.spots[0]
        center = points[rng.integers(len(points))].round().clip(room, shape - room)
        values, inside = _warped(example, matrix, center - matrix @ half, box.shape)
        inside &= patches[box.slices] == patch
        np.copyto(planes[:, *box.slices], values[: len(planes)], where=inside)
        numbers[box.slices][inside] = number
    points = rng.integers(_SIDE, size=(_POINTS, 2))
    at_points = numbers[*points.T]
    spots = [
        Spots(number, points[at_points == number], _SIDE**2 * float(np.mean(at_points == number)))
        for number in np.unique(at_points[at_points >= 0]).tolist()
    ]
    return first._replace(pixels=_as_pixels(planes, numbers >= 0, first.pixels), spots=spots, labelled=True, gain=1)


def _planes(pixels: Pixels) -> list[Array]:
    return [pixels.grey, *pixels.others, *(() if pixels.rgb is None else np.moveaxis(pixels.rgb, 2, 0))]


def _as_pixels(planes: Array, inside: Array, like: Pixels) -> Pixels:
    grey, *others = planes[: 1 + len(like.others)]
    return Pixels(grey, inside, others=tuple(others), rgb=None if like.rgb is None else np.moveaxis(planes[-3:], 0, 2))


def _warped(example: Example, matrix: Array, corner: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Planes in the references' units, whose pixel p is the example's at matrix × p + corner; and which are known."""
    from PIL import Image

    corners = np.array([(0, 0), (shape[0], 0), (0, shape[1]), shape]) @ matrix.T + corner
    (top, left), (bottom, right) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
    box = Box(top, bottom, left, right).grown(3).within(Box.of(example.pixels.grey.shape))
    pixels = example.pixels.cut(box)
    # Pillow counts x first, and puts a pixel's center at a half.
    down, along = corner - (box.top, box.left) + 0.5 - matrix.sum(axis=1) / 2
    affine, inside = (matrix[1, 1], matrix[1, 0], along, matrix[0, 1], matrix[0, 0], down), usable(pixels)

    def warp(plane: Array) -> Array:
        image = Image.fromarray(np.where(inside, plane * np.float64(example.gain), np.nan).astype(np.float32))
        size, how = (shape[1], shape[0]), Image.Resampling.BICUBIC
        return np.asarray(image.transform(size, Image.Transform.AFFINE, affine, how, fillcolor=np.nan))

    planes = np.array([warp(plane) for plane in _planes(pixels)])
    return planes, np.isfinite(planes[0])
