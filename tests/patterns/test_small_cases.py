"""Small inputs on which LBP tools are known to go wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lbpstudio import Descriptor, Sample
from lbpstudio.patterns.bins import bin_name, transitions
from lbpstudio.patterns.engine import counting, kernels


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (16, 2), (24, 3), (32, 2.7), (5, 0.5)])
def test_a_flat_image_sets_every_bit(points, radius):
    plain, riu2 = Descriptor("lbp", points, radius, "none"), Descriptor("lbp", points, radius, contrast="var")
    for level in range(256):
        for image in (
            np.full((7, 7), level, np.uint8),
            np.full((7, 7), level / 255),
            np.full((7, 7), level / 255, "f4"),
        ):
            assert (plain.labels(image) == 2**points - 1).all()
            assert (riu2.labels(image) == points).all()
            assert not riu2.contrast_map(image).any()


@pytest.mark.parametrize("variant", ["ni", "median", "clbp", "mrelbp"])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_flat_image_ties_with_every_mean(variant, smooth):
    descriptor = Descriptor(variant, mapping="none", smooth=smooth, normalize=True)
    for level in (0, 0.1, 1 / 3, 201, -7.3):
        for name, (_, part) in descriptor.plan.parts.items():
            assert (descriptor.labels(np.full((300, 40), level), name) == part.bins - 1).all()


def test_labels_take_the_smallest_unsigned_dtype():
    dtypes = [Descriptor(points=points, mapping="none").labels(np.ones((3, 3))).dtype for points in (8, 9, 16, 17, 32)]
    assert dtypes == [np.uint8, np.uint16, np.uint16, np.uint32, np.uint32]
    assert Descriptor(points=32).labels(np.ones((3, 3))).dtype == np.uint8


@pytest.mark.parametrize("shape", ["circle", "square"])
@pytest.mark.parametrize(("pixel", "code"), [((1, 2), 1), ((0, 1), 4), ((1, 0), 16), ((2, 1), 64)])
def test_bit_order(shape, pixel, code):
    image = np.zeros((3, 3), np.uint8)
    image[1, 1], image[pixel] = 100, 110
    assert Descriptor(mapping="none", neighborhood=shape).labels(image)[1, 1] == code


def test_variance_is_the_population_variance():
    assert Descriptor(points=4, contrast="var").contrast_map(np.array([[0, 2, 0], [3, 9, 1], [0, 4, 0]]))[1, 1] == 1.25


def test_uniformity_and_its_name():
    assert (transitions(1, 8), transitions(85, 8)) == (2, 8)
    names = [bin_name(*Descriptor().find_part(0), label) for label in (0, 1, 3, 4, 8, 9)]
    assert names == ["spot", "line end", "corner", "edge", "flat", "non-uniform"]


@pytest.mark.parametrize(("mapping", "bins"), [("none", 256), ("min", 36), ("u2", 59), ("riu2", 10), ("number", 9)])
def test_bin_counts_depend_on_the_descriptor_alone(texture, mapping, bins):
    descriptor = Descriptor(mapping=mapping)
    for image in (texture, np.zeros((5, 5))):
        valid = descriptor.valid(image)
        assert_allclose(
            descriptor.histogram(image) * valid.sum(), np.bincount(descriptor.labels(image)[valid], None, bins)
        )


@pytest.mark.parametrize("size", [3, 4, 49])
def test_blocks_of_a_large_flat_image(size):
    assert (
        Descriptor(neighborhood="blocks", radius=size, mapping="none").labels(np.full((1000, 1000), 201, "u1")) == 255
    ).all()


def test_awkward_arrays_give_the_clean_result_without_compiling(texture):
    descriptor, frozen = Descriptor("clbp", smooth=True), texture.copy()
    frozen.flags.writeable = False
    awkward = [
        texture[::2, ::-1],
        texture.T,
        frozen,
        texture.astype(">u2"),
        texture > 99,
        texture.view("i1"),
        texture.astype("f2"),
    ]
    expected = [descriptor.histogram(np.array(image, np.float64, order="C"), image != 0) for image in awkward]

    def compiled():
        return sum(
            len(getattr(item, "signatures", ())) for module in (kernels, counting) for item in vars(module).values()
        )

    before = compiled()
    for image, histogram in zip(awkward, expected, strict=True):
        assert_array_equal(descriptor.histogram(image, image != 0), histogram)
    assert compiled() == before > 0


def test_masks_of_any_type_and_at_the_edge(texture):
    mask = np.zeros(texture.shape, bool)
    mask[:20, :30] = True
    expected = Descriptor().histogram(texture[:21, :31])
    for form in (mask, mask.astype(int), mask * np.uint8(255), mask / 1):
        assert_allclose(Descriptor().histogram(texture, form), expected)
        assert_allclose(Descriptor().histogram(Sample(texture, form)), expected)
    assert_allclose(Descriptor().histogram(np.ma.masked_array(texture, ~mask)), expected)
    assert_allclose(Descriptor(strict_mask=True).histogram(texture, mask), Descriptor().histogram(texture[:20, :30]))


@pytest.mark.parametrize("variant", ["lbp", "clbp", "fuzzy"])
def test_masks_that_cannot_work(texture, variant):
    edge = np.zeros(texture.shape, bool)
    for mask, message in ((edge.copy(), "mask is empty"), (edge.T, r"shape is \(61, 47\)")):
        with pytest.raises(ValueError, match=message):
            Descriptor(variant).histogram(texture, mask)
    edge[0] = True
    for image, mask in ((texture, edge), (np.full((9, 9), np.nan), None)):
        with pytest.raises(ValueError, match="Nothing is left to count"):
            Descriptor(variant).histogram(image, mask)


def test_two_regions_of_one_image(rng):
    image, left = np.hstack([np.zeros((20, 20)), rng.random((20, 20))]), np.tile(np.arange(40) < 19, (20, 1))
    assert Descriptor().histogram(image, left)[8] == 1
    assert Descriptor().histogram(image, ~left)[8] < 0.4


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    ("settings", "spoiled"),
    [({}, 9), ({"points": 4}, 5), ({"points": 4, "radius": 3}, 5), ({"denoise": "median"}, 25), ({"smooth": True}, 25)],
)
def test_a_bad_pixel_leaves_out_exactly_those_that_sample_it(texture, bad, settings, spoiled):
    descriptor, image = Descriptor("clbp", **settings), texture / 1
    image[20, 30] = bad
    valid = descriptor.valid(image)
    assert descriptor.valid(texture).sum() - valid.sum() == spoiled
    assert_array_equal(descriptor.histogram(image), descriptor.histogram(texture, valid))


def test_too_small_an_image():
    with pytest.raises(ValueError, match="at least 7×7"):
        Descriptor(radius=2.5).histogram(np.zeros((6, 50)))
    assert Descriptor(radius=2.5).valid(np.zeros((7, 7))).sum() == 1
    assert not Descriptor(radius=2.5).valid(np.zeros((6, 50))).any()


@pytest.mark.parametrize("settings", [{"threshold": -2}, {}, {"threshold": 1}, {"variant": "fuzzy"}])
def test_bin_names_follow_the_threshold(settings):
    descriptor, flat = Descriptor(**settings), np.full((9, 9), 100, np.uint8)
    spot = flat.copy()
    spot[4, 4] = 50 if settings.get("threshold") == 1 else 150
    names = [bin_name(*descriptor.find_part(0), int(descriptor.labels(image)[4, 4])) for image in (flat, spot)]
    assert names == ["flat", "spot"]
