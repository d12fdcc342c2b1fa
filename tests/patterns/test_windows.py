import numpy as np
import pytest
from numpy.testing import assert_allclose

from lbpstudio import Descriptor, Sample
from lbpstudio.images.sample import load
from lbpstudio.patterns.engine.windows import Windows
from lbpstudio.runtime.arrays import Box


@pytest.mark.parametrize(
    "descriptor",
    [
        Descriptor(),
        Descriptor("ltp", radius=(1, 2.5), smooth=True) + Descriptor("rank"),
        Descriptor("fuzzy", contrast="var", contrast_bins=4),
    ],
    ids=repr,
)
def test_a_window_is_the_histogram_under_a_square_mask(descriptor, photographs, rng):
    image = photographs["gravel"][:300, :700]
    mask, descriptor = rng.random(image.shape) > 0.1, descriptor.fit([image])
    windows = Windows(descriptor, load(Sample(image, mask)), 5)
    shares, filled = windows.histograms(Box(4, 57, 5, 99))
    for row, column in ((4, 5), (30, 51), (56, 98)):
        square = np.zeros_like(mask)
        square[5 * row - 15 : 5 * row + 15, 5 * column - 15 : 5 * column + 15] = True
        assert_allclose(shares[row - 4, column - 5], descriptor.histogram(image, square & mask), atol=1e-6)
        assert filled[row - 4, column - 5] == pytest.approx(mask[square].mean())


@pytest.mark.parametrize(
    "descriptor", [Descriptor("clbp"), Descriptor("mrelbp"), Descriptor("ltp", normalize=True)], ids=repr
)
def test_means_are_local_and_blocks_agree(descriptor, photographs):
    image = photographs["grass"][:200] / 1
    changed = image.copy()
    changed[:, 300:] = 3 * changed[:, 300:] + 500
    nodes = Box(0, 26, 0, 25)
    plain, beside = (Windows(descriptor, load(grey), 8).histograms(nodes)[0] for grey in (image, changed))
    assert_allclose(plain, beside, atol=1e-3)
    assert_allclose(
        Windows(descriptor, load(image), 8).histograms(Box(9, 14, 11, 20))[0], plain[9:14, 11:20], atol=1e-3
    )
    assert_allclose(plain.sum(axis=2), 1, atol=1e-5)
