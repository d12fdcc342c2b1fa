import numpy as np
import pytest
import tifffile
from typer.testing import CliRunner

from lbpstudio import GLCM, Descriptor, FirstOrder, Sample, read_image
from lbpstudio.cli.commands import app
from lbpstudio.experiments.feature_maps import feature_map, mappable_features
from lbpstudio.runtime.tasks import Cancelled, Task
from tests import plain_glcm as plain


def in_each_window(mask, window, compute):
    def around(center):
        return slice(max(center - window // 2, 0), center + window // 2 + 1)

    return np.array([compute((around(row), around(column))) for row, column in np.argwhere(mask)])


@pytest.fixture
def masked(texture, rng):
    image, mask = texture[:13, 15:32].copy(), rng.random((13, 17)) < 0.8
    image[:6, :6], mask[8:, 12:], mask[12, 16] = 90, False, True
    return image, mask


@pytest.mark.parametrize(("distance", "aggregation"), [(1, "averaged"), (2, "merged")])
def test_co_occurrence_maps_equal_each_window_alone(masked, distance, aggregation):
    (image, mask), glcm = masked, GLCM(distance, 8, aggregation=aggregation)
    levels, merged = plain.fixed_number(image, mask, 8), aggregation == "merged"
    expected = in_each_window(mask, 5, lambda box: plain.glcm(levels[box], mask[box], 8, distance, merged))
    for feature, column in zip(mappable_features(glcm), expected.T, strict=True):
        values = feature_map(Sample(image, mask), glcm, feature, 5)
        np.testing.assert_allclose(values[mask], column, rtol=1e-6, atol=1e-6, err_msg=feature)
        assert np.isnan(values[~mask]).all()


@pytest.mark.parametrize(
    ("descriptor", "part", "entropy"),
    [(Descriptor(), "pattern", "entropy"), (Descriptor("clbp", radius=(1, 2)), "magnitude@2", "magnitude@2 entropy")],
)
def test_pattern_maps_equal_each_window_alone(masked, descriptor, part, entropy):
    sample, mask = Sample(*masked), masked[1]
    labels, valid = descriptor.labels(sample, part), descriptor.valid(sample)

    def compute(box):
        if not (inside := labels[box][valid[box]]).size:
            return np.nan, np.nan
        return np.mean(inside == 8), plain.entropy(np.bincount(inside) / inside.size)

    for feature, column in zip((f"{part}=8", entropy), in_each_window(mask, 5, compute).T, strict=True):
        values = feature_map(sample, descriptor + GLCM(), feature, 5)
        np.testing.assert_allclose(values[mask], column, atol=1e-6)
        assert np.isnan(values[~mask]).all()


@pytest.mark.parametrize("feature", ["entropy", "pattern=3", "joint_maximum", "correlation"])
def test_steps_and_tiles_change_nothing(photographs, feature):
    image, both = np.tile(photographs["grass"], (2, 1))[:600, :160], Descriptor() + GLCM(grey_range=(0, 256))
    whole = feature_map(image, both, feature, 7)
    for step in (3, 20):
        np.testing.assert_allclose(feature_map(image, both, feature, 7, step), whole[::step, ::step], atol=1e-6)
    np.testing.assert_allclose(feature_map(image[490:, 120:], both, feature, 7)[4:, 4:], whole[494:, 124:], atol=1e-6)


def test_bad_requests_are_refused_and_work_is_cancelled(texture):
    for extractor, feature, window, cause in [
        (GLCM(), "grain", 5, "glcm_contrast"),
        (GLCM(), "contrast", 4, "odd"),
        (GLCM(5), "contrast", 5, "wider"),
        (FirstOrder(), "mean", 5, "no feature"),
        (Descriptor(contrast="var"), "contrast=1", 5, "fit"),
    ]:
        with pytest.raises(ValueError, match=cause):
            feature_map(texture, extractor, feature, window)
    task = Task()
    task.cancelled = True
    with task.running(), pytest.raises(Cancelled):
        feature_map(texture, GLCM(), "contrast")


def test_the_command_saves_floats_with_the_pixel_size(texture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("a.tif", texture)
    words = ["feature-map", "a.tif", "-o", "maps", "--feature", "contrast", "--step", "2", "--pixel-size", "0.25"]
    outcome = CliRunner().invoke(app, words)
    assert outcome.exit_code == 0, outcome.output
    saved = tmp_path / "maps" / "a.tif.contrast.map.tif"
    np.testing.assert_array_equal(read_image(saved), feature_map(texture, GLCM(), "contrast", step=2), strict=True)
    assert Sample(saved).known_pixel_size == pytest.approx(0.5)
