import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from lbpstudio import Descriptor, Sample, TextureClassifier
from lbpstudio.models.neighbors.distances import distances
from lbpstudio.models.neighbors.voting import nearest, vote
from lbpstudio.models.settings import PRESETS


@pytest.fixture
def patches(photographs):
    """Four of each photograph, all of different sizes."""
    found = [(image[100 * n : 100 * n + 90 + n, 50:150], name) for name, image in photographs.items() for n in range(4)]
    return [image for image, _ in found], np.array([name for _, name in found])


def test_predictions_distances_and_neighbors_agree(patches):
    images, classes = patches
    descriptor = Descriptor(radius=(1, 2))
    model = TextureClassifier(descriptor, "kl").fit(images[::2], classes[::2])
    expected = distances(descriptor.histograms(images[1::2]), descriptor.histograms(images[::2]), "kl")
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(images[1::2]), classes[1::2])
    assert_allclose(model.class_distances(images[1::2]), expected.reshape(6, 3, 2).min(axis=2))
    nearest, positions = model.kneighbors(images[1::2], 4)
    assert_array_equal(positions, expected.argsort(axis=1)[:, :4])
    assert_allclose(nearest, np.sort(expected)[:, :4])
    assert model.predict([]).shape == (0,)
    assert cross_val_score(model, images, classes, cv=2).min() == 1


@pytest.mark.parametrize(("k", "winner"), [(1, 2), (2, 2), (3, 2), (4, 0), (5, 1)])
def test_the_majority_wins_and_a_tie_goes_to_the_nearest_member(k, winner):
    assert vote(np.array([1, 0, 0, 1, 2])[None, nearest(np.array([5, 4, 3, 2, 1.0]), k)]) == [winner]


def test_a_mask_reaches_the_classifier(photographs):
    brick, grass = photographs["brick"][:100], photographs["grass"][:100]
    model = TextureClassifier().fit([brick[:, :200], grass[:, :200]], ["brick", "grass"])
    both, top = np.vstack([brick[:, 200:], grass[:, 200:]]), np.tile(np.arange(200)[:, None] < 100, 312)
    assert model.predict([Sample(both, top), Sample(both, ~top)]).tolist() == ["brick", "grass"]


@pytest.mark.parametrize("settings", [{"variant": "ltp"}, {"contrast": "var"}, {"threshold": 2}])
def test_mixed_bit_depths_are_never_classified_silently(patches, settings):
    images, classes = patches
    deep = [image * np.uint16(257) for image in images]
    with pytest.raises(ValueError, match=r"16-bit.*8-bit.*normalize"):
        TextureClassifier(Descriptor(**settings)).fit(images, classes).predict(deep)
    model = TextureClassifier(Descriptor(**settings, normalize=True)).fit(images, classes)
    assert_allclose(model.class_distances(deep), model.class_distances(images), atol=1e-9)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_do_not_depend_on_grey_units(patches, preset):
    images, classes = patches
    expected = TextureClassifier.preset(preset).fit(images[::2], classes[::2]).class_distances(images[1::2])
    # Single precision breaks some exact ties in flat areas, which the default's whitening magnifies.
    slack = 0.02 if preset == "default" else 0
    for factor in (np.uint16(16), np.uint16(257), 1 / 255, np.float32(1 / 255)):
        scaled = [image * factor for image in images]
        model = TextureClassifier.preset(preset).fit(scaled[::2], classes[::2])
        assert_allclose(model.class_distances(scaled[1::2]), expected, rtol=0.02, atol=slack)
        assert_allclose(model.class_distances(images[1::2]), expected, rtol=0.02, atol=slack)


def test_misuse_is_named(patches):
    images, classes = patches
    with pytest.raises(NotFittedError):
        TextureClassifier().predict(images)
    for model, arguments, message in (
        (TextureClassifier(k=13), (images, classes), "only 12 references"),
        (TextureClassifier(distance="chi"), (images, classes), "Unknown distance"),
        (TextureClassifier("lbp"), (images, classes), "must be a Descriptor"),
        (TextureClassifier(), (images, classes[:3]), "one class for each"),
        (TextureClassifier(), ([], []), "no references"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments)
    model = TextureClassifier().fit(images, classes)
    for bare in (np.zeros((50, 50, 3)), images[0], "bark.png"):
        with pytest.raises(ValueError, match="list of images"):
            model.predict(bare)
    assert len(model.predict(np.stack([images[0], images[4]]))) == 2


def test_a_table_past_the_limit_is_refused_before_any_file_is_read():
    with pytest.raises(ValueError, match="300 histograms of 1,048,576 bins"):
        TextureClassifier(Descriptor(points=20, mapping="none")).fit(["gone.png"] * 300, range(300))
