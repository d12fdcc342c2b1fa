import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import feature

from lbpstudio import local_binary_pattern

SHAPES = [(8, 1), (16, 2), (24, 3), (12, 1.5), (5, 2.2)]


@pytest.mark.parametrize("method", ["default", "ror", "uniform", "nri_uniform"])
@pytest.mark.parametrize(("points", "radius"), SHAPES)
def test_it_differs_from_scikit_image_only_at_near_ties(photographs, rng, method, points, radius):
    image = photographs["brick"][:150, :170]
    ours = local_binary_pattern(image, points, radius, method)
    assert ours.dtype == np.float64
    assert (ours != feature.local_binary_pattern(image, points, radius, method)).mean() < 0.01
    without_ties = rng.integers(1, 2**30, (20, 25))
    expected = feature.local_binary_pattern(without_ties, points, radius, method)
    assert_array_equal(local_binary_pattern(without_ties, P=points, R=radius, method=method.upper()), expected)


@pytest.mark.parametrize(("points", "radius"), SHAPES)
def test_variance(texture, points, radius):
    texture[10:30, 10:30] = 0
    expected = feature.local_binary_pattern(texture, points, radius, "var")
    assert np.isnan(expected).any()
    assert_allclose(local_binary_pattern(texture, points, radius, "var"), np.nan_to_num(expected), 1e-3, 1e-3)


def test_bad_arguments(texture):
    with pytest.raises(ValueError, match="Unknown method 'riu2'"):
        local_binary_pattern(texture, 8, 1, "riu2")
    with pytest.raises(ValueError, match="2-D"):
        local_binary_pattern(np.zeros((4, 4, 3)), 8, 1)
