from itertools import compress

import numpy as np
import pytest

from lbpstudio import Descriptor, TextureClassifier, read_image
from tests import data_sets, recognition

SQUARE = {"neighborhood": "square"}


@pytest.fixture(scope="module")
def right_on_sipi():
    files, classes, unturned = data_sets.sipi()
    images = [read_image(file) for file in files]

    def count(model):
        model.fit(list(compress(images, unturned)), list(compress(classes, unturned)))
        return int((model.predict(images) == classes).sum())

    return count


@pytest.fixture(scope="module")
def outex():
    return [
        ([read_image(file) for file in files], classes) for files, classes in map(data_sets.outex, ("train", "test"))
    ]


@pytest.mark.parametrize(
    ("descriptor", "expected"),
    [
        (Descriptor(mapping="none", **SQUARE), (31, 41)),
        (Descriptor(mapping="min", **SQUARE), (84, 84)),
        (Descriptor(mapping="min"), (74, 75)),
        (Descriptor(mapping="riu2"), (80, 82)),
        (Descriptor(mapping="number"), (83, 80)),
        (Descriptor("ni", mapping="min"), (76, 74)),
        (Descriptor("median", mapping="min"), (69, 68)),
        (
            Descriptor(mapping="none", contrast="ci", contrast_bins=256, contrast_join="concatenated", **SQUARE),
            (72, 73),
        ),
        (Descriptor("centralized"), (75, 74)),
    ],
    ids=repr,
)
def test_rotation_table_against_an_independent_implementation(right_on_sipi, descriptor, expected):
    found = [right_on_sipi(TextureClassifier(descriptor, distance)) for distance in ("ordinal", "kl")]
    assert np.abs(np.subtract(found, expected)).max() <= 1


def test_fast_preset_on_turned_images(right_on_sipi):
    assert (right_on_sipi(TextureClassifier.preset("fast")) - 13) / 78 >= 0.97


@pytest.mark.slow
@pytest.mark.parametrize(
    ("descriptor", "published"),
    [
        (Descriptor(points=points, radius=radius, **settings), figure)
        for settings, figures in (
            ({}, (84.8, 89.4, 95.1)),
            ({"variant": "clbp"}, (96.6, 98.7, 98.9)),
            ({"contrast": "var", "normalize": True}, (96.6, 97.8, 98.2)),
        )
        for (points, radius), figure in zip(((8, 1), (16, 2), (24, 3)), figures, strict=True)
    ]
    + [(Descriptor("mrelbp"), 99.8)],
    ids=repr,
)
def test_outex_table(outex, descriptor, published):
    percent = 100 * TextureClassifier(descriptor).fit(*outex[0]).score(*outex[1])
    print(f"Outex TC10, {descriptor!r}: {percent:.1f}")
    assert percent == pytest.approx(published, abs=1)


@pytest.mark.slow
def test_fast_preset_on_outex(outex):
    assert TextureClassifier.preset("fast").fit(*outex[0]).score(*outex[1]) >= 0.995


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target"), list(zip(recognition.PROTOCOLS, (96, 95, 97, 99.3, 98.5, 98.7, 99.7), strict=True))
)
def test_default_preset_on_real_sets(name, target):
    assert recognition.percent_right("default", *recognition.PROTOCOLS[name]()) >= target
