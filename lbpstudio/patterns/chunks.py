"""An image that is too large for one machine, in chunks that overlap by the descriptor's margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lbpstudio.images.sample import ImageLike, load
from lbpstudio.patterns.engine.run import Means, Measured, Run, pool
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.engine.tiles import normalization
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.runtime.arrays import Array

__all__ = ["WholeImage", "measure"]


class Measurement(NamedTuple):
    means: Measured
    levels_per_unit: float


def measure(descriptor: PatternExtractor, chunk: ImageLike) -> Measurement:
    """Measure one chunk's share of what a descriptor takes from the whole image.

    Parameters
    ----------
    descriptor : Descriptor or sum of descriptors
        The descriptor.
    chunk : array, path or Sample
        The chunk, with `descriptor.margin` pixels of its neighbors but nothing past the image's edge.

    Returns
    -------
    tuple
        The measurements, to be passed to `WholeImage.of`.

    Examples
    --------
    >>> from lbpstudio.patterns.chunks import WholeImage, measure
    >>> descriptor, image = Descriptor("clbp"), read_image("photographs/brick.png")
    >>> chunks = [image[: 256 + descriptor.margin], image[256 - descriptor.margin :]]
    >>> whole = WholeImage.of(descriptor, [measure(descriptor, chunk) for chunk in chunks])
    >>> sorted(whole.means[0])
    ['center', 'magnitude']
    """
    run = descriptor.run(load(chunk), (1, 0))
    try:
        means = run.first_pass(descriptor.plan)
    except (NothingToCount, TooSmall):  # a thin chunk at the edge lies wholly in the margin
        means = 0, []
    return Measurement(means, run.scene.levels_per_unit)


@dataclass(frozen=True)
class WholeImage:
    """A descriptor with all that it takes from the whole image, so that chunks get the whole image's labels.

    Make one with `WholeImage.of`.

    Parameters
    ----------
    descriptor : Descriptor or sum of descriptors
        The descriptor.
    means : sequence of dict
        At each radius, the whole-image means that clbp and mrelbp compare with.
    normalization : (float, float)
        The gain and offset of `normalize`.
    levels_per_unit : float
        What a default threshold is divided by, such as 255 for floats from 0 to 1.

    Examples
    --------
    >>> from lbpstudio.patterns.chunks import WholeImage, measure
    >>> descriptor, image = Descriptor("clbp"), read_image("photographs/brick.png")
    >>> chunks = [image[: 256 + descriptor.margin], image[256 - descriptor.margin :]]
    >>> whole = WholeImage.of(descriptor, [measure(descriptor, chunk) for chunk in chunks])
    >>> np.array_equal(whole.histogram([whole.counts(chunk) for chunk in chunks]), descriptor.histogram(image))
    True
    """

    descriptor: PatternExtractor
    means: Sequence[Means]
    normalization: tuple[float, float]
    levels_per_unit: float

    @classmethod
    def of(
        cls, descriptor: PatternExtractor, measured: Sequence[Measurement], grey: tuple[float, float] | None = None
    ) -> "WholeImage":
        """Pool the measurements of all chunks.

        Parameters
        ----------
        descriptor : Descriptor or sum of descriptors
            The descriptor, with no grid, and fitted if it needs that.
        measured : sequence
            What `measure` returned for each chunk.
        grey : (float, float), optional
            The image's mean and standard deviation, which only `normalize` needs.

        Returns
        -------
        WholeImage
            What labels and counts the chunks. It can be pickled.
        """
        descriptor.check_fitted()
        if any(term.grid != (1, 1) for term in descriptor.terms):
            raise ValueError("A grid divides the whole image, so it cannot be counted in chunks.")
        if grey is None and any(term.normalize for term in descriptor.terms):
            raise ValueError("normalize needs the whole image's mean and deviation. Pass grey=(mean, deviation).")
        _, means = pool([chunk.means for chunk in measured], descriptor.margin)
        levels_per_unit = min(chunk.levels_per_unit for chunk in measured)  # a black chunk looks like fractions
        return cls(descriptor, means, normalization(*grey) if grey else (1, 0), levels_per_unit)

    def _run(self, chunk: ImageLike) -> Run:
        run = self.descriptor.run(load(chunk), self.normalization)
        run.scene.levels_per_unit = self.levels_per_unit
        return run

    def labels(self, chunk: ImageLike, part: str | int | None = None) -> Array:
        """Compute the label map of one chunk.

        Parameters
        ----------
        chunk : array, path or Sample
            The chunk, with `descriptor.margin` pixels of its neighbors but nothing past the image's edge.
        part : str or int, optional
            A name or position in the descriptor's `parts`. The default is the first.

        Returns
        -------
        ndarray
            The labels in the chunk's shape. Those in the overlap are to be trimmed off.
        """
        stage, chosen = self.descriptor.find_part(part)
        means = self.means[self.descriptor.plan.stages.index(stage)]
        return self._run(chunk).labels(stage, chosen, means)

    def counts(self, chunk: ImageLike) -> Array:
        """Count one chunk's pixels in each bin.

        Parameters
        ----------
        chunk : array, path or Sample
            The chunk, with `descriptor.margin` pixels of its neighbors but nothing past the image's edge.

        Returns
        -------
        ndarray
            The counts, to be passed to `histogram`.
        """
        self.descriptor.plan.check_size()
        try:
            return self._run(chunk).counts(self.means)
        except (NothingToCount, TooSmall):
            return np.zeros(self.descriptor.plan.layout.edges[-1], np.int64)

    def histogram(self, counts: Sequence[Array]) -> Array:
        """Combine the counts of all chunks.

        Parameters
        ----------
        counts : sequence of ndarray
            What `counts` returned for each chunk.

        Returns
        -------
        ndarray
            The histogram of the whole image.
        """
        if not np.any(total := np.sum(counts, axis=0)):
            raise NothingToCount.within(self.descriptor.margin)
        return histogram(self.descriptor.plan, total)
