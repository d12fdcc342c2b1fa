import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage

from lbpstudio import Descriptor, Perturbation, Sample, read_image
from lbpstudio.images import resampling
from lbpstudio.images.mask_detection import looks_like_mask
from lbpstudio.images.masks import label_values, read_labels
from lbpstudio.images.regions import Labelled
from lbpstudio.project.bundled import bundled
from lbpstudio.project.folders import find_images
from lbpstudio.runtime.arrays import Box
from tests import data_sets

SHAPE = (120, 160)


def drawn(scale=1):
    picture = Image.new("L", (SHAPE[1] * scale, SHAPE[0] * scale))
    pen = ImageDraw.Draw(picture)
    pen.ellipse([side * scale for side in (13, 11, 71, 83)], 1)
    pen.polygon([side * scale for side in (85, 21, 147, 37, 109, 107)], 2)
    return np.asarray(picture)


LABELS = drawn()
BLACK, WHITE, RED, GREEN = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 160, 0)


def colored(*colors, labels=LABELS):
    return Image.fromarray(np.array(colors, np.uint8)[labels])


def indexed(*colors, labels=LABELS):
    picture = Image.fromarray(labels)
    picture.putpalette([part for color in colors for part in color])
    return picture


def assert_labels(path, count, wrong=0):
    """Both ways of using a mask file find the painted areas."""
    image = np.zeros(SHAPE)
    assert np.mean(Sample(image, path).load().mask != (LABELS > 0)) <= wrong
    areas = [Sample(image, Labelled(path, value)).load().mask for value in label_values(path)]
    assert len(areas) == count
    for expected in [LABELS > 0] if count == 1 else [LABELS == 1, LABELS == 2]:
        assert min(np.mean(area != expected) for area in areas) <= wrong
    assert looks_like_mask(path)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    ("picture", "count"),
    [
        (colored(0, 1, 1), 1),
        (colored(0, 128, 255), 2),
        (colored(0, 255, 255).convert("1"), 1),
        (colored((*WHITE, 0), (*WHITE, 255), (*WHITE, 255)), 1),
        (colored((*BLACK, 0), (*BLACK, 255), (*BLACK, 255)), 1),
        (colored((*WHITE, 0), (*RED, 90), (*GREEN, 90)), 2),
        (colored((*WHITE, 0), (*RED, 255), (*BLACK, 255)), 2),
        (colored((*BLACK, 255), (*RED, 255), (*GREEN, 255)), 2),
        (colored((255, 0), (255, 255), (255, 255)), 1),
        (colored(BLACK, (1, 0, 0), (1, 0, 0)), 1),
        (colored(BLACK, (1, 0, 0), (0, 0, 1)), 2),
        (colored(BLACK, RED, (0, 130, 0)), 2),
        (colored(WHITE, RED, GREEN), 2),
        (indexed(WHITE, RED, GREEN), 2),
        (indexed(WHITE, BLACK, RED), 2),
        (indexed(BLACK, RED, RED), 2),
        (indexed(WHITE, BLACK, labels=np.uint8(LABELS == 0)), 1),
    ],
)
def test_exact_masks_of_every_kind(tmp_path, picture, count, suffix):
    picture.save(tmp_path / f"a.{suffix}")
    assert_labels(tmp_path / f"a.{suffix}", count)


@pytest.mark.parametrize("suffix", ["gif", "bmp", "png"])
def test_index_0_is_unpainted_in_every_format(tmp_path, suffix):
    indexed(WHITE, RED, GREEN).save(tmp_path / f"a.{suffix}")
    assert_labels(tmp_path / f"a.{suffix}", 2)
    assert label_values(tmp_path / f"a.{suffix}") == [1, 2]


def test_an_imagej_mask_with_an_inverting_table(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.uint8(LABELS > 0) * 255,
        photometric="miniswhite",
        description="ImageJ=1.53t\n",
        metadata=None,
    )
    assert_labels(tmp_path / "a.tif", 1)


SOFT = [((0, 255, 255), 1), ((0, 128, 255), 2), ((BLACK, RED, GREEN), 2), ((WHITE, RED, GREEN), 2)]


@pytest.mark.parametrize(("colors", "count"), SOFT)
@pytest.mark.parametrize("quality", [30, 75, 95, 100])
def test_a_jpeg_mask(tmp_path, colors, count, quality):
    colored(*colors).save(tmp_path / "a.jpg", quality=quality)
    assert_labels(tmp_path / "a.jpg", count, wrong=0.005)


@pytest.mark.parametrize(
    ("colors", "count"),
    [
        *SOFT,
        (((*WHITE, 0), (*WHITE, 255), (*WHITE, 255)), 1),
        (((*BLACK, 0), (*RED, 255), (*GREEN, 255)), 2),
    ],
)
@pytest.mark.parametrize("how", [Image.Resampling.BOX, Image.Resampling.LANCZOS])
def test_an_anti_aliased_mask(tmp_path, colors, count, how):
    colored(*colors, labels=drawn(4)).resize(SHAPE[::-1], how).save(tmp_path / "a.png")
    assert_labels(tmp_path / "a.png", count, wrong=0.015)


def test_exact_labels_and_cut_out_photographs_are_not_hardened(tmp_path, photographs, rng):
    points = np.zeros(SHAPE, np.uint16)
    points[5::10, 5::10] = rng.permutation(192).reshape(12, 16) * 7 + 1
    stripes = LABELS.copy()
    stripes[100:106] = np.arange(3, 9)[:, None]
    cut_out = np.where(LABELS, photographs["grass"][: SHAPE[0], : SHAPE[1]], 0)
    for values in (points, stripes, cut_out, LABELS * 70_000.0, LABELS * np.int16(-1)):
        np.save(tmp_path / "a.npy", values)
        assert_array_equal(read_labels(tmp_path / "a.npy").values, values)


@pytest.mark.parametrize(
    "picture",
    [
        colored(BLACK, RED, GREEN),
        colored(BLACK, RED, (0, 130, 0)),
        colored(WHITE, RED, GREEN),
        indexed(WHITE, RED, GREEN),
        indexed(BLACK, (2, 2, 2), (1, 1, 1)),
    ],
)
def test_a_label_is_also_found_by_its_grey(tmp_path, picture):
    picture.save(tmp_path / "a.png")
    grey = read_image(tmp_path / "a.png")
    for value in np.unique(grey[grey > 0]):
        assert_array_equal(Labelled(tmp_path / "a.png", float(value)).paint(Box.of(SHAPE)), grey == value)


def test_an_empty_mask_and_a_photograph_have_no_labels(tmp_path, rng):
    Image.new("RGBA", (9, 9), (*WHITE, 0)).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", rng.random(SHAPE))
    for name, message in (("a.png", "has 0 nonzero"), ("b.npy", "has 19,200 nonzero")):
        with pytest.raises(ValueError, match=message):
            label_values(tmp_path / name)
    assert looks_like_mask(tmp_path / "a.png")


def test_specimens_do_not_look_like_masks(tmp_path, photographs, rng):
    gravel = photographs["gravel"]
    for name, values in {
        "glass.jpg": rng.normal(235, 0.7, SHAPE),
        "white.png": np.full(SHAPE, 255),
        "thresholded.png": (gravel > 128) * 255,
        "grains.png": (ndimage.gaussian_filter(gravel, 4) > 128) * 255,
        "object.png": np.pad(gravel[:60, :60], 100),
        "object.jpg": np.pad(gravel[:60, :60], 100),
    }.items():
        Image.fromarray(values.astype(np.uint8)).save(tmp_path / name)
    (tmp_path / "broken.png").write_bytes(b"hello")
    assert not [file for file in find_images([tmp_path, bundled("samples")]).files if looks_like_mask(file)]


def test_public_masks_are_told_from_their_images():
    for file in find_images([data_sets.find("data/magnetic-tile"), data_sets.find("data/uhcs")]).files:
        is_mask = file.parent.name == "labels" or (file.parent.name == "Imgs" and file.suffix == ".png")
        assert looks_like_mask(file) == is_mask, file
        if is_mask and read_image(file).any():
            assert set(label_values(file)) <= {1, 2, 3, 4} or label_values(file) == [255], file


@pytest.mark.parametrize(
    "options",
    [
        {"pixel_size": 1, "resample_to": 2.3},
        {"pixel_size": 1, "resample_to": 0.6},
        {"perturbation": Perturbation(rotation=30, blur=1.5, contrast=1.4, gamma=0.8, noise=0.02)},
    ],
)
@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(9), 1.5])
def test_pixels_outside_a_strict_mask_change_nothing(photographs, options, gain):
    grass, mask = photographs["grass"][: SHAPE[0], : SHAPE[1]] // 2 * gain, LABELS > 0
    first, second = (Sample(np.where(mask, grass, outside), mask, **options) for outside in (0 * grass, 255 * gain))
    descriptor = Descriptor(strict_mask=True)
    assert_array_equal(descriptor.histogram(first), descriptor.histogram(second))


def test_resampling_keeps_the_real_pixels_around_a_mask(photographs):
    grass = photographs["grass"][: SHAPE[0], : SHAPE[1]]
    whole, masked = (resampling.zoomed(Sample(grass, mask).load(), 0.5) for mask in (None, LABELS > 0))
    differs = np.abs(whole.grey / 1 - masked.grey) > 1
    assert not differs[~masked.mask | ndimage.binary_erosion(masked.mask, iterations=4)].any()
