import operator

import numpy as np
import pytest

from lbpstudio import Descriptor
from lbpstudio.images.sample import load
from lbpstudio.patterns.inspection import inspect, inspect_patch
from lbpstudio.patterns.variants import VARIANTS

RELATIONS = {"≥": operator.ge, ">": operator.gt, "<": operator.lt}
EVERY = [
    Descriptor(name, radius=2, neighborhood=shape)
    for name, variant in VARIANTS.items()
    for shape in variant.neighborhoods
] + [
    Descriptor("mrelbp"),
    Descriptor("ltp", 12, (1.5, 3), "min", smooth=True, normalize=True, denoise="median", contrast="ci"),
]


@pytest.mark.parametrize("descriptor", EVERY, ids=repr)
def test_the_inspector_gives_the_maps_label_and_its_numbers_explain_the_bits(descriptor, texture, rng):
    descriptor = descriptor.fit([texture])
    run = descriptor.run(load(texture))
    for name, (stage, part) in descriptor.plan.parts.items():
        labels, means = descriptor.labels(texture, name), run.means(stage)
        for row, column in [(0, 0), (46, 60), *rng.integers(0, 47, (8, 2)).tolist()]:
            inspection = inspect(run, stage, part, means, row, column)
            assert inspection.label == labels[row, column]
            assert inspect_patch(inspection.patch, stage, part, means, run.scene).label == inspection.label
            if inspection.test is not None:
                clear = np.abs(inspection.compared - inspection.level) > 1e-9
                assert np.array_equal(
                    RELATIONS[inspection.test.relation](inspection.compared, inspection.level)[clear],
                    np.array(inspection.bits)[clear],
                )
