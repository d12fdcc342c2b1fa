"""Stain vectors, given and estimated, on mixtures whose vectors are known."""

import pickle

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2hed

from lbpstudio import Descriptor, Sample, TextureClassifier
from lbpstudio.images.regions import Rectangle
from lbpstudio.images.stain_estimate import estimate_stains
from lbpstudio.images.stains import Stains, as_stains

BLUE, PINK, BROWN = (0.56, 0.72, 0.41), (0.2, 0.82, 0.53), (0.32, 0.55, 0.77)


def mixture(first=BLUE, second=PINK, glass=0.3, white=(245, 240, 248), seed=0):
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(0.2, 0.8, (120, 120, 2)) * (rng.random((120, 120, 2)) < 0.7)
    amounts[: int(120 * glass)] = 0
    light = np.multiply(white, 10 ** -(amounts @ [first, second])) + rng.normal(0, 0.7, (120, 120, 3))
    return light.round().clip(0, 255).astype(np.uint8), amounts


def degrees(a, b):
    return np.degrees(np.arccos(min(1, np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))))


@pytest.mark.parametrize("glass", [0, 0.9])
@pytest.mark.parametrize(("name", "vector"), [("eosin", PINK), ("dab", BROWN)])
def test_known_vectors_are_found(name, vector, glass):
    image, _ = mixture(BLUE, vector, glass)
    image[-6:, :40], image[-6:, 40:80], image[-6:, 80:] = 0, 90, (30, 140, 110)  # black, dust and green ink
    stains = estimate_stains(image)
    assert list(stains.vectors) == ["hematoxylin", name]
    assert max(degrees(stains.hematoxylin, BLUE), degrees(stains.vectors[name], vector)) < 2


@pytest.mark.parametrize(("name", "vector"), [("hematoxylin", BLUE), ("eosin", PINK), ("dab", BROWN)])
def test_a_missing_stain_keeps_its_standard_vector(name, vector):
    vectors = estimate_stains(mixture(vector, vector)[0]).vectors
    assert degrees(vectors.pop(name), vector) < 1
    assert vectors.items() < as_stains("standard").vectors.items()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_image_has_the_standard_stains(level):
    image = np.full((40, 40, 3), level, np.uint8)
    assert estimate_stains(image) == as_stains("H&E")
    assert np.ptp(Sample(image, channel="dab", stains="estimate").load().grey) == 0


@pytest.mark.parametrize("stains", ["estimate", Stains(BLUE, PINK)])
def test_the_amounts_are_recovered(stains):
    image, amounts = mixture(white=(250, 250, 250))
    planes = Sample(image, channel=("hematoxylin", "eosin"), stains=stains).load().planes
    for n, plane in enumerate(planes):
        assert np.abs(6 * plane.grey - amounts[..., n]).mean() < 0.03


def test_the_default_is_scikit_images():
    image, _ = mixture(BLUE, BROWN, white=(300, 300, 300))
    for n, name in enumerate(("hematoxylin", "eosin", "dab")):
        plane = Sample(image, channel=name).load().grey
        assert np.allclose(plane.clip(0), rgb2hed(image)[..., n], atol=1e-6)
        assert np.array_equal(plane, Sample(image, channel=name, stains="standard").load().grey)


def test_a_region_takes_the_estimate_of_its_image():
    image, options = mixture()[0], {"channel": "eosin", "stains": "estimate"}
    part = Sample(image, Rectangle(50, 60, 8, 8), crop=(40, 0, 0, 0), **options).load(0)
    assert np.array_equal(part.grey, Sample(image, **options).load().grey[60:68, 50:58])


def test_stains_are_values_and_part_of_the_key():
    image, stains = mixture()[0], Stains(np.array(BLUE), dab=[1e-5, -0.01, 1])
    assert {stains, pickle.loads(pickle.dumps(stains)), as_stains(str(stains))} == {stains}
    assert len({Sample(image, channel="dab", stains=one).key for one in (None, stains, "estimate", "h-dab")}) == 4


@pytest.mark.parametrize(
    ("stains", "cause"),
    [
        ("pink", "must be estimate"),
        ("eosin=0,1,0", "two or three"),
        ("eosin=0,1,0 dab=0,2,0", "too alike"),
        ("eosin=0,0,0 dab=0,2,0", "optical density"),
        ("h-dab", "no 'eosin' channel"),
    ],
)
def test_bad_stains(stains, cause):
    with pytest.raises(ValueError, match=cause):
        Sample(mixture()[0], channel="eosin", stains=stains).load()


@pytest.mark.parametrize("stains", [Stains(estimate=True), Stains(BLUE, PINK)])
def test_a_model_treats_queries_as_its_references(stains, tmp_path):
    paths = [tmp_path / f"{seed}.png" for seed in range(4)]
    for seed, path in enumerate(paths):
        Image.fromarray(mixture(seed=seed)[0]).save(path)
    references = [Sample(path, channel="eosin", stains=stains) for path in paths]
    TextureClassifier(Descriptor()).fit(references, list("aabb")).save(tmp_path / "a.lbpmodel")
    query = TextureClassifier.load(tmp_path / "a.lbpmodel").model_.spec.convert(Sample(paths[0]))
    assert np.array_equal(query.load().grey, references[0].load().grey)
