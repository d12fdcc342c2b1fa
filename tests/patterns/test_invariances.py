"""What must not change a label, on images made to be full of ties."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lbpstudio import Descriptor


@st.composite
def images(draw):
    rng, levels = np.random.default_rng(draw(st.integers(0, 999))), draw(st.sampled_from([2, 3, 6, 256]))
    return (
        rng.integers(0, levels, (draw(st.integers(20, 30)), draw(st.integers(20, 30)))) * (255 // (levels - 1))
    ).astype("u1")


def descriptors(variants=("lbp", "ltp", "ni", "median", "fuzzy"), smooth=(False, True)):
    return st.builds(
        Descriptor,
        st.sampled_from(variants),
        st.sampled_from([4, 8, 12]),
        st.sampled_from([0.5, 1, 2**0.5, 1.5, 2, 3]),
        st.just("none"),
        smooth=st.sampled_from(smooth),
    )


EVERY_KIND = descriptors(("lbp", "ltp", "ni", "median", "centralized", "clbp", "mrelbp"))


def all_labels(descriptor, image):
    return np.array([descriptor.labels(image, part) for part in descriptor.parts], np.int64)


@given(images(), descriptors(), st.integers(0, 4), st.integers(0, 4))
def test_a_crop_or_added_rows(image, descriptor, top, left):
    cropped = image[top:, left:]
    valid = descriptor.valid(cropped)
    assert_array_equal(
        all_labels(descriptor, cropped)[:, valid], all_labels(descriptor, image)[:, top:, left:][:, valid]
    )


@given(images(), EVERY_KIND, st.sampled_from([1, -300, 60_000]))
def test_an_added_constant(image, descriptor, constant):
    assert_array_equal(all_labels(descriptor, image.astype(np.int32) + constant), all_labels(descriptor, image))


@given(images(), descriptors(smooth=(False,)))
def test_a_huge_added_constant(image, descriptor):
    assert_array_equal(all_labels(descriptor, image.astype(np.int64) + 2**45), all_labels(descriptor, image))


@given(images(), EVERY_KIND, st.sampled_from(["u2", ">u2", "i2", "u4", "i8", "f2", "f4", ">f8"]))
def test_the_dtype(image, descriptor, dtype):
    assert_array_equal(all_labels(descriptor, image.astype(dtype)), all_labels(descriptor, image))


@given(images(), descriptors(("lbp", "ltp", "ni", "median", "clbp", "mrelbp")))
def test_a_quarter_turn_only_permutes_the_bits(image, descriptor):
    bits, step = descriptor.points, descriptor.points // 4
    for part in set(descriptor.parts) - {"center"}:
        codes = np.rot90(descriptor.labels(image, part)).astype(np.int64)
        turned = (codes << step | codes >> (bits - step)) & (2**bits - 1)
        assert_array_equal(descriptor.labels(np.rot90(image), part), turned)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("variant", ["lbp", "ltp", "ni", "median", "centralized"])
def test_division_by_255_keeps_the_ties(photographs, dtype, variant):
    image, descriptor = photographs["brick"], Descriptor(variant, mapping="none")
    assert_array_equal(all_labels(descriptor, (image / 255).astype(dtype)), all_labels(descriptor, image))


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e9), (np.float32, 1e5)])
def test_faint_detail_on_a_large_offset_is_not_taken_for_ties(rng, dtype, offset):
    detail = rng.integers(0, 4, (40, 40)) / 128
    assert_array_equal(Descriptor().labels((offset + detail).astype(dtype)), Descriptor().labels(detail))


@pytest.mark.parametrize("scale", [1, 1 / 256])
def test_a_no_data_value_spoils_only_its_neighbors(texture, scale):
    spoiled = (texture * scale).astype(np.float32)
    spoiled[0, 0] = np.finfo(np.float32).min
    assert_array_equal(Descriptor().labels(spoiled)[2:], Descriptor().labels(texture)[2:])


@pytest.mark.parametrize("descriptor", [Descriptor("clbp", radius=(1, 4), smooth=True), Descriptor("fuzzy")], ids=repr)
def test_the_thread_count(photographs, monkeypatch, descriptor):
    image, results = np.tile(photographs["grass"], (2, 2)) / 7, []
    for threads in "12":
        monkeypatch.setenv("LBPSTUDIO_THREADS", threads)
        results.append(
            (descriptor.labels(image, len(descriptor.parts) - 1).tobytes(), descriptor.histogram(image).tobytes())
        )
    assert results[0] == results[1]
