"""What can be mapped of a descriptor: the share of each label of its label maps, and their entropy."""

from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.bins import bin_name
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.plan import MAX_BINS
from lbpstudio.runtime.arrays import Array

MAX_LISTED = 4096  # of a part with more bins, only the entropy is offered


class PatternFeature(NamedTuple):
    title: str
    part: str
    label: int | None  # None for the entropy


def pattern_features(descriptor: PatternExtractor) -> dict[str, PatternFeature]:
    """By name. A share is named as the histogram's column is, such as "sign@2=3"."""
    parts, features = descriptor.plan.parts, {}
    for name, (stage, part) in parts.items():
        where = f" ({stage.variant.upper()} {part.name}, R = {stage.radius:g})" if len(parts) > 1 else ""
        if part.bins <= MAX_BINS:
            features[f"{name} entropy" if where else "entropy"] = PatternFeature(f"Pattern entropy{where}", name, None)
        for label in range(part.bins if part.bins <= MAX_LISTED else 0):
            words = ", ".join(filter(None, (f"Share of pattern {label}", bin_name(stage, part, label))))
            features[f"{name}={label}"] = PatternFeature(words + where, name, label)
    return features


def map_patterns(descriptor: PatternExtractor, pixels: Pixels, feature: str, window: int, step: int) -> Array:
    """The labels are those of the whole image's label map, and a window counts the pixels that a histogram does."""
    from lbpstudio.patterns.engine.label_windows import sliding_labels

    _, name, label = pattern_features(descriptor)[feature]
    (stage, part), run = descriptor.find_part(name), descriptor.run(pixels)
    if stage.learns_labels_of(part):
        descriptor.check_fitted()
    run.check_countable()
    inside = np.isfinite(pixels.grey) if pixels.mask is None else np.isfinite(pixels.grey) & pixels.mask
    return sliding_labels(run.labels(stage, part), run.valid(), inside, label, window, step)
