"""What a feature stands for: the pattern to draw, and the pixels that have it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.statistics.effects import Estimate
from lbpstudio.models.statistics.groups import GroupTest
from lbpstudio.patterns.bins import bin_name, example_code
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.mappings import OF_HISTOGRAMS
from lbpstudio.patterns.opponent import OpponentPatterns
from lbpstudio.patterns.plan import Section
from lbpstudio.runtime.arrays import Array


class Bin(NamedTuple):
    """A bin of a histogram of patterns."""

    extractor: PatternExtractor | OpponentPatterns
    plane: int  # among the channels
    section: Section
    cell: int  # of the grid
    labels: tuple[int, ...]  # one for each of the section's parts

    @property
    def code(self) -> int | None:
        """The first part's pattern, on the neighbors of `section.stage`. None if it has no single one."""
        return example_code(self.section.parts[0], self.labels[0])

    @property
    def kind(self) -> str:
        """Such as "edge", or ""."""
        return bin_name(self.section.stage, self.section.parts[0], self.labels[0])

    def locate(self, sample: Sample) -> Array:
        """True where the pixels of `sample.load()` are counted in this bin."""
        pixels = sample.load()
        if isinstance(self.extractor, OpponentPatterns):
            planes = [Pixels(grey, pixels.mask) for grey in self.extractor.channels(sample).values()]
            run = self.extractor.descriptor.run(planes[self.plane])
        else:
            run = self.extractor.run(pixels.planes[self.plane])
        stage, area = self.section.stage, run.scene.interior
        inside = run.valid()
        for part, label in zip(self.section.parts, self.labels, strict=True):
            inside &= run.labels(stage, part) == label
        rows, columns = (np.arange(n) * cells // n for n, cells in zip(area.shape, stage.grid, strict=True))
        inside[area.slices] &= rows[:, None] * stage.grid[1] + columns == self.cell
        return inside


class Pattern(NamedTuple):
    """A feature that differs. For a bin, `means` and `change` are shares of the pixels, else feature values."""

    feature: int  # its column
    name: str
    p_value: float  # corrected for the number of features
    means: tuple[float, ...]  # under each condition
    first: str
    second: str
    change: Estimate  # from the first condition to the second
    bin: Bin | None  # None if the feature is not counted at pixels

    @property
    def title(self) -> str:
        if self.bin is None or not self.bin.kind:
            return self.name
        return f"{self.bin.kind} at radius {self.bin.section.stage.radius:g} ({self.name})"


def differing_patterns(
    test: GroupTest, names: Sequence[str], extractor: Extractor | None = None, channels: Sequence[object] = (None,)
) -> list[Pattern]:
    """Without the extractor that made the features, they are only named."""
    means, patterns = test.condition_means, []
    for feature, p_value, first, second, change in test.differences:
        source, weight = bin_of(extractor, feature, channels) if extractor else None, 1.0
        if source:  # a histogram is scaled by its weight among the radii, channels and terms
            shape = source.section.shape[1:]
            start = feature - int(np.ravel_multi_index(source.labels, shape))
            weight = float(test.means.values[:, start : start + math.prod(shape)].sum(axis=1).mean())
        levels, size = tuple((means[:, feature] / weight).tolist()), Estimate(*(value / weight for value in change))
        patterns.append(Pattern(feature, names[feature], p_value, levels, first, second, size, source))
    return patterns


def bin_of(extractor: Extractor, feature: int, channels: Sequence[object]) -> Bin | None:
    if isinstance(extractor, PatternExtractor | OpponentPatterns):
        plan = (extractor.descriptor if isinstance(extractor, OpponentPatterns) else extractor).plan
        plane, position = divmod(feature, plan.bins)
        section = next(section for section in plan.sections if position < section.bins.stop)
        cell, *labels = map(int, np.unravel_index(position - section.start, section.shape))
        is_counted = section.parts[0].mapping not in OF_HISTOGRAMS
        return Bin(extractor, plane, section, cell, tuple(labels)) if is_counted else None
    if not isinstance(extractor, Sum):
        return None
    split = len(extractor.left.feature_names(channels))
    side, position = (extractor.left, feature) if feature < split else (extractor.right, feature - split)
    return bin_of(side, position, channels)
