"""`Mapper`: a trained network for one window and pixel size, and how it turns pixels into a map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import grey_opening

from lbpstudio.images.reading import Pixels
from lbpstudio.models.maps import kernels
from lbpstudio.models.maps.examples import Example
from lbpstudio.models.maps.features import FINE, STEP, Features, Pyramid, blurred, tiles_of
from lbpstudio.models.maps.grey_range import usable
from lbpstudio.models.maps.network import Network, train_network
from lbpstudio.models.maps.painting import Mark, painted_labels, pull_of
from lbpstudio.models.maps.prototypes import Prototypes
from lbpstudio.models.maps.rows import sample_rows
from lbpstudio.models.maps.smoothing import smooth_within_edges
from lbpstudio.models.maps.texture_map import TextureMap
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import check_cancelled, parallel_map

_FEWEST_STEPS, _MOST_STEPS, _PIXELS_PER_STEP = 100, 1500, 1000
_STRIP = 8  # rows of the finest grid, whose hidden units then stay in the processor's cache
_ANY = np.float32(-np.inf)
_PULL = 1.5  # beside paint, in votes; the network has one
_TOLERANCE = 4  # times the variance within a class


@dataclass(frozen=True, eq=False)
class Mapper:
    features: Features
    classes: tuple[str, ...]
    network: Network
    prototypes: Prototypes
    tolerance: float = 0  # the squared distance between hidden units' inputs at which paint stops pulling

    @classmethod
    def train(cls, features: Features, classes: tuple[str, ...], examples: Sequence[Example]) -> "Mapper":
        areas, labelled = np.zeros((2, len(classes)))
        for example in examples:
            for number, _, area in example.spots:
                areas[number] += area
                labelled[number] += area * example.labelled
        rows = sample_rows(features, examples, areas)
        # How much was painted says nothing of a class. Its share of fully labelled images does, and counts by half.
        shares = np.sqrt(labelled) if labelled.all() else np.ones(len(classes))
        steps = int(np.clip(areas.sum() / _PIXELS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
        network = train_network(rows, shares, features.widths, features.lighting(), steps)
        starts = np.cumsum([0, *features.widths])
        compared = rows.values[:, starts[features.compared] : starts[features.compared + 1]]
        prototypes = Prototypes.of(rows.by_class(compared), rows.local, rows.overlaps[:, features.compared].max())
        looks = rows.values[:, starts[1] :] @ network.weights[starts[1] :]
        variance = np.mean([part.var(axis=0).sum() for part in rows.by_class(looks)])
        return cls(features, classes, network, prototypes, _TOLERANCE * float(variance) + 1e-6)

    def with_gain(self, gain: float) -> "Mapper":
        return replace(self, features=self.features.with_gain(gain))

    def pooling_up_to(self, cell: int) -> "Mapper":
        """For a smaller window without training again: the coarser grids' weights go to the coarsest that is left."""
        if cell >= self.features.cell:
            return self
        fine, width, *_ = self.features.widths
        weights, last = self.network.weights.copy(), len(replace(self.features, cell=cell).widths) - 2
        pooled = weights[fine:].reshape(-1, width, weights.shape[1])
        pooled[last] = pooled[last:].sum(axis=0)
        pooled[last + 1 :] = 0
        return replace(self, network=self.network._replace(weights=weights))

    @property
    def label_type(self) -> type:
        return np.int8 if len(self.classes) < 127 else np.int32

    def map(self, pixels: Pixels, marks: Sequence[Mark] = ()) -> TextureMap:
        whole = Box.of(pixels.grey.shape)
        nodes = nodes_of(whole).shape
        labels: Array = np.empty(whole.shape, self.label_type)
        confidence, unlike = np.empty(nodes, np.float16), np.empty(nodes, bool)

        def fill(tile: Box) -> None:
            around = tile.grown(self.features.margin).within(whole)
            part = self.map_box(pixels.cut(around), tile.seen_from(around), [mark.seen_from(around) for mark in marks])
            labels[tile.slices] = part.labels
            confidence[nodes_of(tile).slices], unlike[nodes_of(tile).slices] = part.confidence, part.unlike

        parallel_map(fill, tiles_of(whole.shape))
        return TextureMap(labels, self.classes, confidence, unlike, STEP)

    def map_box(self, pixels: Pixels, box: Box, marks: Sequence[Mark] = ()) -> TextureMap:
        """The map of one box of the pixels, which hold `features.margin` around it wherever the image goes on.

        It equals that part of the whole image's map if the pixels and the box begin at multiples of `features.cell`.
        """
        pyramid, inside = self.features.of(pixels), usable(pixels)
        looks = self._pooled_inputs(pyramid)
        votes = self._probabilities(pyramid[0], looks)
        shape = votes.shape[1] * FINE, votes.shape[2] * FINE
        seen = np.zeros(shape, bool)
        seen[Box.of(inside.shape).slices] = inside
        seen = seen[::2] | seen[1::2]
        smooth_within_edges(votes, self.features.guides(pyramid), seen[:, ::2] | seen[:, 1::2])
        painted = painted_labels(marks, inside.shape, self.label_type) if marks else None
        if painted is not None:
            pulls = pull_of(painted, looks, self.tolerance, len(votes))
            for vote, pull in zip(votes, _PULL * pulls, strict=True):
                vote += blurred(pull.repeat(2, axis=1).repeat(2, axis=0))
        labels: Array = np.zeros(shape, self.label_type)
        line, work = np.empty(votes.shape[2] + 2, np.float32), np.zeros((3, shape[1]), np.float32)
        kernels.winners(votes, line, work, labels)
        labels, nodes = labels[box.slices], nodes_of(box).slices
        confidence = _lead(votes[:, ::2, ::2][(slice(None), *nodes)])
        unlike = self._unlike(pyramid)[nodes]
        if painted is not None:
            painted = painted[box.slices]
            np.copyto(labels, painted, where=painted >= 0)
            on_paint = painted[::STEP, ::STEP] >= 0
            confidence[on_paint], unlike[on_paint] = 1, False
        inside = inside[box.slices]
        labels[~inside] = -1
        at_nodes = inside[::STEP, ::STEP]
        return TextureMap(labels, self.classes, (confidence * at_nodes).astype(np.float16), unlike & at_nodes, STEP)

    def _pooled_inputs(self, pyramid: Pyramid) -> Array:
        """What the pooled grids give the hidden units. Each is multiplied on its own cells, and then interpolated."""
        weights = np.split(self.network.weights, np.cumsum(self.features.widths)[:-1])
        total = None
        for grid, part in zip(pyramid[:0:-1], weights[:0:-1], strict=True):
            inputs = (grid.reshape(-1, grid.shape[2]) @ part).reshape(*grid.shape[:2], -1)
            if total is None:
                inputs += self.network.biases
            else:
                kernels.add_doubled(total, 0, _ANY, np.empty_like(total[0]), inputs)
            total = inputs
        assert total is not None
        return np.asarray(total)

    def _probabilities(self, fine: Array, pooled: Array) -> Array:
        rows, columns, width = fine.shape
        votes, line = np.empty((len(self.classes), rows, columns), np.float32), np.empty_like(pooled[0])
        for top in range(0, rows, _STRIP):
            check_cancelled()
            hidden = fine[top : top + _STRIP].reshape(-1, width) @ self.network.weights[:width]
            kernels.add_doubled(pooled, top, np.float32(0), line, hidden.reshape(-1, columns, hidden.shape[1]))
            votes[:, top : top + _STRIP] = self.network.probabilities(hidden).reshape(len(votes), -1, columns)
        return votes

    def _unlike(self, pyramid: Pyramid) -> Array:
        """The opening passes over borders, where a window of two textures is like neither."""
        level = self.features.compared
        distances = grey_opening(self.prototypes.distances(pyramid[level]), 3)
        return np.asarray(on_nodes(distances, level) > self.prototypes.limit)


def on_nodes(values: Array, level: int) -> Array:
    """Values on the cells of one grid, interpolated to cells of STEP pixels."""
    grid = values[..., None]
    for _ in range(level - 1):
        finer = np.zeros((2 * grid.shape[0], 2 * grid.shape[1], 1), np.float32)
        kernels.add_doubled(grid, 0, _ANY, np.empty_like(grid[0]), finer)
        grid = finer
    return grid[..., 0]


def nodes_of(box: Box) -> Box:
    return Box(*(-(-edge // STEP) for edge in box))


def _lead(votes: Array) -> Array:
    first, second = np.zeros((2, *votes.shape[1:]), np.float32)
    for vote in votes:
        second = np.maximum(second, np.minimum(first, vote))
        first = np.maximum(first, vote)
    return np.asarray((first - second) / (votes.sum(axis=0) + 1e-9))
