"""Finding the images that an extractor cannot use, so that one bad file does not stop a job."""

from collections.abc import Sequence

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.runtime.arrays import Array


def screen(samples: Sequence[Sample], extractor: Extractor) -> tuple[Array, list[str]]:
    """The positions of the usable samples, and what is wrong with the others."""
    spec = InputSpec.of(samples, extractor)
    results = attempt_each(
        lambda sample: spec.convert(sample).compute(("check", extractor), extractor.check, extractor.margin), samples
    )
    return np.flatnonzero([not isinstance(result, Exception) for result in results]), problems_in(results)
