import csv

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from typer.testing import CliRunner

from lbpstudio import (
    GLCM,
    BrightnessHistogram,
    ColorHistogram,
    Dataset,
    Descriptor,
    FirstOrder,
    OpponentPatterns,
    Sample,
    read_dataset,
)
from lbpstudio.cli.commands import app
from lbpstudio.experiments.measure import measure
from lbpstudio.images.regions import Rectangle


def cells(shape, count, radius, seed=0):
    """Round objects that touch where they are close, with labels that are not consecutive."""
    rng, seeds = np.random.default_rng(seed), np.zeros(shape, np.int32)
    seeds.flat[rng.choice(seeds.size, count, replace=False)] = rng.choice(3 * count, count, replace=False) + 1
    distances, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    return seeds[tuple(nearest)] * (distances <= radius)


def assert_rows_equal_single_masks(extractor, image, labels, **options):
    result = measure(Dataset.of([Sample(image, labels, **options)]), extractor)
    assert [row.object for row in result.rows] == np.unique(labels)[1:].tolist()
    for row, values in zip(result.rows, result.features, strict=True):
        mask = labels == row.object
        assert (row.area_px, row.y, row.x) == pytest.approx((mask.sum(), *ndimage.center_of_mass(mask)))
        alone = [Sample(image, mask, **options)]
        if row.reason:
            assert np.isnan(values).all()
            with pytest.raises(ValueError, match="count"):
                result.settings.descriptor.transform(alone)
        else:
            np.testing.assert_allclose(values, result.settings.descriptor.transform(alone)[0], rtol=1e-12)
    assert 0 < result.measured.sum() < len(result.rows)


@pytest.fixture(scope="module")
def labels():
    labels = cells((280, 600), 14, 40)  # several tiles each way
    labels[0, 0], labels[100, 100], labels[250:, :8], labels[5:9, 570:590] = 70_000, 70_001, 70_002, 70_002
    return labels


@pytest.mark.parametrize(
    "extractor",
    [
        Descriptor(),
        Descriptor("clbp", radius=(1, 3), smooth=True) + Descriptor("ltp"),
        Descriptor("mrelbp", radius=(2, 4)),
        Descriptor(mapping="hf", grid=(2, 2)),
        Descriptor(mapping="dominant") + Descriptor(contrast="var"),
        Descriptor("ltp", normalize=True),
        Descriptor("clbp", normalize=True),
        Descriptor("clbp", strict_mask=True),
        Descriptor("fuzzy", points=4),
        GLCM((1, 2)) + FirstOrder(),
        GLCM(bin_width=0.05, aggregation="merged") + Descriptor() + BrightnessHistogram(),
    ],
    ids=repr,
)
def test_each_row_is_what_its_mask_alone_gives(photographs, labels, extractor):
    image = np.tile(photographs["gravel"], 2)[:280, :600] / np.float32(255)
    image[50:150, 200:300], image[::37, ::41] = 0.3, np.nan
    assert_rows_equal_single_masks(extractor, image, labels)


def test_color_channels_and_crops(rng, labels):
    image = rng.integers(0, 256, (*labels.shape, 3), np.uint8)
    assert_rows_equal_single_masks(OpponentPatterns(Descriptor("clbp")) + ColorHistogram(), image, labels)
    assert_rows_equal_single_masks(Descriptor("clbp") + GLCM(), image, labels, channel=(0, 2), crop=(9, 0, 150, 3))


def test_what_counts_as_an_object(texture):
    mask = np.zeros(texture.shape, bool)
    mask[5:15, 5:15] = mask[15:20, 15:20] = mask[30:40, 30:50] = True
    dataset = Dataset.of([Sample(texture, mask, pixel_size=0.5), Sample(texture, Rectangle(10, 20, 5, 3))])
    areas = {"labels": [325], "mask": [325], "connected": [125, 200], "image": [texture.size]}
    for objects, expected in areas.items():
        *rows, region = measure(dataset, objects=objects).rows
        assert [(row.area_px, row.area_um2) for row in rows] == [(area, area / 4) for area in expected]
        assert region[1:] == (None, 15, None, 12, 21, "")


def test_images_are_brought_to_one_pixel_size_and_their_areas_are_not(photographs):
    image, labels = photographs["grass"][:100, :100], cells((100, 100), 5, 20)
    fine = [values.repeat(2, 0).repeat(2, 1) for values in (image, labels)]
    result = measure(Dataset.of([Sample(image, labels, pixel_size=1), Sample(*fine, pixel_size=0.5)]), FirstOrder())
    assert [row.area_um2 for row in result.rows[:5]] == [row.area_um2 for row in result.rows[5:]]
    np.testing.assert_allclose(result.features[:5, 0], result.features[5:, 0], rtol=0.01)


def test_a_bad_mask_costs_only_its_own_image(texture, rng):
    good = cells(texture.shape, 4, 9)
    masks = [good, good[1:], good * 0, rng.random(texture.shape), None, good.astype(np.float32)]
    result = measure(Dataset.of([Sample(texture, mask) for mask in masks]))
    np.testing.assert_array_equal(result.features[:4], result.features[4:])
    for cause, problem in zip(["no mask", "shape", "empty", "fractions"], result.dataset.problems, strict=True):
        assert cause in problem


@pytest.mark.parametrize(
    ("name", "dtype", "count", "radius"),
    [
        ("a_cp_masks.png", np.uint16, 600, 5),
        ("a_labels.tif", np.uint32, 600, 2),
        ("a_labels.tif", np.float32, 600, 9),
        ("a_mask.png", np.uint16, 40, 3),
        ("a_mask.png", np.uint8, 80, 9),
    ],
)
def test_label_images_beside_their_images_keep_every_label(photographs, tmp_path, name, dtype, count, radius):
    labels = cells((256, 256), count, radius).astype(dtype)
    Image.fromarray(photographs["gravel"][:256, :256]).save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / name, labels) if name.endswith("tif") else Image.fromarray(labels).save(tmp_path / name)
    result = measure(read_dataset(tmp_path, needs_classes=False))
    assert "not scored or applied" not in " ".join(result.dataset.notes)
    values, areas = np.unique(labels[labels > 0], return_counts=True)
    assert [(row.object, row.area_px) for row in result.rows] == list(zip(values, areas, strict=True))


def test_the_command_keeps_a_lists_columns(texture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = np.zeros(texture.shape, np.uint16)
    labels[5:25, 5:25], labels[0, 0] = 300, 301
    Image.fromarray(texture).save("a.png")
    Image.fromarray(labels).save("drawn.png")
    (tmp_path / "list.csv").write_text("file,class,patient,mask,x,features\na.png,treated,p1,drawn.png,=1+1,2\n")
    for output in ("out.csv", "out.npz"):
        words = ["measure", "list.csv", "-o", output, "--glcm-levels", "8", "--glcm-grey-range", "-1,256"]
        outcome = CliRunner().invoke(app, [*words, "--first-order", "--pixel-size", "2"])
        assert outcome.exit_code == 0, outcome.output
    first, second = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    shown = [first[name] for name in ("class", "group", "object", "area_um2", "x", "x (2)", "patient")]
    assert shown == ["treated", "p1", "300", "1600.0", "14.5", "'=1+1", "p1"]
    assert float(first["intensity_mean"]) == pytest.approx(texture[5:25, 5:25].mean())
    assert second["glcm_contrast"] == ""
    assert "no two usable pixels" in second["reason"]
    assert np.load("out.npz")["features"].shape == (2, 43)
