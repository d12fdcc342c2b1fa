"""A default threshold follows the range of the data, and one that is given does not."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from lbpstudio import Descriptor, Sample, TextureClassifier, TextureFeatures
from lbpstudio.images.regions import Rectangle
from lbpstudio.models.settings_json import extractor_from_json, extractor_to_json
from lbpstudio.patterns.chunks import WholeImage, measure
from lbpstudio.patterns.inspection import inspect_patch
from lbpstudio.project.bundled import bundled

DEFAULTS = {"ltp": 5, "centralized": 1, "fuzzy": 5}
each_variant = pytest.mark.parametrize("variant", DEFAULTS)


@pytest.fixture
def half_black(photographs, rng):
    """Floats from 0 to 255, whose left half alone could pass for fractions."""
    return np.hstack([rng.uniform(0, 1, (80, 80)), photographs["grass"][:80, :80]])


@each_variant
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fractions_get_the_result_of_the_8_bit_image(texture, variant, dtype):
    descriptor = Descriptor(variant, radius=(1, 2))
    for image in (texture, texture // 16, (texture > 128) * np.uint8(255)):
        fractions = (image / 255).astype(dtype)
        assert_array_equal(descriptor.labels(fractions), descriptor.labels(image))
        assert_allclose(descriptor.histogram(fractions), descriptor.histogram(image), atol=1e-6)


@each_variant
def test_integers_and_floats_in_grey_levels_keep_the_plain_default(texture, variant):
    given = Descriptor(variant, threshold=DEFAULTS[variant])
    for image in (texture, texture // 128, texture * np.uint16(257), texture * 0.9, texture / 32, -1.0 * texture):
        assert_array_equal(Descriptor(variant).histogram(image), given.histogram(image))


def test_a_given_threshold_is_in_grey_units(texture):
    descriptor = Descriptor("ltp", threshold=5)
    assert not descriptor.fit([texture / 255]).labels(texture / 255).any()


@pytest.mark.parametrize("odd", [np.nan, np.inf, np.finfo(np.float32).min, 1.3, -0.4])
def test_missing_pixels_and_overshoot_do_not_change_the_unit(texture, odd):
    image = (texture / 255).astype(np.float32)
    image[0, 0] = odd
    assert_array_equal(Descriptor("ltp").labels(image)[2:], Descriptor("ltp").labels(texture)[2:])


@pytest.mark.parametrize("settings", [{"normalize": True}, {"relative_threshold": True}, {"mapping": "dominant"}])
def test_other_scalings_are_not_applied_twice(texture, settings):
    first, second = (Descriptor("ltp", **settings).fit([image]).histogram(image) for image in (texture, texture / 255))
    assert_allclose(first, second)


@pytest.mark.parametrize("stain", ["hematoxylin", "eosin"])
def test_a_stain_is_not_taken_for_flat(stain):
    sample = Sample(min(bundled("samples", "tissue", "tumor").iterdir()), channel=stain)
    histogram = Descriptor("ltp").histogram(sample)
    assert 0.05 < histogram[0] + histogram[10] < 0.6
    assert_array_equal(Descriptor("ltp").fit([sample]).histogram(sample.load().grey), histogram)


@each_variant
def test_a_region_gets_the_threshold_of_its_image(half_black, variant):
    region, descriptor = Sample(half_black, Rectangle(10, 10, 30, 30)), Descriptor(variant)
    expected = Descriptor(variant, threshold=DEFAULTS[variant]).histogram(region)
    assert_array_equal(descriptor.histogram(region), expected)
    assert_array_equal(descriptor.histograms([region])[0], expected)
    assert_array_equal(TextureFeatures(descriptor).fit_transform([region])[0], expected)


@each_variant
def test_a_chunk_gets_the_threshold_of_its_image(half_black, variant):
    descriptor = Descriptor(variant)
    for image in (half_black, half_black / 255):
        chunks = [image[:, :41], image[:, 39:]]
        whole = WholeImage.of(descriptor, [measure(descriptor, chunk) for chunk in chunks])
        assert_allclose(whole.histogram([whole.counts(chunk) for chunk in chunks]), descriptor.histogram(image))
        assert_array_equal(whole.labels(chunks[0])[:, :40], descriptor.labels(image)[:, :40])


def test_an_inspected_patch_gets_the_threshold_of_its_image(half_black):
    descriptor, patch = Descriptor("ltp", mapping="none"), np.pad([[0.0]], 1, constant_values=1)
    for image, code in ((half_black, 0), (half_black / 255, 255)):
        scene = descriptor.run(Sample(image).load()).scene
        assert inspect_patch(patch, *descriptor.find_part(0), {}, scene).code == code


def test_a_fitted_set_has_one_unit(photographs, half_black):
    images = [photographs[name][:80, :80] / 1 for name in photographs] + [half_black[:, :80]]
    rows = TextureFeatures(Descriptor("ltp")).fit_transform(images)
    assert_array_equal(rows, Descriptor("ltp", threshold=5).histograms(images))
    fractions = [image / 255 for image in images]
    fractions[0][0, 0] = 40
    rows = TextureFeatures(Descriptor("ltp")).fit_transform(fractions)
    assert_array_equal(rows, Descriptor("ltp", threshold=5 / 255).histograms(fractions))


def test_a_classifier_gives_fractions_the_distances_of_8_bit_images(photographs):
    images = [image[top : top + 80, :80] for top in (0, 100) for image in photographs.values()]
    first, second = (
        TextureClassifier(Descriptor("ltp")).fit(scaled[:3], list(photographs)).class_distances(scaled[3:])
        for scaled in (images, [image / 255 for image in images])
    )
    assert_allclose(first, second)


@pytest.mark.parametrize("threshold", [None, 5])
def test_round_trips_keep_a_default_apart_from_a_given_threshold(texture, threshold):
    descriptor = Descriptor("ltp", threshold=threshold)
    model = clone(TextureClassifier(descriptor))
    model.set_params(**model.get_params()).set_params(descriptor__radius=2).set_params(descriptor__radius=1)
    copies = [
        model.descriptor,
        eval(repr(descriptor)),
        extractor_from_json(extractor_to_json(descriptor)),
        descriptor.fit([texture / 255]).replace(variant="fuzzy").replace(variant="ltp"),
        replace(descriptor),
    ]
    assert [copy.threshold for copy in copies] == [threshold] * len(copies)
