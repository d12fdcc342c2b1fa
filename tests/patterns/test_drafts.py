"""The float32 draft and the stacking of small images change no label and no count."""

import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lbpstudio import Descriptor
from lbpstudio.patterns.engine import tiles
from lbpstudio.patterns.engine.rounding import certain_neighbors
from lbpstudio.patterns.neighborhoods import bilinear_taps, circle


def awkward_images():
    random, (rows, columns) = np.random.default_rng(0), np.indices((41, 50))
    noise, coin = random.integers(0, 256, rows.shape, np.uint8), random.integers(0, 2, rows.shape, np.uint8)
    sparse = random.random(rows.shape) < 0.02
    return [
        noise,
        np.full_like(noise, 255),
        np.where(columns < 25, noise, 255),
        coin * 255,
        coin + 254,
        noise // 32 + 248,
        (rows + 2 * columns).astype(np.uint8),
        ((rows + columns) % 2 * 255).astype(np.uint8),
        noise.view(np.int8),
        coin * np.uint16(65535),
        np.where(sparse, 0, np.uint16(65535) - noise // 8),
        random.integers(-(2**15), 2**15, rows.shape, np.int16),
        noise + np.int64(2**40),
        noise / 255,
        noise / np.float32(255) - np.float32(0.5),
        np.where(sparse, np.nan, noise * 1e-9 + 1),
        np.where(sparse, -3.4e38, noise),
        np.where(coin, -0.0, noise * 1e-50),
    ]


@pytest.fixture
def assert_draft_is_exact(monkeypatch):
    monkeypatch.setattr(tiles, "_PAUSE", 0)

    def check(descriptor, image):
        maps = []
        for least in (0, math.inf):
            monkeypatch.setattr(tiles, "DRAFT_SAMPLES", least)
            maps.append([descriptor.labels(image, part) for part in descriptor.parts])
        assert_array_equal(*maps, err_msg=repr(descriptor))

    return check


@pytest.mark.parametrize("points", range(1, 33))
def test_drafts_of_plain_codes(assert_draft_is_exact, points):
    for radius in (0.5, 1, 2, 3, 1 + 1e-7, 1 + points / 7):
        descriptor = Descriptor(points=points, radius=radius, mapping="none")
        for image in awkward_images():
            assert_draft_is_exact(descriptor, image)


@pytest.mark.parametrize(
    "settings",
    [
        *({"threshold": threshold} for threshold in (-3, 1e-5, 0.5, 1 - 1e-7, 255)),
        *({"variant": "ltp", "threshold": threshold} for threshold in (None, 0, 2.5)),
        *({"variant": variant, "smooth": True} for variant in ("lbp", "ltp", "clbp", "ni")),
        *({"variant": variant} for variant in ("clbp", "ni", "mrelbp")),
        {"neighborhood": "ellipse", "angle": 10},
        {"denoise": "median"},
        {"normalize": True, "threshold": 2},
    ],
    ids=str,
)
def test_drafts_of_variants(assert_draft_is_exact, settings):
    for points, radius in ((8, 1), (8, 2), (24, 3)):
        descriptor = Descriptor(points=points, radius=radius, mapping="none", **settings)
        for image in awkward_images():
            assert_draft_is_exact(descriptor, image)


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (8, 2), (8, 3), (16, 2), (24, 3)])
def test_drafts_where_samples_barely_miss_the_center(assert_draft_is_exact, points, radius):
    """Each patch has one of the nearest misses that a million random corners give, on either side."""
    side, random = 2 * radius + 1, np.random.default_rng(0)
    corners, weights = bilinear_taps(circle(points, radius), side)
    pixels = random.integers(0, 256, (10**6, 4))
    pixels[:, 0] = 128 if radius == 1 else pixels[:, 0]  # the nearest corner is then the center
    samples = pixels @ weights[1]
    centers = np.full(len(pixels), 128) if radius == 1 else samples.round()
    nearest = np.argsort(np.where(abs(samples - centers) < 1e-11, 1, abs(samples - centers)))[:300]
    patches = random.integers(0, 256, (len(nearest), side * side), np.uint8)
    patches[:, side * side // 2] = centers[nearest]
    patches[:, side * side // 2 + corners[1]] = pixels[nearest]
    image = random.integers(0, 256, (len(nearest), side, 200), np.uint8)  # far apart, or the draft would give up
    image[..., :side] = patches.reshape(-1, side, side)
    assert_draft_is_exact(Descriptor(points=points, radius=radius, mapping="none"), image.reshape(-1, 200))


@pytest.mark.parametrize(("points", "radius"), list(product((8, 12), (1, 1.5, 3))))
def test_a_neighbor_is_certain_only_beyond_its_nearest_miss(points, radius):
    offsets, differences = circle(points, radius), np.array(list(product(range(-7, 8), repeat=3)))
    for p, weights in enumerate(bilinear_taps(offsets, 0)[1]):
        misses = abs((samples := differences @ weights[1:]) - samples.round())
        assert not certain_neighbors(offsets, 7, 0.501 * misses.min(where=misses > 1e-11, initial=1)) >> p & 1
    assert certain_neighbors(circle(8, 1), 255, 2e-4) == 255


@pytest.mark.parametrize(
    "descriptor",
    [
        Descriptor(),
        Descriptor("ltp", radius=(1, 2), mapping="hf"),
        Descriptor("clbp", radius=(1, 4), smooth=True),
        Descriptor("mrelbp", radius=(2, 4)),
        Descriptor(contrast="ci") + Descriptor("median", mapping="dominant"),
        Descriptor("fuzzy"),
        Descriptor(grid=(2, 2)),
        Descriptor("ltp", normalize=True),
    ],
    ids=repr,
)
def test_an_image_has_the_same_histogram_alone_and_among_others(descriptor):
    images = [turned for image in awkward_images() for turned in (image, image[::-1], image[:, ::-1], image.T)]
    images += [np.ma.masked_less(images[0], 99), images[0] / 1, images[0] / 7] * 2
    descriptor = descriptor.fit(images[:1])
    assert_array_equal(descriptor.histograms(images * 3), [descriptor.histogram(image) for image in images] * 3)


def test_a_bad_image_among_stacked_ones_is_named(tmp_path):
    images = [awkward_images()[0]] * 99
    np.save(file := tmp_path / "tiny.npy", np.zeros((2, 2)))
    with pytest.raises(ValueError, match=r"tiny\.npy: The image is 2×2"):
        Descriptor().histograms([*images, file, *images])
    with pytest.raises(ValueError, match="not one image"):
        Descriptor().histograms(np.zeros((9, 9, 3)))
