"""A map with no references: the image's own textures are grouped, and a network is trained on the groups' insides."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from lbpstudio.images.sample import Sample, slide_image
from lbpstudio.models.maps.examples import Example, Spots
from lbpstudio.models.maps.features import FINE, Features
from lbpstudio.models.maps.mapper import Mapper
from lbpstudio.models.maps.pixel_model import PixelModel
from lbpstudio.models.maps.prototypes import k_means, squared_distances
from lbpstudio.models.maps.slides import map_slide
from lbpstudio.models.maps.texture_map import TextureMap
from lbpstudio.models.settings import MAX_CLUSTERS
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.tasks import check_cancelled, parallel_map

_ROWS = 4096
_TRIES, _ROUNDS = 12, 15


def cluster_map(sample: Sample, count: int, window: int | None = None) -> TextureMap:
    """Up to `count` textures, from the commonest to the rarest. Textures that differ only in direction are distinct."""
    count = whole_in("the number of textures", count, 2, MAX_CLUSTERS)
    model = PixelModel.of_one(sample, window, directed=True)
    assert model.examples is not None
    features, pieces = model.features(), model.examples.pieces
    rows, changes = (
        np.concatenate(part)
        for part in zip(*parallel_map(lambda piece: _textures(features, piece), pieces), strict=True)
    )
    groups = _groups(rows, changes, count)
    ends = np.cumsum([len(piece.spots[0].points) for piece in pieces])
    examples = [_with_groups(piece, part) for piece, part in zip(pieces, np.split(groups, ends[:-1]), strict=True)]
    classes = tuple(f"Texture {number + 1}" for number in range(groups.max() + 1))
    mapper = Mapper.train(features, classes, examples)
    with sample.named_in_errors():
        if image := slide_image(model.convert(sample)):
            return map_slide(mapper, image)
        return replace(mapper.map(model.convert(sample).load()), pixel_size=sample.known_pixel_size)


def _textures(features: Features, piece: Example) -> tuple[Array, Array]:
    """The features at the piece's points, and how they change over a short way in any direction."""
    pyramid, points, level = features.of(piece.pixels), piece.spots[0].points, features.compared
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, len(points))
    beside = points + 1.5 * (FINE << level) * np.column_stack([np.sin(angles), np.cos(angles)])
    rows = pyramid.at(points, [level])
    return rows, rows - pyramid.at(beside, [level])


def _groups(rows: Array, changes: Array, count: int) -> Array:
    """Each row's group, or −1 for a row that lies between groups.

    Textures are told apart along the axes on which the image varies much as a whole but little from place to place.
    """
    rows = rows - rows.mean(axis=0)
    scales = 1 / np.sqrt(np.square(changes).mean(axis=0) + 0.003**2)
    rows, changes = rows * scales, changes * scales
    local = changes.T @ changes / len(changes) + np.eye(rows.shape[1])
    axes = eigh(rows.T @ rows / len(rows), local)[1][:, -max(count + 1, 3) :]
    points = (rows @ axes).astype(np.float32)
    few, rng = points[evenly_spaced(len(points), _ROWS)], np.random.default_rng(0)
    tries = [k_means(few, _starts(few, count, rng), _ROUNDS) for _ in range(_TRIES)]
    centers = min(tries, key=lambda centers: squared_distances(few, centers).min(axis=0).sum())
    distances = squared_distances(points, centers)
    groups = distances.argmin(axis=0)
    sizes = np.bincount(groups)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))[groups]
    if len(centers) > 1:
        nearest, second = np.sort(distances, axis=0)[:2]
        doubt = nearest / (second + 1e-9)
        for group in np.unique(groups):
            ranks[(groups == group) & (doubt > np.quantile(doubt[groups == group], 0.7))] = -1
    return np.asarray(ranks)


def _starts(points: Array, count: int, rng: np.random.Generator) -> Array:
    """By k-means++."""
    check_cancelled()
    centers = points[rng.integers(len(points), size=1)]
    while len(centers) < count and (far := squared_distances(points, centers).min(axis=0).astype(float)).any():
        centers = np.vstack([centers, points[rng.choice(len(points), p=far / far.sum())]])
    return centers


def _with_groups(piece: Example, groups: Array) -> Example:
    _, points, area = piece.spots[0]
    numbers = np.unique(groups[groups >= 0]).tolist()
    return piece._replace(
        whole=False, spots=[Spots(n, points[groups == n], area * np.mean(groups == n)) for n in numbers]
    )
