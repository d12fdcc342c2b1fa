"""How a classifier sees features that are no histogram: as one, on a scale that is learned from its references."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lbpstudio.features.extractor import Extractor, with_each_term
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike
from lbpstudio.runtime.arrays import Array

# In deviations. Usual values then lie on the straight part of the curve, and differ about as much as the bins of a
# histogram of patterns do, so that neither side of a sum drowns the other.
_WIDTH = 4
_NEGLIGIBLE = 1e-9  # of a feature's size; a smaller deviation is rounding


@dataclass(frozen=True)
class Scaled(Extractor):
    """Each feature as two bins that share a vote: ½ ± ½ tanh of how far it lies from the references' mean.

    So every distance and rule for histograms applies, and no outlier counts for more than one feature's share.
    """

    extractor: Extractor
    means: tuple[float, ...] = field(default=(), repr=False)
    deviations: tuple[float, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        is_sound = np.isfinite([*self.means, *self.deviations]).all() and all(value > 0 for value in self.deviations)
        if not is_sound or {len(self.means), len(self.deviations)} not in ({0}, {self.extractor.length}):
            raise ValueError(f"What was learned does not fit {self.extractor!r}.")

    @property
    def margin(self) -> int:
        return self.extractor.margin

    @property
    def length(self) -> int:
        return 2 * self.extractor.length

    @property
    def needs_fit(self) -> bool:
        return not self.means

    @property
    def needs_color(self) -> bool:
        return self.extractor.needs_color

    @property
    def grey_units(self) -> set[str]:
        return self.extractor.grey_units

    def fit(self, references: Iterable[ImageLike]) -> Self:
        """All channels share one scale, since a reference's copies are described a channel at a time."""
        rows = self.extractor.transform(references).reshape(-1, self.extractor.length)
        sizes, deviations = np.abs(rows).max(axis=0), rows.std(axis=0)
        sizes[sizes < _NEGLIGIBLE] = 1
        deviations = np.where(deviations > _NEGLIGIBLE * sizes, deviations, sizes)
        return replace(self, means=tuple(rows.mean(axis=0).tolist()), deviations=tuple(deviations.tolist()))

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        return [f"{name} {side}" for name in self.extractor.feature_names(channels) for side in ("low", "high")]

    def check(self, pixels: Pixels) -> None:
        self.extractor.check(pixels)

    def describe(self, pixels: Pixels) -> Array:
        values = self.extractor.describe(pixels).reshape(-1, len(self.means))
        leanings = np.tanh((values - self.means) / self.deviations / _WIDTH).ravel()
        return np.asarray(np.column_stack([1 - leanings, 1 + leanings]).ravel() / (2 * len(leanings)))


def as_histogram(extractor: Extractor) -> Extractor:
    """The extractor with each term that is no histogram scaled. It then needs a fit."""
    if extractor.is_histogram:
        return extractor
    return with_each_term(extractor, lambda term: term if term.is_histogram else Scaled(term))


def unscaled(extractor: Extractor) -> Extractor:
    """A classifier's extractor as it was given, for a table of true values."""
    return with_each_term(extractor, lambda term: term.extractor if isinstance(term, Scaled) else term)
