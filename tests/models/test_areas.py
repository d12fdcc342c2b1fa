"""Areas, specks, objects and agreement, against plain counts, scikit-image and scikit-learn."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.measure import label, regionprops
from sklearn.metrics import f1_score, jaccard_score

from lbpstudio.images.regions import Ellipse, Rectangle
from lbpstudio.models.agreement import agreement
from lbpstudio.models.areas import measure_areas
from lbpstudio.models.objects import find_objects
from lbpstudio.models.specks import without_specks
from lbpstudio.runtime.arrays import Box

NAMES = ["a", "b", "c"]


@dataclass
class Map:
    labels: np.ndarray
    unlike: np.ndarray
    step: float = 1
    pixel_size: float | None = 0.5
    classes: tuple = tuple(NAMES)
    downsample: float = 1


def named(texture_map, classes):
    return replace(texture_map, classes=tuple(classes))


def as_map(labels):
    return Map(np.array(labels, np.int8), np.zeros(np.shape(labels), bool))


def blobs(seed, shape=(60, 70), blur=1.0):
    """Of three classes, with some left out."""
    noise = np.random.default_rng(seed).normal(size=(4, *shape))
    return as_map(ndimage.gaussian_filter(noise, (0, blur, blur)).argmax(axis=0) - 1)


def test_the_parts_add_up_to_the_region():
    mapped, region = blobs(0, (1100, 1000)), Ellipse(100, 50, 800, 1040)
    mapped.step, mapped.unlike = 4, np.zeros((276, 251), bool)
    mapped.unlike[:, 100:] = True
    areas, inside = measure_areas(named(mapped, ["a", " IGNORE", "c"]), region), region.paint(Box(0, 1100, 0, 1000))
    assert areas.recognized.sum() + areas.unlike.sum() + areas.ignored + areas.left_out == areas.total == inside.sum()
    assert_array_equal([areas.left_out, *areas.pixels], np.bincount(mapped.labels[inside] + 1))
    assert areas.recognized[2] == (inside & (mapped.labels == 2))[:, :398].sum()
    assert np.isnan(areas.shares[1])
    assert areas.shares[[0, 2]].sum() == pytest.approx(1)
    assert areas.in_um2(8) == 2


def test_a_region_is_in_the_files_pixels():
    mapped, region, crop = as_map([[0, 1, 1], [0, 1, 1]]), Rectangle(11, 5, 9, 1), (5, 0, 10, 0)
    assert measure_areas(named(mapped, "ab"), region, crop=crop).pixels.tolist() == [0, 2]
    objects = find_objects(named(mapped, "ab"), region, crop=crop)
    assert (objects.x.tolist(), objects.y.tolist()) == ([11.5], [5])
    assert (
        measure_areas(named(mapped, "ab"), region).total == len(find_objects(named(mapped, "ab"), region).pixels) == 0
    )


@pytest.mark.parametrize(("shape", "blur"), [((60, 70), 2), ((30, 20), 0), ((1, 40), 1), ((40, 1), 1)])
def test_objects_are_scikit_images(shape, blur):
    mapped = blobs(1, shape, blur)
    objects = find_objects(mapped)
    expected = [piece for number in range(3) for piece in regionprops(label(mapped.labels == number))]
    assert objects.pixels.tolist() == [piece.area for piece in expected]
    assert_allclose(np.c_[objects.y, objects.x], [piece.centroid for piece in expected])
    assert_allclose(objects.diameter, [piece.equivalent_diameter_area for piece in expected])
    rim = ndimage.binary_dilation(mapped.labels < 0, np.ones((3, 3)), border_value=1)
    assert objects.touches_border.tolist() == [rim[tuple(piece.coords.T)].any() for piece in expected]


@pytest.mark.parametrize("degrees", [0, 17, 45, 100])
def test_length_and_width_do_not_depend_on_direction(degrees):
    bar = ndimage.rotate(np.pad(np.ones((20, 200)), 5), degrees, order=0)
    objects = find_objects(named(as_map(bar), ["ignore", "fiber"]))
    assert objects.counts.tolist() == [0, 1]
    assert_allclose([*objects.length, *objects.width], [201, 20], atol=1.6)


@pytest.mark.parametrize("blur", [0, 1.5])
def test_specks_go_and_the_rest_stays(blur):
    mapped = blobs(2, blur=blur)
    cleaned, pieces = without_specks(mapped, 25).labels, label(mapped.labels + 1)
    stays = (np.bincount(pieces.ravel())[pieces] >= 25) | (mapped.labels < 0)
    assert_array_equal(cleaned[stays], mapped.labels[stays])
    assert_array_equal(cleaned < 0, mapped.labels < 0)
    after, islands = label(cleaned + 1), label(cleaned >= 0)
    sizes, island_sizes = (np.bincount(parts.ravel())[parts] for parts in (after, islands))
    assert (sizes >= np.minimum(25, island_sizes)).all()


def test_a_speck_joins_its_longest_border():
    labels = np.repeat([[0] * 5 + [1] * 9], 9, axis=0)
    specked = labels.copy()
    specked[4, 2:6] = 2
    labels[4, 5] = 0
    assert_array_equal(without_specks(as_map(specked), 5).labels, labels)
    assert_array_equal(without_specks(as_map(specked), 4).labels, specked)


def test_pooled_scores_are_scikit_learns():
    maps, truths = [blobs(3), blobs(4, (20, 30))], [blobs(5).labels + 1, blobs(6, (20, 30)).labels + 1]
    first, second = (agreement(m, t, names="1=a,2=B,3=c") for m, t in zip(maps, truths, strict=True))
    true, mapped = np.concatenate(truths, None) - 1, np.concatenate([one.labels for one in maps], None)
    pairs = [part[(true >= 0) & (mapped >= 0)] for part in (true, mapped)]
    assert_allclose((first + second).iou, jaccard_score(*pairs, average=None))
    assert_allclose((first + second).mean_dice, f1_score(*pairs, average="macro"))
    assert_allclose((first + second).accuracy, np.mean(pairs[0] == pairs[1]))


def test_values_are_matched_by_name_and_never_by_order():
    mapped = as_map([[0, 0, 1, 1]])
    assert agreement(named(mapped, ["Label 7", "Label 2"]), [[7, 0, 2, -1]]).counts.tolist() == [[1, 0], [0, 1]]
    assert agreement(named(mapped, ["Label 255", "background"]), [[255, 0, 0, 0]]).counts.tolist() == [[1, 0], [1, 2]]
    assert agreement(named(mapped, ["a", "ignore"]), [[1, 2, 1, 2]], names={1: "a", 2: "ignore"}).mean_iou == 0.5
    with pytest.raises(ValueError, match="label 1 is none of the classes a, b"):
        agreement(named(mapped, "ab"), [[1, 1, 2, 2]])
    with pytest.raises(ValueError, match="No pixel"):
        agreement(named(mapped, "ab"), [[0, 0, 0, 0]])
    with pytest.raises(ValueError, match="shape"):
        agreement(named(mapped, "ab"), [[0, 0]])
