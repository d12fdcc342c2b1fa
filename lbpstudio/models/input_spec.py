"""`InputSpec`: the kind of image that a model was fitted on. Every image is converted to it, or refused, here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.attempts import attempt_each
from lbpstudio.images.channels import Channel
from lbpstudio.images.sample import SAME_SIZE, Sample
from lbpstudio.images.units import GreyUnits
from lbpstudio.runtime.arrays import Array, evenly_spaced

_SAMPLED = 15  # references that are read to learn the grey units


@dataclass(frozen=True)
class InputSpec:
    channels: tuple[Channel, ...] = (None,)
    pixel_size: float | None = None
    units: GreyUnits | None = None  # None if the features do not depend on them

    @classmethod
    def of(
        cls, references: Sequence[Sample], extractor: Extractor, labels: Sequence[object] | Array = ()
    ) -> "InputSpec":
        """What most references are like. Those that cannot be read have no say."""
        if not references:
            return cls()
        channels = Counter(sample.channels for sample in references).most_common(1)[0][0]
        return cls(channels, common_pixel_size(references), _grey_units(references, extractor.grey_units))

    def convert(self, sample: Sample) -> Sample:
        """A sample that already fits is returned itself."""
        changes: dict[str, Any] = {} if sample.units == self.units else {"units": self.units}
        has_channels = sample.path is not None or np.asarray(sample.source).ndim == 3
        if sample.channel is None and self.channels != (None,) and has_channels:
            changes["channel"] = self.channels
        elif len(sample.channels) != len(self.channels):
            raise ValueError(
                f"{sample.path or 'An image'} has {len(sample.channels)} channels chosen, but the references have "
                f"{len(self.channels)}. Choose the same for all."
            )
        return self.resampled(replace(sample, **changes) if changes else sample)

    def resampled(self, sample: Sample) -> Sample:
        size = self.pixel_size and not sample.resample_to and sample.known_pixel_size
        differs = size and self.pixel_size and abs(size / self.pixel_size - 1) > SAME_SIZE
        return replace(sample, resample_to=self.pixel_size) if differs else sample


def common_pixel_size(samples: Iterable[Sample]) -> float | None:
    """The coarsest known size, so that no image is given detail that it lacks; but a few odd images have no say."""
    sizes = sorted(filter(None, (sample.known_pixel_size for sample in samples)), reverse=True)
    return sizes[max(1, len(sizes) // 4) if len(sizes) > 2 else 0] if sizes else None


def _grey_units(references: Sequence[Sample], thresholds: set[str]) -> GreyUnits | None:
    if not thresholds:
        return None
    sampled = [references[n] for n in evenly_spaced(len(references), _SAMPLED)]
    results = attempt_each(lambda sample: sample.compute(GreyUnits, GreyUnits.of, 0), sampled)
    if not (readable := [units for units in results if isinstance(units, GreyUnits)]):
        return None
    typical = GreyUnits.typical(readable)
    return GreyUnits(typical.depth) if "absolute" in thresholds else typical
