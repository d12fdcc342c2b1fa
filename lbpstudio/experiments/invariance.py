"""The invariance curve: how far a histogram moves as one perturbation grows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lbpstudio.images.perturbation import KINDS, Perturbation
from lbpstudio.images.sample import Sample
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.reports.charts import Lines
from lbpstudio.runtime.tasks import parallel_map

COMPARED = {
    "lbp, none": Descriptor(mapping="none"),
    "lbp, riu2": Descriptor(),
    "ltp, riu2": Descriptor("ltp"),
    "mrelbp": Descriptor("mrelbp"),
}
_STEPS = 17


def invariance_curve(sample: Sample, kind: str, descriptors: Mapping[str, PatternExtractor]) -> Lines:
    """The Hellinger distance is used for all, since it runs from 0 to 1 whatever the number of bins."""
    from lbpstudio.models.neighbors.distances import distances

    amounts = KINDS[kind].steps(25 if kind == "rotation" else _STEPS)
    originals = [descriptor.histogram(sample) for descriptor in descriptors.values()]
    context = max(descriptor.margin for descriptor in descriptors.values())

    def at(amount: float) -> list[float]:
        pixels, values = replace(sample, perturbation=Perturbation(**{kind: amount})).load(context), []  # type: ignore[arg-type]
        for descriptor, original in zip(descriptors.values(), originals, strict=True):
            try:
                values.append(distances(descriptor.describe(pixels), original, "hellinger").item())
            except (TooSmall, NothingToCount):
                values.append(np.nan)
        return values

    curves = dict(zip(descriptors, np.transpose(parallel_map(at, amounts)).tolist(), strict=True))
    return Lines("Invariance", KINDS[kind].label, "Hellinger distance", amounts, curves, KINDS[kind].geometric)
