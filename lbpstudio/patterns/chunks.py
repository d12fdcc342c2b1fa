"""An image that is too large for one machine, in chunks that overlap by the descriptor's margin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lbpstudio.images.sample import ImageLike, load
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.patterns.engine.run import Means, Measured, pool
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.engine.tiles import normalization
from lbpstudio.patterns.errors import NothingToCount
from lbpstudio.runtime.arrays import Array


def measure(descriptor: PatternExtractor, chunk: ImageLike) -> Measured:
    """One chunk's share of the whole-image means. Overlap it with its neighbors, but not past the image's edge."""
    try:
        return descriptor.run(load(chunk), (1, 0)).first_pass(descriptor.plan)
    except NothingToCount:
        return 0, []


@dataclass(frozen=True)
class WholeImage:
    """A descriptor with all that it takes from the whole image, so that any chunk gets the whole's labels."""

    descriptor: PatternExtractor
    means: Sequence[Means]
    normalization: tuple[float, float]

    @classmethod
    def of(
        cls, descriptor: PatternExtractor, measured: Sequence[Measured], grey: tuple[float, float] | None = None
    ) -> "WholeImage":
        """`grey` is the image's mean and standard deviation, which only `normalize` needs."""
        descriptor.check_fitted()
        if any(term.grid != (1, 1) for term in descriptor.terms):
            raise ValueError("A grid divides the whole image, so it cannot be counted in chunks.")
        if grey is None and any(term.normalize for term in descriptor.terms):
            raise ValueError("normalize needs the whole image's mean and deviation. Pass grey=(mean, deviation).")
        return cls(descriptor, pool(measured, descriptor.margin)[1], normalization(*grey) if grey else (1, 0))

    def labels(self, chunk: ImageLike, part: str | int | None = None) -> Array:
        stage, chosen = self.descriptor.find_part(part)
        means = self.means[self.descriptor.plan.stages.index(stage)]
        return self.descriptor.run(load(chunk), self.normalization).labels(stage, chosen, means)

    def counts(self, chunk: ImageLike) -> Array:
        """Of a chunk overlapped as for `measure`."""
        self.descriptor.plan.check_size()
        try:
            return self.descriptor.run(load(chunk), self.normalization).counts(self.means)
        except NothingToCount:
            return np.zeros(self.descriptor.plan.layout.edges[-1], np.int64)

    def histogram(self, counts: Sequence[Array]) -> Array:
        if not np.any(total := np.sum(counts, axis=0)):
            raise NothingToCount.within(self.descriptor.margin)
        return histogram(self.descriptor.plan, total)
