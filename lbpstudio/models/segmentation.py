"""Texture maps. Each window takes the class of the nearest reference windows, and all that cover a pixel vote on it.

The vote matters at borders, where a window of two textures often looks like a third.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import SAME_SIZE
from lbpstudio.models.exemplars import Exemplar
from lbpstudio.models.neighbors.matching import make_table
from lbpstudio.models.settings import MAX_CLUSTERS, MAX_WINDOW, MIN_WINDOW, Settings
from lbpstudio.patterns.engine.tiles import cut
from lbpstudio.patterns.engine.windows import SPAN, Windows, interpolate
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.runtime.arrays import Array, Box, evenly_spaced
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.tasks import parallel_map

_PROTOTYPES = 24  # a class's windows are summed up in so many means, which are also less noisy than single windows
_WINDOWS_KEPT = 1024  # of one class
_FILLED = 0.75  # a reference window must be this full, relative to the reference's fullest
_ZOOMS = (0.5, 0.71, 1.41, 2)  # with augmented references
_OPENMP = ThreadpoolController().select(user_api="openmp")  # its limit holds for the calling thread alone
# KMeans lowers the whole process's BLAS threads and then restores them, which two at once would get wrong.
_ONE_KMEANS = threading.Lock()


@dataclass(frozen=True, eq=False)
class TextureMap:
    """`labels` has the image's shape, with −1 where masked or NaN. Other maps have a value every `step` pixels."""

    labels: Array
    distances: Array  # classes × node rows × node columns
    confidence: Array  # the winner's lead in the vote, from 0 to 1
    unlike: Array  # whether most of the windows there are unlike every reference
    step: float
    pixel_size: float | None = None

    @property
    def nbytes(self) -> int:
        return self.labels.nbytes + self.distances.nbytes + self.confidence.nbytes

    def resized(self, shape: tuple[int, ...]) -> "TextureMap":
        """For the image that was resampled to give this map."""
        rows, columns = ((np.arange(new) + 0.5) * old / new for new, old in zip(shape, self.labels.shape, strict=True))
        labels = self.labels[np.ix_(rows.astype(np.intp), columns.astype(np.intp))]
        return replace(self, labels=labels, step=self.step * shape[0] / len(self.labels))

    def numbered_from_one(self) -> Array:
        """As label images are saved: unsigned, with 0 for what was left out."""
        return (self.labels + 1).view(f"u{self.labels.itemsize}")

    @cached_property
    def unlike_shares(self) -> Array:
        """Of each class's windows."""
        rows, columns = (
            np.minimum(np.arange(n) * self.step, end - 1).astype(np.intp)
            for n, end in zip(self.unlike.shape, self.labels.shape, strict=True)
        )
        labels = self.labels[np.ix_(rows, columns)].ravel() + 1
        flagged, every = (
            np.bincount(labels, weights, len(self.distances) + 1)[1:] for weights in (self.unlike.ravel(), None)
        )
        return np.asarray(flagged / np.maximum(every, 1))

    @property
    def unlike_share(self) -> float:
        return float(self.unlike_shares @ self.areas / max(self.areas.sum(), 1))

    @cached_property
    def areas(self) -> Array:
        """The number of pixels in each class."""
        counts = (
            np.bincount(self.labels[box.slices].ravel() + 1, minlength=len(self.distances) + 1)[1:]
            for box in cut(Box.of(self.labels.shape), 0)
        )
        return np.asarray(sum(counts))


def window_step(window: int) -> int:
    """Windows come in multiples of SPAN pixels."""
    return round(whole_in("window", window, MIN_WINDOW, MAX_WINDOW) / SPAN)


class Segmenter:
    """The references' windows for one window size."""

    def __init__(
        self, descriptor: PatternExtractor, distance: str, step: int, prototypes: Array, numbers: Array, limit: float
    ) -> None:
        """`prototypes` are mean window histograms, sorted by their classes, `numbers`."""
        self.descriptor, self.distance, self.step = descriptor, distance, step
        self.prototypes, self.numbers, self.limit = prototypes, numbers, limit
        self._starts = np.searchsorted(numbers, np.arange(numbers.max() + 2))
        self._table = make_table(prototypes, numbers, distance)

    @classmethod
    def from_windows(
        cls, descriptor: PatternExtractor, distance: str, step: int, classes: Sequence[Array]
    ) -> "Segmenter":
        """`classes` holds each class's window histograms."""
        classes = [_thinned(windows, _WINDOWS_KEPT) for windows in classes]
        prototypes = [_means_of(windows, _PROTOTYPES) for windows in classes]
        numbers = np.repeat(np.arange(len(classes)), list(map(len, prototypes)))
        segmenter = cls(descriptor, distance, step, np.concatenate(prototypes), numbers, math.inf)
        same = np.repeat(np.eye(len(classes), dtype=bool), list(map(len, classes)), axis=0)
        distances = segmenter._class_distances(np.concatenate(classes))
        segmenter.limit = _unlike_limit(distances[same], np.where(same, np.inf, distances).min(axis=1))
        return segmenter

    def at_window(self, window: int) -> "Segmenter":
        """The same prototypes for another window, where the references are no longer at hand."""
        return Segmenter(self.descriptor, self.distance, window_step(window), self.prototypes, self.numbers, self.limit)

    @classmethod
    def from_exemplars(
        cls, settings: Settings, exemplars: Sequence[Exemplar], window: int, pixel_size: float | None
    ) -> "Segmenter":
        """The descriptor must be fitted. Its radius stays fixed; augmented references are also zoomed."""
        descriptor, step = settings.patterns, window_step(window)
        zooms = _ZOOMS if settings.scale == "augmented" else ()
        numbers = np.array([exemplar.class_number for exemplar in exemplars])
        counts = np.bincount(numbers)

        def windows_of(exemplar: Exemplar) -> Array:
            pixels, factor = exemplar.pixels, (exemplar.pixel_size or 0) / (pixel_size or math.inf)
            if factor and abs(factor - 1) > SAME_SIZE:
                pixels = resampling.zoomed(pixels, factor)
            copies = [pixels, *(resampling.zoomed(pixels, zoom) for zoom in zooms)]
            return np.concatenate([_sample_windows(descriptor, copy, step) for copy in copies])

        def some_windows_of(exemplar: Exemplar) -> Array:
            key = "windows", descriptor, step, zooms, pixel_size, exemplar.key
            kept = math.ceil(_WINDOWS_KEPT / counts[exemplar.class_number])
            return _thinned(cached(lambda: key, lambda: windows_of(exemplar)), kept)

        windows = parallel_map(some_windows_of, exemplars)
        classes = [
            np.concatenate([windows[n] for n in np.flatnonzero(numbers == number)]) for number in range(len(counts))
        ]
        return cls.from_windows(descriptor, settings.distance, step, classes)

    @classmethod
    def from_clusters(cls, descriptor: PatternExtractor, pixels: Pixels, count: int, window: int) -> "Segmenter":
        """The image's own windows, in `count` groups from the largest to the smallest."""
        step = window_step(window)
        windows = _sample_windows(descriptor, pixels, step)
        groups = _groups_of(windows, whole_in("the number of textures", count, 2, MAX_CLUSTERS), 8)
        order = np.argsort(-np.bincount(groups), kind="stable")[: len(set(groups.tolist()))]
        return cls.from_windows(descriptor, "hellinger", step, [windows[groups == group] for group in order])

    def map(self, pixels: Pixels) -> TextureMap:
        windows = Windows(self.descriptor, pixels, self.step)
        distances = np.zeros((len(self._starts) - 1, *windows.nodes.shape), np.float32)

        filled = np.zeros(windows.nodes.shape, np.float32)

        def measure(block: Box) -> None:
            shares, filled[block.slices] = windows.histograms(block)
            to_classes = self._class_distances(shares.reshape(-1, shares.shape[2]))
            distances[(slice(None), *block.slices)] = to_classes.T.reshape(-1, *block.shape)

        parallel_map(measure, windows.blocks())
        nearest = distances.argmin(axis=0)
        votes = np.array(
            [uniform_filter(filled * (nearest == n), SPAN + 1, mode="constant") for n in range(len(distances))]
        )
        lead = 2 * votes.max(axis=0) - np.sort(votes, axis=0)[-2:].sum(axis=0) if len(votes) > 1 else votes[0]
        confidence = (lead / np.maximum(votes.sum(axis=0), 1e-6)).clip(0, 1)
        # Only full windows have a say, as a part of one is far from everything by chance.
        full = (filled >= _FILLED).astype(np.float32)
        far, voters = (
            uniform_filter(values, SPAN + 1) for values in (full * (distances.min(axis=0) > self.limit), full)
        )
        unlike = far > 0.6 * voters + 1e-3
        return TextureMap(_winners(votes, self.step, pixels), distances, confidence, unlike, self.step)

    def _class_distances(self, histograms: Array) -> Array:
        return np.asarray(np.minimum.reduceat(self._table.rough_distances(histograms), self._starts[:-1], axis=1))


def _unlike_limit(within: Array, between: Array) -> float:
    """From each reference window's distance to its own class and to the nearest other class, if there is one.

    To be flagged, a window must be well beyond the spread of a class, and farther than classes usually are apart.
    """
    apart = np.median(between) if np.isfinite(between).all() else 0
    return float(max(1.5 * np.percentile(within, 95), apart)) + 1e-6


def _thinned(rows: Array, count: int) -> Array:
    return rows if len(rows) <= count else rows[evenly_spaced(len(rows), count)]


def _sample_windows(descriptor: PatternExtractor, pixels: Pixels, step: int) -> Array:
    """The fullest windows at half-window steps; at finer ones in a small image, at coarser in a huge one."""
    windows = Windows(descriptor, pixels, step)
    area = (pixels.grey.size if pixels.mask is None else np.count_nonzero(pixels.mask)) / step**2
    every = max(SPAN // 2 if area > 36 * SPAN**2 else 1, int(math.sqrt(area / (4 * _WINDOWS_KEPT))))

    def fullest(block: Box) -> tuple[Array, Array]:
        shares, filled = windows.histograms(block, every)
        kept = (filled >= _FILLED * filled.max(initial=0)) & (filled > 0)
        return shares[kept], filled[kept]

    shares, filled = map(np.concatenate, zip(*parallel_map(fullest, windows.blocks()), strict=True))
    if not len(shares):
        raise ValueError("Nothing is left to count: no window holds a usable pixel.")
    return _thinned(shares[filled >= _FILLED * filled.max()], 4 * _WINDOWS_KEPT)


def _groups_of(windows: Array, count: int, tries: int) -> Array:
    count = min(count, len({row.tobytes() for row in windows}))
    with _ONE_KMEANS, _OPENMP.limit(limits=1):
        return np.asarray(KMeans(count, n_init=tries, max_iter=20, random_state=0).fit_predict(np.sqrt(windows)))


def _means_of(windows: Array, count: int) -> Array:
    groups = _groups_of(windows, min(count, math.ceil(len(windows) / 8)), 1)
    return np.array([windows[groups == group].mean(axis=0, dtype=np.float64) for group in np.unique(groups)])


def _winners(votes: Array, step: int, pixels: Pixels) -> Array:
    """Votes are interpolated between the nodes, so borders are not blocky."""
    labels = np.empty(pixels.grey.shape, np.int8 if len(votes) < 127 else np.int32)

    def fill(box: Box) -> None:
        nodes = Box(box.top // step, (box.bottom - 1) // step + 2, box.left // step, (box.right - 1) // step + 2)
        near, (rows, columns) = votes[(slice(None), *nodes.slices)].astype(np.float64), box.shape
        lines, values, best = np.empty((near.shape[1], columns)), np.empty(box.shape), np.full(box.shape, -1.0)
        out = labels[box.slices]
        for number in np.unique(near.argmax(axis=0)).tolist():
            interpolate(near[number], box.top % step, box.left % step, step, lines, values.reshape(-1), rows, columns)
            np.copyto(out, number, where=values > best)
            np.maximum(best, values, out=best)
        if pixels.mask is not None:
            out[~pixels.mask[box.slices]] = -1
        if pixels.grey.dtype.kind == "f":
            out[~np.isfinite(pixels.grey[box.slices])] = -1

    parallel_map(fill, cut(Box.of(labels.shape), 0))
    return labels
