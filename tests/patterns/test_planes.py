import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lbpstudio import Descriptor, Sample, Volume
from lbpstudio.images.regions import Rectangle
from tests import plain

AXES = ((0, 1, 2), (1, 0, 2), (2, 0, 1))
VARIANTS = ("lbp", "ltp", "clbp", "ni", "median", "centralized", "fuzzy", "mrelbp", "census", "rank")


def plain_histogram(values, mask, spacing, variant, radius, threshold=0, planes=3):
    """Each plane is sampled alone, on a circle in physical units, and the codes of all its parts are counted apart."""
    scales = min(spacing[1:]) / np.array(spacing)
    margins = [math.ceil(radius * scale) for scale in scales]
    margins[0] *= planes == 3
    counted = np.zeros(values.shape, bool)
    counted[tuple(slice(m, n - m) for m, n in zip(margins, values.shape, strict=True))] = True
    parts = []
    for axes in AXES[:planes]:
        turned, chosen = values.transpose(axes).astype(float), (counted & mask).transpose(axes)
        where = np.array(plain.offsets(8, radius)) * scales[list(axes[1:])]
        ring = np.stack([plain.sample(plane, where) for plane in turned], axis=1)
        for name, codes in plain.codes(variant, turned, ring, threshold, chosen).items():
            bits = 5 if variant == "centralized" else 9 if variant == "median" else 1 if name == "center" else 8
            parts.append(np.bincount(codes[chosen], minlength=1 << bits) / chosen.sum())
    return np.concatenate(parts) / len(parts)


@pytest.fixture
def values(rng):
    return rng.integers(-20, 20, (13, 17, 19), np.int16)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 1, 1), (0.5, 1, 1), (3, 1, 2)])
@pytest.mark.parametrize(("variant", "threshold"), [("lbp", 0), ("ltp", 5), ("clbp", 0), ("ni", 0), ("centralized", 1)])
def test_planes_and_slices_equal_the_plain_statement(values, rng, spacing, variant, threshold):
    descriptor = Descriptor(variant, radius=2, mapping="none", join="concatenated" if variant == "clbp" else None)
    mask = np.zeros(values.shape, bool)
    mask[3:9, :9, 6:15] = rng.random((6, 9, 9)) < 0.7
    for view, planes in (("planes", 3), ("slices", 1)):
        for given in (mask, None):
            expected = plain_histogram(values, True if given is None else mask, spacing, variant, 2, threshold, planes)
            assert_allclose(descriptor.histogram(Volume(values, given, spacing, view=view)), expected, atol=1e-12)


@pytest.mark.parametrize(
    "descriptor",
    [
        *(Descriptor(variant) for variant in VARIANTS),
        Descriptor(radius=(1, 3), smooth=True, mapping="hf") + Descriptor("ltp", normalize=True, grid=(2, 3)),
        Descriptor(neighborhood="blocks", radius=3, denoise="median"),
        Descriptor(neighborhood="ellipse", radius=3, angle=30, contrast="var"),
        Descriptor(mapping="dominant"),
        Descriptor("ltp", relative_threshold=True),
    ],
    ids=repr,
)
def test_a_volume_of_equal_planes_has_the_histogram_of_one(texture, descriptor):
    image = texture[:40, :44].astype(np.float32)
    image[20, 9] = np.nan
    stack = np.repeat(image[None], 2 * descriptor.margin + 2, axis=0)
    fitted = descriptor.fit([Volume(stack, view="slices")])
    expected = descriptor.fit([image]).histogram(image)
    assert_allclose(fitted.histogram(Volume(stack, view="slices")), expected, atol=1e-9)
    for plane, axes in enumerate(AXES[: 1 if "grid" in repr(descriptor) else 3]):
        histogram = fitted.histogram(Volume(stack.transpose(np.argsort(axes))))
        assert_allclose(3 * histogram.reshape(3, -1)[plane], expected, atol=1e-9)


def test_every_way_to_give_a_mask_agrees(values):
    mask = np.zeros(values.shape, bool)
    mask[:, 4:12, 5:15] = True
    descriptor = Descriptor("clbp", strict_mask=True)
    expected = descriptor.histogram(Volume(values[:, 4:12, 5:15]))
    for volume in (
        Volume(values, mask),
        Volume(values, mask[0]),
        Volume(values, Rectangle(5, 4, 10, 8)),
        Volume(np.ma.MaskedArray(values, ~mask)),
        Volume(values.astype(">i2"), crop=(4, 5, 5, 4)),
    ):
        assert_allclose(descriptor.histogram(volume)[:200], expected[:200], atol=1e-12)
    assert_allclose(descriptor.histogram(Volume(values), mask)[:200], expected[:200], atol=1e-12)


def test_a_small_mask_loads_only_its_block():
    values, mask = np.zeros((60, 200, 200), np.uint8), np.zeros((60, 200, 200), bool)
    mask[30:34, 100:105, 50:56] = True
    assert Volume(values, mask).load(2).grey.shape == (8, 9, 10)


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda v: Volume(v[0]), "3-D array"),
        (lambda v: Volume(v, spacing=(1, 1)), "three lengths"),
        (lambda v: Volume(v, spacing=(0, 1, 1)), "spacing"),
        (lambda v: Descriptor().histogram(Volume(v, v[1:])), "mask's shape"),
        (lambda v: Descriptor().histogram(Volume(v, v * 0)), "mask is empty"),
        (lambda v: Descriptor().histogram(Volume(v[:2])), "slice by slice"),
        (lambda v: Descriptor().histogram(Volume(v, np.indices(v.shape)[0] == 0)), "Nothing is left"),
        (lambda v: Descriptor().labels(Volume(v)), "2-D image"),
        (lambda v: Descriptor().transform([Volume(v), Sample(v[0])]), "cannot be mixed"),
    ],
)
def test_refusals(values, work, cause):
    with pytest.raises(ValueError, match=cause):
        work(values)
