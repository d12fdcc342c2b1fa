"""Loading the slow libraries and every kernel before they are asked for."""

import numpy as np

from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.variants import CONTRASTS, VARIANTS


def warm_up() -> None:
    """In the order that a first session needs them. On a first launch this compiles; later it reads the cache."""
    image = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
    large = np.tile(image, (4, 4))  # enough for a float32 draft
    Descriptor().labels(image)
    Descriptor().labels(large)
    Descriptor().histogram(image)

    from lbpstudio.scale.estimate import estimate_scale

    estimate_scale(image)

    from lbpstudio.models.classifier import TextureClassifier
    from lbpstudio.patterns.inspection import inspect_patch

    TextureClassifier().fit([image], [0]).predict([image])
    for descriptor in (
        *(Descriptor(variant) for variant in VARIANTS),
        *(Descriptor(mapping=mapping) for mapping in MAPPINGS),
        *(Descriptor(contrast=contrast) for contrast in CONTRASTS),
        Descriptor(contrast="var", contrast_bins=64),
        Descriptor("fuzzy", mapping="u2"),
    ):
        fitted = descriptor.fit([image])
        fitted.histogram(image, mask=image > 0)
        fitted.histogram(large)
    TextureClassifier().fit([image], [0]).segment(image)
    stage, part = Descriptor().find_part(0)
    inspect_patch(image[:3, :3] / 1, stage, part, None, None)
    for dtype in (np.float32, np.float64):
        Descriptor(denoise="median").histogram(image.astype(dtype), mask=image > 99)
