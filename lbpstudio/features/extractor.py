"""`Extractor`: anything that turns an image into a row of numbers, and the sum of two."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Self, TypeVar

import numpy as np

from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, Sample, as_samples
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map, thread_count

MAX_VALUES = 1 << 28  # in a table of features: 2 GB
_PIXELS_AT_ONCE = 1 << 20
_BATCHES_A_THREAD, _LONGEST_BATCH = 8, 144

Item = TypeVar("Item")
Alone = TypeVar("Alone")


class Extractor(ABC):
    """The base class of everything that turns an image into a row of numbers.

    An extractor is frozen, hashable and picklable. `a + b` joins any two, and gives each half of the weight. Features
    that are no histogram keep their true values in a sum, and are weighted only inside a classifier.

    Examples
    --------
    >>> both = Descriptor("lbp") + Descriptor("ltp")
    >>> both.transform(["photographs/brick.png", "photographs/grass.png"]).shape
    (2, 30)
    """

    @property
    @abstractmethod
    def margin(self) -> int:
        """The width of the border, in pixels, that is not counted."""

    @property
    @abstractmethod
    def length(self) -> int:
        """The number of features of an image with one channel."""

    @property
    def needs_fit(self) -> bool:
        """Whether `fit` has something left to learn."""
        return False

    @property
    def needs_color(self) -> bool:
        """Whether it looks at an image's red, green and blue."""
        return False

    @property
    def is_histogram(self) -> bool:
        """Whether its features are shares that sum to 1. A classifier scales any others by its references."""
        return True

    @property
    def grey_units(self) -> set[str]:
        """Its kinds of threshold: "absolute" ones are in grey levels, and "relative" ones follow the references."""
        return set()

    def fit(self, references: Iterable[ImageLike]) -> Self:
        """Learn whatever the extractor takes from reference images.

        Parameters
        ----------
        references : iterable of array, path or Sample
            The images to learn from.

        Returns
        -------
        Extractor
            A fitted copy, or the extractor itself if it has nothing to learn.
        """
        return self

    def transform(self, images: Iterable[ImageLike]) -> Array:
        """Compute the features of many images, on all threads.

        Parameters
        ----------
        images : iterable of array, path or Sample
            The images, which may differ in size.

        Returns
        -------
        ndarray
            One row for each image.
        """
        rows = parallel_map(lambda sample: cached_features(self, sample), as_samples(images))
        return np.array(rows or np.empty((0, self.length)))

    @abstractmethod
    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        channels : sequence, optional
            The channels that the images were read with.

        Returns
        -------
        list of str
            One name for each column.
        """

    @abstractmethod
    def describe(self, pixels: Pixels) -> Array:
        """Compute the features of one image that is already loaded.

        Parameters
        ----------
        pixels : Pixels
            What `Sample.load` returns.

        Returns
        -------
        ndarray
            The features, as a 1-D array.
        """

    def _describe_several(self, images: Sequence[Pixels]) -> Iterable[Array]:
        """For an extractor that is quicker on several small images at once."""
        return map(self.describe, images)

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        """Compute the features of many objects in one loaded image, as `describe` does with each one's mask.

        Parameters
        ----------
        pixels : Pixels
            What `Sample.load` returns. Its mask is not used.
        objects : Objects
            The objects of a label image.

        Returns
        -------
        Rows
            `values` has a row for each object. Those that cannot be measured have NaN there, and one of `reasons`.
        """
        reasons = {}
        values = np.full((len(objects), len(self.feature_names(range(len(pixels.planes))))), np.nan)

        def describe(position: int) -> None:
            box, mask = objects.piece(position, self.margin, self._sampling_step(objects.areas[position]))
            try:
                values[position] = self.describe(pixels.cut(box)._replace(mask=mask))
            except ValueError as error:
                reasons[position] = str(error)

        parallel_map(describe, range(len(objects)))
        return Rows(values, reasons)

    def _sampling_step(self, area: int) -> int:
        """For an extractor that looks only at every nth row and column of a mask with this many pixels."""
        return 1

    @abstractmethod
    def check(self, pixels: Pixels) -> None:
        """Raise the error that `describe` would raise for this image, without the work and before any fit.

        Parameters
        ----------
        pixels : Pixels
            What `Sample.load` returns.
        """

    def __add__(self, other: "Extractor") -> "Sum":
        return Sum(self, other) if isinstance(other, Extractor) else NotImplemented


@dataclass(frozen=True, repr=False)
class Sum(Extractor):
    """`left + right`: the features of both side by side.

    Parameters
    ----------
    left, right : Extractor
        The two sides.
    share : float, default 0.5
        The weight of the left side's features. The right side has the rest. If a side is no histogram, the weights
        apply only inside a classifier.

    Examples
    --------
    >>> Sum(Descriptor(), ColorHistogram(), share=0.9).transform(["tissue/tumor/tumor-1.png"]).shape
    (1, 255)
    """

    left: Extractor
    right: Extractor
    share: float = 0.5

    @property
    def margin(self) -> int:
        return max(self.left.margin, self.right.margin)

    @property
    def length(self) -> int:
        return self.left.length + self.right.length

    @property
    def needs_fit(self) -> bool:
        return self.left.needs_fit or self.right.needs_fit

    @property
    def needs_color(self) -> bool:
        return self.left.needs_color or self.right.needs_color

    @property
    def is_histogram(self) -> bool:
        return self.left.is_histogram and self.right.is_histogram

    @property
    def _weights(self) -> list[float]:
        return [self.share, 1 - self.share] if self.is_histogram else [1, 1]

    @property
    def grey_units(self) -> set[str]:
        return self.left.grey_units | self.right.grey_units

    def fit(self, references: Iterable[ImageLike]) -> Self:
        samples = as_samples(references)
        return replace(self, left=self.left.fit(samples), right=self.right.fit(samples))

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        names = self.left.feature_names(channels) + self.right.feature_names(channels)
        return names if self.is_histogram else told_apart(names)

    def describe(self, pixels: Pixels) -> Array:
        left, right = self._weights
        return np.concatenate([self.left.describe(pixels) * left, self.right.describe(pixels) * right])

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        sides = [side.describe_objects(pixels, objects) for side in (self.left, self.right)]
        return Rows.side_by_side(sides, self._weights)

    def check(self, pixels: Pixels) -> None:
        self.left.check(pixels)
        self.right.check(pixels)

    def __repr__(self) -> str:
        if self.share != 0.5:
            return f"Sum({self.left!r}, {self.right!r}, share={self.share!r})"
        return f"{self.left!r} + " + (f"({self.right!r})" if isinstance(self.right, Sum) else repr(self.right))


def terms_of(extractor: Extractor) -> list[Extractor]:
    """What is added up in it, in order; or itself, if it is no sum."""
    return terms_of(extractor.left) + terms_of(extractor.right) if isinstance(extractor, Sum) else [extractor]


def with_each_term(extractor: Extractor, change: Callable[[Extractor], Extractor]) -> Extractor:
    if not isinstance(extractor, Sum):
        return change(extractor)
    return replace(
        extractor, left=with_each_term(extractor.left, change), right=with_each_term(extractor.right, change)
    )


def told_apart(names: Iterable[str]) -> list[str]:
    """A name that is taken gets a number: "mean", "mean (2)"."""
    taken: dict[str, None] = {}
    for name in names:
        choices = (name if number == 1 else f"{name} ({number})" for number in count(1))
        taken[next(choice for choice in choices if choice not in taken)] = None
    return list(taken)


def loadable(extractor: Extractor, sample: Sample) -> Sample:
    """The sample with its color, if the extractor looks at that."""
    return replace(sample, color=True) if extractor.needs_color and not sample.color else sample


def cached_features(extractor: Extractor, sample: Sample) -> Array:
    return loadable(extractor, sample).compute(extractor, extractor.describe, extractor.margin)


def describe_in_batches(
    extractor: Extractor,
    items: Sequence[Item],
    load: Callable[[Item], Pixels | None],
    alone: Callable[[Item], Alone],
) -> list[Array | Alone]:
    """Each item's features, on all threads, with small images described together.

    An item goes to `alone` if `load` gives None, or if an error arises that should be told of that item only.
    """

    def describe(batch: Sequence[Item]) -> list[Array | Alone]:
        rows: dict[int, Array] = {}
        loaded, size = {}, 0
        for position, item in enumerate(batch):
            try:
                pixels = load(item)
            except (ValueError, OSError):
                pixels = None
            if pixels is not None:
                loaded[position], size = pixels, size + pixels.grey.size
            if loaded and (size >= _PIXELS_AT_ONCE or position == len(batch) - 1):
                with suppress(ValueError):
                    rows.update(zip(loaded, extractor._describe_several(list(loaded.values())), strict=True))
                loaded, size = {}, 0
        return [rows[position] if position in rows else alone(item) for position, item in enumerate(batch)]

    length = min(math.ceil(len(items) / (_BATCHES_A_THREAD * thread_count())), _LONGEST_BATCH) or 1
    batches = parallel_map(describe, [items[first : first + length] for first in range(0, len(items), length)])
    return [row for batch in batches for row in batch]


def check_table_size(extractor: Extractor, rows: int) -> None:
    if rows * extractor.length > MAX_VALUES:
        raise ValueError(
            f"{rows:,} histograms of {extractor.length:,} bins are past the limit of {MAX_VALUES:,} values. "
            "Use a descriptor with fewer bins, or fewer images at a time."
        )
