"""Every operator against its plain statement."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from lbpstudio import Descriptor, Sample
from lbpstudio.patterns.bins import example_code
from lbpstudio.patterns.engine.mapping_kernels import apply_mapping, smallest_rotation_of_rank
from lbpstudio.patterns.mappings import MAPPINGS
from tests import plain

FIXED_MAPPINGS = ["none", "min", "u2", "riu2", "number", "nearest"]


def inner(values, margin):
    return values[..., margin:-margin, margin:-margin]


def assert_codes(descriptor, image, center, where):
    counted = np.pad(np.ones_like(inner(image, descriptor.margin), bool), descriptor.margin)
    t = {"ltp": 5, "centralized": 1}.get(descriptor.variant) if descriptor.threshold is None else descriptor.threshold
    expected = plain.codes(descriptor.variant, center, plain.sample(center, where), t, counted)
    assert descriptor.parts == tuple(expected)
    for part, codes in expected.items():
        assert_array_equal(descriptor.labels(image, part), codes)


@pytest.mark.parametrize("variant", ["lbp", "ltp", "ni", "median", "centralized", "clbp", "fuzzy"])
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (4, 0.5), (12, 2.5), (7, 1.7), (1, 1), (24, 3), (32, 9)])
def test_variants_on_circles(texture, variant, points, radius):
    points = {"fuzzy": min(points, 12), "centralized": points + points % 2}.get(variant, points)
    assert_codes(Descriptor(variant, points, radius, "none"), texture, texture / 1, plain.offsets(points, radius))


@pytest.mark.parametrize(("variant", "t"), [("lbp", 32), ("lbp", -16), ("ltp", 0), ("ltp", 32), ("centralized", 32)])
def test_thresholds_that_samples_hit_exactly(texture, variant, t):
    assert_codes(Descriptor(variant, mapping="none", threshold=t), texture, texture / 1, plain.offsets(8, 1))


@pytest.mark.parametrize("variant", ["lbp", "ltp", "ni", "median", "centralized", "clbp"])
@pytest.mark.parametrize(
    ("settings", "prepare", "where"),
    [
        ({"neighborhood": "square", "radius": 2}, lambda image: image, plain.offsets(8, 2, "square")),
        (
            {"neighborhood": "blocks", "radius": 3},
            lambda i: ndimage.uniform_filter(i, 3),
            plain.offsets(8, 3, "blocks"),
        ),
        (
            {"neighborhood": "ellipse", "radius": 3, "cross_radius": 1.5, "angle": 30},
            lambda image: image,
            plain.offsets(8, 3, "ellipse", 1.5, 30),
        ),
        ({"radius": 4, "smooth": True}, lambda image: plain.support(image, 4, 8), plain.offsets(8, 4)),
        ({"denoise": "median", "denoise_size": 5}, lambda image: ndimage.median_filter(image, 5), plain.offsets(8, 1)),
        ({"denoise": "gaussian"}, lambda image: ndimage.gaussian_filter(image, 1), plain.offsets(8, 1)),
        (
            {"denoise": "median", "radius": 3, "smooth": True},
            lambda image: plain.support(ndimage.median_filter(image, 3), 3, 8),
            plain.offsets(8, 3),
        ),
        ({"normalize": True}, lambda image: 128 + 20 * (image - image.mean()) / image.std(), plain.offsets(8, 1)),
    ],
)
def test_neighborhoods_and_filters(texture, variant, settings, prepare, where):
    assert_codes(Descriptor(variant, mapping="none", **settings), texture, prepare(texture / 1), where)


def test_even_blocks_have_their_extra_row_and_column_first(texture):
    descriptor, means = (
        Descriptor(neighborhood="blocks", radius=4, mapping="none"),
        ndimage.uniform_filter(texture / 1, 4),
    )
    expected = plain.codes("lbp", means, plain.sample(means, plain.offsets(8, 4, "blocks")))["pattern"]
    assert_array_equal(inner(descriptor.labels(texture), 6), inner(expected, 6))


def test_census_and_rank(texture):
    ring = plain.offsets(8, 1, "square")
    outer = [(0, 2), (-1, 2), (-2, 2), (-2, 1), (-2, 0), (-2, -1), (-2, -2), (-1, -2)]
    for variant in ("census", "rank"):
        assert_codes(Descriptor(variant), texture, texture / 1, ring)
        assert_codes(Descriptor(variant, radius=2), texture, texture / 1, ring + outer + [(-y, -x) for y, x in outer])
    assert len(Descriptor("rank", radius=2).histogram(texture)) == 25


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_mrelbp(texture, dtype):
    descriptor = Descriptor("mrelbp", mapping="none")
    for part, codes in zip(descriptor.parts, itertools.chain(*plain.mrelbp(texture)), strict=True):
        assert_array_equal(descriptor.labels(texture.astype(dtype), part), codes)
    assert_allclose(Descriptor("mrelbp").histogram(texture.astype(dtype)), plain.mrelbp_histogram(texture))


@pytest.mark.parametrize("mapping", FIXED_MAPPINGS)
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7, 8, 10])
def test_mappings_of_every_code(mapping, bits):
    codes = np.arange(2**bits, dtype=np.uint32)
    apply_mapping(mapping, codes, bits)
    assert_array_equal(codes, plain.table(mapping, bits))
    assert codes.max() < MAPPINGS[mapping].bins(bits)


@pytest.mark.parametrize("mapping", ["u2", "riu2", "number", "nearest"])
@pytest.mark.parametrize("bits", [17, 24, 32])
def test_mappings_of_wide_codes(rng, mapping, bits):
    uniform = [code for ones in (0, 1, bits // 2, bits - 1, bits) for code in plain.rotations(2**ones - 1, bits)]
    codes = np.array([*uniform, *rng.integers(0, 2**bits, 150)], np.uint32)
    expected = [plain.label(mapping, code, bits) for code in codes.tolist()]
    apply_mapping(mapping, codes, bits)
    assert codes.tolist() == expected


@pytest.mark.parametrize("bits", [17, 24, 32])
def test_min_ranks_wide_codes_in_order(rng, bits):
    codes = np.array([0, 1, 2, 3, 2**bits - 2, 2**bits - 1, *rng.integers(0, 2**bits, 200)], np.uint32)
    smallest = [min(plain.rotations(code, bits)) for code in codes.tolist()]
    apply_mapping("min", codes, bits)
    last = MAPPINGS["min"].bins(bits) - 1
    assert codes[:6].tolist() == [0, 1, 1, 2, last - 1, last]
    assert_array_equal(np.argsort(codes, kind="stable"), np.argsort(smallest, kind="stable"))
    assert [smallest_rotation_of_rank(rank, bits) for rank in codes.tolist()] == smallest


@pytest.mark.parametrize("mapping", FIXED_MAPPINGS)
def test_a_bin_is_drawn_as_one_of_its_own_codes(mapping):
    _, part = Descriptor(mapping=mapping).find_part(0)
    examples = {label: example_code(part, label) for label in range(part.bins)}
    catch_all = [part.bins - 1] if mapping in ("u2", "riu2") else []
    assert [label for label, code in examples.items() if code is None] == catch_all
    assert all(plain.label(mapping, code, 8) == label for label, code in examples.items() if code is not None)


@pytest.mark.parametrize(
    ("points", "mapping", "t"),
    [(8, "none", 5), (8, "riu2", 300), (5, "min", 9), (1, "none", 2), *((p, "riu2", 40) for p in (1, 2, 3, 4, 9))],
)
def test_fuzzy_histogram(texture, points, mapping, t):
    weights = inner(plain.fuzzy_counts(texture / 1, plain.sample(texture / 1, plain.offsets(points, 2)), t), 2)
    expected = np.bincount(plain.table(mapping, points), weights.mean(axis=(1, 2)), MAPPINGS[mapping].bins(points))
    assert_allclose(Descriptor("fuzzy", points, 2, mapping, threshold=t).histogram(texture), expected, atol=1e-12)


def test_fuzzy_with_a_mask_a_grid_and_a_contrast(texture, rng):
    mask = rng.random(texture.shape) < 0.5
    descriptor = Descriptor("fuzzy", 4, mapping="none", contrast="var", contrast_bins=3, grid=(3, 1)).fit([texture])
    weights = inner(plain.fuzzy_counts(texture / 1, plain.sample(texture / 1, plain.offsets(4, 1)), 5) * mask, 1)
    bins = inner(descriptor.labels(texture, "contrast"), 1)
    cells = np.array(
        [[(weights * (bins == b))[:, row : row + 15].sum((1, 2)) for b in range(3)] for row in (0, 15, 30)]
    )
    expected = cells.swapaxes(1, 2) / cells.sum(axis=(1, 2), keepdims=True) / 3
    assert_allclose(descriptor.histogram(texture, mask), expected.ravel(), atol=1e-12)


@pytest.mark.parametrize("measure", ["var", "ci", "mean-ci"])
@pytest.mark.parametrize("normalize", [False, True])
def test_contrast_measures(texture, measure, normalize):
    image = 128 + 20 * (texture - texture.mean()) / texture.std() if normalize else texture / 1
    expected = plain.contrast(measure, image, plain.sample(image, plain.offsets(8, 1.5)))
    actual = Descriptor(radius=1.5, contrast=measure, normalize=normalize).contrast_map(texture)
    assert_allclose(actual, expected, atol=1e-8)


@pytest.mark.parametrize("bins", [2, 5, 16])
def test_contrast_bins_are_of_equal_frequency_in_the_references_alone(photographs, bins):
    references, query = (
        [photographs["grass"][:90, :70], photographs["gravel"][:50, :50]],
        photographs["brick"][:60, :60],
    )
    descriptor = Descriptor(contrast="var", contrast_bins=bins).fit(references)
    pooled = np.concatenate([inner(descriptor.labels(image, "contrast"), 1).ravel() for image in references])
    assert_allclose(plain.shares(pooled, bins), 1 / bins, atol=1e-3)
    pattern, contrast = (inner(descriptor.labels(query, part), 1).astype(int) for part in descriptor.parts)
    assert_array_equal(contrast, np.digitize(inner(descriptor.contrast_map(query), 1), descriptor.learned[0][0]))
    assert_allclose(descriptor.histogram(query), plain.shares(pattern * bins + contrast, 10 * bins))
    apart = descriptor.replace(contrast_join="concatenated").fit(references).histogram(query)
    assert_allclose(apart, np.r_[plain.shares(pattern, 10), plain.shares(contrast, bins)] / 2)


def test_dominant_patterns(photographs):
    images = [photograph[:80, :80] for photograph in photographs.values()]
    ranked = [np.sort(Descriptor(mapping="min").histogram(image))[::-1] for image in images]
    count = int(np.ceil(np.mean([np.argmax(shares.cumsum() >= 0.8) + 1 for shares in ranked[:2]])))
    actual = Descriptor(mapping="dominant").fit(images[:2]).histogram(images[2])
    assert_allclose(actual, ranked[2][:count] / ranked[2][:count].sum())


def test_clbp_joins_any_subset(texture):
    sign, magnitude, center = (inner(Descriptor("clbp").labels(texture, part), 1).astype(int) for part in range(3))
    assert_allclose(Descriptor("clbp").histogram(texture), plain.shares(20 * sign + 2 * magnitude + center, 200))
    pair = Descriptor("clbp", components=("center", "magnitude"))
    assert_allclose(pair.histogram(texture), plain.shares(2 * magnitude + center, 20))
    expected = np.r_[plain.shares(magnitude, 10), plain.shares(center, 2)] / 2
    assert_allclose(pair.replace(join="concatenated").histogram(texture), expected)


def test_radii_parts_and_terms_share_the_weight_and_the_margin(texture):
    descriptor = Descriptor("ltp", radius=(1, 3)) + Descriptor(radius=4, smooth=True, mapping="u2")
    assert descriptor.margin == 6
    assert descriptor.parts == ("upper@1", "lower@1", "upper@3", "lower@3", "pattern@4")
    pieces = [
        plain.shares(inner(descriptor.labels(texture, part), 6), bins) for part, bins in enumerate([10] * 4 + [59])
    ]
    assert_allclose(
        descriptor.histogram(texture), np.concatenate([piece / 8 for piece in pieces[:4]] + [pieces[4] / 2])
    )


def test_grid_cells_run_row_by_row(photographs):
    image = np.tile(photographs["grass"], (2, 2))[:602, :902]
    labels = inner(Descriptor().labels(image), 1)
    cells = [plain.shares(cell, 10) / 6 for band in np.vsplit(labels, 2) for cell in np.hsplit(band, 3)]
    assert_allclose(Descriptor(grid=(2, 3)).histogram(image), np.concatenate(cells))


def test_a_masked_image_uses_its_own_means(texture):
    mask = np.zeros(texture.shape, bool)
    mask[5:30, 30:55] = True
    expected = plain.codes("clbp", texture / 1, plain.sample(texture / 1, plain.offsets(8, 1)), counted=mask)
    for part, codes in expected.items():
        assert_array_equal(Descriptor("clbp", mapping="none").labels(Sample(texture, mask), part), codes)
    scaled = 128 + 20 * (texture - texture[mask].mean()) / texture[mask].std()
    assert_allclose(
        Descriptor("ltp", normalize=True).histogram(texture, mask), Descriptor("ltp").histogram(scaled, mask)
    )


def test_tiles_agree_with_the_whole(photographs):
    image = np.tile(photographs["gravel"], (2, 2))[:530, :700] // np.linspace(1, 4, 700).astype(np.uint8)
    descriptor = Descriptor("clbp", radius=2, mapping="none", smooth=True, join="concatenated")
    assert_codes(descriptor, image, plain.support(image / 1, 2, 8), plain.offsets(8, 2))
    pieces = [plain.shares(inner(descriptor.labels(image, part), 3), bins) for part, bins in enumerate((256, 256, 2))]
    assert_allclose(descriptor.histogram(image), np.concatenate(pieces) / 3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 2)])
def test_labels_of_an_image_smaller_than_the_radius(rng, shape):
    image = rng.integers(0, 9, shape)
    expected = plain.codes("lbp", image, plain.sample(image / 1, plain.offsets(8, 5.5)))["pattern"]
    assert_array_equal(Descriptor(radius=5.5, mapping="none").labels(image), expected)
