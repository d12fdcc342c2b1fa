import json
import pickle
from itertools import product

import numpy as np
import pytest
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from lbpstudio import (
    GLCM,
    Dataset,
    Descriptor,
    FirstOrder,
    Sample,
    TextureClassifier,
    TextureFeatures,
    evaluate,
    read_dataset,
)
from lbpstudio.experiments.features import features
from lbpstudio.experiments.sweep import Grid, sweep
from lbpstudio.features.glcm_matrices import mean_features
from lbpstudio.features.grey_levels import bin_objects
from lbpstudio.features.objects import Objects
from lbpstudio.models.settings_json import extractor_from_json, extractor_to_json
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import load_project, save_project
from tests import plain_glcm as plain
from tests.data_sets import find


def named(extractor, image, mask=None):
    return dict(zip(extractor.feature_names(), extractor.transform([Sample(image, mask)])[0], strict=True))


@pytest.mark.parametrize(("distance", "aggregation"), [(1, "averaged"), (1, "merged"), (3, "averaged")])
def test_the_features_follow_their_definitions(texture, rng, distance, aggregation):
    mask = rng.random(texture.shape) < 0.7
    expected = plain.glcm(plain.fixed_number(texture, mask, 32), mask, 32, distance, aggregation == "merged")
    row = GLCM(distance, aggregation=aggregation).transform([Sample(texture, mask)])[0]
    np.testing.assert_allclose(row, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("settings", "binned", "count"),
    [
        ({"levels": None}, lambda values: values, 59),
        ({"bin_width": 7}, lambda values: (values - 10) // 7 + 1, 8),
        ({"bin_width": 7, "grey_range": (-4, 45)}, lambda values: np.minimum((values + 4) // 7 + 1, 7), 7),
        ({"levels": 8, "grey_range": (20, 100)}, lambda values: np.maximum((values - 20) // 10 + 1, 1), 8),
    ],
)
def test_each_way_of_binning(rng, settings, binned, count):
    image = rng.integers(10, 60, (20, 20))
    expected = plain.glcm(binned(image), image > 0, count)
    np.testing.assert_allclose(GLCM(**settings).transform([image])[0], expected, rtol=1e-9)


@pytest.mark.parametrize("angle", [0, 45, 90, 135])
def test_it_agrees_with_scikit_image(texture, angle):
    matrix = graycomatrix(texture, [1], [np.radians(-angle)], symmetric=True)  # its angles turn clockwise
    row = named(GLCM(levels=None, angles=angle), texture)
    same = {"ASM": "angular_second_moment", "homogeneity": "inverse_difference_moment", "mean": "joint_average"}
    same |= {"variance": "joint_variance"} | {name: name for name in ("contrast", "dissimilarity", "correlation")}
    for theirs, ours in same.items():
        assert row[f"glcm_{ours}"] == pytest.approx(graycoprops(matrix, theirs).item())
    assert row["glcm_joint_entropy"] * np.log(2) == pytest.approx(graycoprops(matrix, "entropy").item())


def test_the_default_ignores_bit_depth_and_exposure(texture):
    others = [texture.astype(np.uint16) * 257, texture / 255, texture.astype(">i2") - 1000, texture.astype(np.float16)]
    np.testing.assert_allclose(GLCM().transform(others), GLCM().transform([texture] * 4))


def test_missing_pixels_are_masked(texture, rng):
    mask = rng.random(texture.shape) < 0.8
    both = GLCM() + FirstOrder()
    rows = both.transform([np.where(mask, texture, rng.choice([np.nan, np.inf], mask.shape)), Sample(texture, mask)])
    np.testing.assert_allclose(*rows)


def test_degenerate_regions_have_values_or_are_refused():
    flat = named(GLCM() + FirstOrder(), np.full((5, 5), 0.1))
    assert [flat[f"glcm_{name}"] for name in ("correlation", "information_correlation_1", "contrast")] == [1, 0, 0]
    assert flat["intensity_variance"] == flat["intensity_skewness"] == flat["intensity_kurtosis"] == 0
    assert np.isfinite((GLCM() + FirstOrder()).transform([np.array([[-1, 1]]), np.zeros((3, 1), bool)])).all()
    assert named(GLCM(5), np.arange(12).reshape(6, 2)) == named(GLCM(5, angles=90), np.arange(12).reshape(6, 2))
    for image in (np.ones((1, 1)), np.full((4, 4), np.nan)):
        with pytest.raises(ValueError, match="no two usable pixels"):
            GLCM().transform([image])


def test_bad_settings_and_unsuitable_pixels_name_their_cause(texture):
    bad = [{"levels": 1}, {"distances": ()}, {"distances": 1.5}, {"angles": 30}, {"bin_width": 0}]
    for settings in [*bad, {"levels": 8, "bin_width": 2}, {"grey_range": (3, 3)}, {"aggregation": "mean"}]:
        with pytest.raises(ValueError, match=next(iter(settings))):
            GLCM(**settings)
    with pytest.raises(ValueError, match="whole numbers"):
        GLCM(levels=None).transform([texture / 255])
    with pytest.raises(ValueError, match="4,096 grey levels"):
        GLCM(levels=None).transform([texture.astype(np.uint16) * 257])


def test_the_matrices_serve_the_six_aggregations_of_a_volume(rng):
    volume, mask = rng.integers(1, 7, (4, 4, 5)), rng.random((4, 4, 5)) < 0.9
    whole, slices = Objects.of(mask), Objects.of(mask * np.arange(1, 5)[:, None, None])
    image = bin_objects(volume, whole, 1, None, None, None)
    by_slice = image._replace(**{name: getattr(image, name).repeat(4) for name in ("lowest", "spans", "totals")})
    in_space = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])
    for offsets in (in_space[:4], in_space):
        matrices = [plain.matrix(volume, mask, offset, 6) for offset in offsets]
        assert mean_features(image, whole, offsets[:, None])[0][0] == pytest.approx(plain.averaged(matrices))
        assert mean_features(image, whole, offsets[None])[0][0] == pytest.approx(plain.features(sum(matrices)))
    for merged, offsets in ((False, in_space[:4, None]), (True, in_space[None, :4])):
        expected = [plain.glcm(*planes, 6, merged=merged) for planes in zip(volume, mask, strict=True)]
        np.testing.assert_allclose(mean_features(by_slice, slices, offsets)[0], expected)


def test_first_order_statistics(texture, rng):
    mask = rng.random(texture.shape) < 0.5
    x = texture[mask].astype(float)
    p10, p25, median, p75, p90 = np.percentile(x, [10, 25, 50, 75, 90])
    inner = x[(x >= p10) & (x <= p90)]
    expected = [x.mean(), x.var(), stats.skew(x), stats.kurtosis(x), median, x.min(), p10, p90, x.max(), p75 - p25]
    expected += [np.ptp(x), abs(x - x.mean()).mean(), abs(inner - inner.mean()).mean(), abs(x - median).mean()]
    expected += [x.std() / x.mean(), (p75 - p25) / (p75 + p25), x @ x, np.sqrt(x @ x / len(x))]
    np.testing.assert_allclose(FirstOrder().transform([Sample(texture, mask)])[0], expected)


def test_tables_hold_true_values(texture):
    terms = [Descriptor(), GLCM(), FirstOrder(), GLCM(2)]
    total = terms[0] + terms[1] + terms[2] + terms[3]
    expected = np.hstack([term.transform([texture]) for term in terms])
    np.testing.assert_array_equal(TextureFeatures(total).fit_transform([texture]), expected)
    fitted = TextureClassifier(total).fit([texture, texture.T], [0, 1]).model_.settings
    table = features(Dataset.of([texture]), fitted)
    np.testing.assert_array_equal(table.values, expected)
    assert len(set(table.columns)) == 78


def test_settings_are_kept_and_changed():
    total = Descriptor() + GLCM((1, 2), bin_width=25, grey_range=(-1000, 400), angles=90) + FirstOrder()
    assert extractor_from_json(json.loads(json.dumps(extractor_to_json(total)))) == total
    assert pickle.loads(pickle.dumps(total)) == eval(repr(total)) == total
    model = TextureClassifier(Descriptor() + GLCM()).set_params(descriptor__levels=8, descriptor__radius=2)
    assert model.descriptor == Descriptor(radius=2) + GLCM(levels=8)


@pytest.fixture(scope="module")
def tiles(photographs):
    corners = list(product(range(0, 512, 128), repeat=2))
    images = [image[top : top + 64, left : left + 64] for image in photographs.values() for top, left in corners]
    return images, np.repeat(list(photographs), len(corners))


@pytest.mark.parametrize(
    "settings",
    [{}, {"distance": "hellinger"}, {"rule": "logistic"}, {"scale": "augmented", "distance": "learned"}],
    ids=str,
)
@pytest.mark.parametrize("extractor", [GLCM(), Descriptor() + GLCM() + FirstOrder()], ids=repr)
def test_it_classifies_and_is_saved(tiles, extractor, settings, tmp_path):
    images, classes = tiles
    model = TextureClassifier(extractor, **settings).fit(images[::4], classes[::4])
    assert model.score(images[1::2], classes[1::2]) > 0.8
    model.save(tmp_path / "model.lbpmodel")
    queries = [*images[1::8], np.zeros((20, 20), np.uint8)]
    shares = TextureClassifier.load(tmp_path / "model.lbpmodel").predict_proba(queries)
    np.testing.assert_allclose(shares, model.predict_proba(queries), equal_nan=False)


def test_the_scale_is_learned_from_the_references_alone(tiles):
    images, classes = tiles
    model = TextureClassifier(GLCM()).fit(images[::2], classes[::2])
    np.testing.assert_allclose(model.descriptor_.means, GLCM().transform(images[::2]).mean(axis=0))
    assert model.settings.learns
    assert evaluate(model, images, classes).accuracy > 0.85
    assert TextureClassifier(GLCM()).fit(images[:1], ["brick"]).predict(images[1:2]) == ["brick"]


def test_a_sweep_tries_distances_as_radii(tiles):
    images, classes = tiles
    grid = Grid([GLCM(), Descriptor() + GLCM()], radii=[1, 1.5, 2])
    rows = sweep(Dataset.of(images[::2], classes[::2]), TextureClassifier(GLCM(levels=8)).settings, grid, 3).rows
    assert [(row.name, row.radii) for row in rows[1:4]] == [
        ("GLCM()", "1"),
        ("GLCM()", "2"),
        ("lbp/riu2 P=8 + GLCM()", "1"),
    ]
    assert min(row.accuracy for row in rows) > 0.7


def test_a_project_keeps_it_as_its_recipe(tmp_path):
    settings = TextureClassifier(Descriptor() + GLCM(levels=16)).settings
    save_project(Project(settings=settings), tmp_path / "study.lbpstudio")
    assert load_project(tmp_path / "study.lbpstudio").settings == settings


@pytest.mark.slow
def test_it_adds_to_the_patterns_on_steel_defects():
    images = read_dataset(find("data/neu")).images
    samples, classes = [entry.sample for entry, _ in images], [label for _, label in images]
    extractors = Descriptor(), GLCM(), Descriptor() + GLCM()
    patterns, alone, both = (evaluate(TextureClassifier(one), samples, classes).accuracy for one in extractors)
    print(patterns, alone, both)
    assert alone > 0.75
    assert both > max(patterns, alone, 0.9)
