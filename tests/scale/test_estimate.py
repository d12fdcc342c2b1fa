import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lbpstudio import Sample, estimate_scale
from lbpstudio.images.reading import Pixels
from lbpstudio.scale.space import strongest_levels
from tests import plain


def grating(period, degrees=0, size=192):
    rows, columns = np.indices((size, size))
    return np.cos(2 * np.pi / period * (columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees))))


@pytest.mark.parametrize("shape", [(200, 200), (101, 67), (293, 601)])
def test_the_response_is_that_of_the_exact_scale_space(photographs, shape):
    image = np.tile(photographs["gravel"], 2)[: shape[0], : shape[1]]
    estimate, expected = estimate_scale(image), plain.scale_response(image)
    assert_allclose(estimate.sigmas, plain.SIGMAS)
    assert abs(estimate.response - expected).sum() < 0.01 * expected.sum()
    assert (strongest_levels(Pixels(image)) == plain.scale_space(image).argmax(axis=0)).mean() > 0.97


@pytest.mark.parametrize("method", ["peak", "centroid"])
@pytest.mark.parametrize("period", [6, 9, 14, 23, 40])
def test_a_grating_has_its_known_scale(method, period):
    estimate = estimate_scale(grating(period, size=320), method)
    assert estimate.reliable
    assert estimate.scale == pytest.approx(period / (np.pi * np.sqrt(2)), rel=0.05)
    assert 0 < estimate.uncertainty < 1


def test_peak_takes_the_first_of_two_scales_and_a_mask_picks_either():
    image, left = np.hstack([grating(8, 20), 2 * grating(32, 20)]), np.tile(np.arange(384) < 192, (192, 1))
    assert estimate_scale(image).scale == pytest.approx(1.8, rel=0.05)
    assert estimate_scale(Sample(image, ~left)).scale == pytest.approx(7.2, rel=0.05)
    assert_allclose(estimate_scale(image, mask=left).response.sum(), plain.scale_response(image, left).sum(), rtol=0.01)


def test_grey_units_turns_and_bad_pixels_hardly_matter(photographs):
    image = photographs["gravel"][:200, :200]
    spoiled = image / 1
    spoiled[50, 50], spoiled[90, 20] = np.nan, np.inf
    for other in (image * np.uint16(257), image / 255, image + 1e9, 255 - image, np.rot90(image), spoiled):
        assert estimate_scale(other).scale == pytest.approx(estimate_scale(image).scale, rel=0.01)


@pytest.mark.parametrize("method", ["peak", "centroid"])
@pytest.mark.parametrize("level", [0, 0.1, 200])
def test_a_flat_image_has_no_scale(method, level):
    estimate = estimate_scale(np.full((40, 50), level), method)
    assert math.isnan(estimate.scale)
    assert not estimate.reliable
    assert "flat" in estimate.reason


def test_a_scale_out_of_range_is_unreliable():
    estimate = estimate_scale(np.cos(np.pi * (np.indices((200, 200))[0] + 0.5) / 100))
    assert not estimate.reliable
    assert estimate.scale > 25


def test_levels_near_the_estimate_get_its_weight(photographs):
    estimate = estimate_scale(photographs["gravel"])
    for level, weight in estimate.weighted_levels.items():
        octaves = np.log2(estimate.sigmas[level] / estimate.scale)
        assert 0.9 <= weight == pytest.approx(np.exp(-0.5 * (octaves / estimate.uncertainty) ** 2))
    assert len(estimate.weighted_levels) > 1
