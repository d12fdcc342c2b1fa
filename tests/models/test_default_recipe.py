import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier

from lbpstudio import (
    ColorHistogram,
    Dataset,
    Descriptor,
    OpponentPatterns,
    Perturbation,
    Sample,
    TextureClassifier,
    TextureFeatures,
    evaluate,
)
from lbpstudio.experiments.improve import improve
from lbpstudio.models.neighbors.varied import views_for
from lbpstudio.project.bundled import bundled

TILES = sorted(bundled("samples", "tissue").glob("*/*.png"))


def cut(photographs, side, rows):
    """Tiles that do not overlap, from these rows of each photograph."""
    tiles = [
        (image[row * side : (row + 1) * side, left : left + side], name)
        for name, image in photographs.items()
        for row in rows
        for left in range(0, 513 - side, side)
    ]
    return [tile for tile, _ in tiles], np.array([name for _, name in tiles])


def tinted(grey, gains):
    return (grey[..., None] * gains).astype(np.uint8)


def test_hf_is_the_power_spectrum_of_each_orbit(texture):
    roots, expected = np.sqrt(Descriptor(mapping="none").histogram(texture)), []
    for code in range(256):
        orbit = list(dict.fromkeys((code << turn | code >> 8 - turn) & 255 for turn in range(8)))
        if code == min(orbit):
            power = np.abs(np.fft.fft(roots[orbit])) ** 2 / len(orbit)
            expected += [power[n] * (1 if 2 * n % len(orbit) == 0 else 2) for n in range(len(orbit) // 2 + 1)]
    hf = Descriptor(mapping="hf")
    assert_allclose(hf.histogram(texture), expected, atol=1e-12)
    assert_allclose(hf.histogram(np.rot90(texture)), expected, atol=1e-12)
    assert len(hf.feature_names()) == 163


@pytest.mark.parametrize(
    "settings", [{"points": 5}, {"variant": "clbp", "radius": (1, 2)}, {"variant": "fuzzy", "grid": (1, 2)}]
)
def test_hf_sums_to_one_with_any_operator(texture, settings):
    descriptor = Descriptor(mapping="hf", **settings)
    assert descriptor.histogram(texture).shape == (descriptor.length,)
    assert descriptor.histogram(texture).sum() == pytest.approx(1)


def test_color_extractors_work_alone_and_in_sums():
    rgb = np.asarray(Image.open(TILES[-1]))
    red, green, blue = np.moveaxis(rgb.astype(float), 2, 0)
    expected = np.concatenate([Descriptor().histogram(plane) for plane in (red - green, blue - (red + green) / 2)]) / 2
    assert_array_equal(OpponentPatterns(Descriptor()).transform([TILES[-1]])[0], expected)
    colors = ColorHistogram().transform([rgb, rgb * np.uint16(257), rgb / 255, rgb[..., ::-1]])
    assert_allclose(colors[1:3], colors[[0, 0]], atol=1e-12)
    assert_allclose(colors.sum(axis=1), 1)
    assert np.abs(colors[3] - colors[0]).sum() > 0.5
    features = TextureFeatures(Descriptor() + ColorHistogram())
    assert_allclose(features.fit_transform([TILES[-1]])[0, 10:], colors[0] / 2)
    assert len(features.get_feature_names_out()) == 255
    with pytest.raises(ValueError, match="need a color image"):
        features.transform([rgb[..., 0]])


def test_a_color_histogram_counts_only_the_mask():
    rgb = np.asarray(Image.open(TILES[-1]))
    spoiled, left = rgb.copy(), np.tile(np.arange(150) < 70, (150, 1))
    spoiled[:, 70:] = 0, 255, 0
    assert_array_equal(*ColorHistogram().transform([Sample(rgb, left), Sample(spoiled, left)]))


def test_default_uses_color_only_if_every_reference_has_it(photographs):
    grass, brick = photographs["grass"], photographs["brick"]
    warm, cold = (1, 0.8, 0.5), (0.5, 0.8, 1)
    references, classes = (
        [tinted(grass[:90, :90], warm), tinted(grass[:90, :90], cold), tinted(brick[:90, :90], warm)],
        list("abc"),
    )
    model = TextureClassifier.preset().fit(references, classes)
    queries = [tinted(grass[300:390, :90], cold), tinted(grass[300:390, :90], warm), brick[300:390, :90]]
    assert model.predict([*queries, tinted(queries[2], (1, 1, 1))]).tolist() == list("bacc")
    grey = TextureClassifier.preset().fit([*references[:2], brick[:90, :90]], classes)
    assert grey.model_.settings.color is None
    assert grey.predict([tinted(brick[300:390, :90], cold)]).tolist() == ["c"]


@pytest.mark.parametrize(
    "change", [{"zoom": 0.6}, {"zoom": 1.8}, {"rotation": 35}, {"blur": 1.5, "noise": 0.004}, {"gamma": 2.5}], ids=str
)
def test_default_survives_what_a_camera_changes(photographs, default_model, change):
    queries = [Sample(image[256:, 256:], perturbation=Perturbation(**change)) for image in photographs.values()]
    assert default_model.predict(queries).tolist() == list(photographs)


@pytest.fixture(scope="module")
def default_model(photographs):
    return TextureClassifier.preset().fit([image[:200, :200] for image in photographs.values()], list(photographs))


def test_copies_dwindle_as_references_grow():
    counts = [len(views_for(count)) for count in (1, 100, 600, 6000)]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 10 * counts[-1] > 0


def test_a_mask_follows_the_copies(photographs):
    left = np.tile(np.arange(300) < 150, (150, 1))
    beside = [
        np.hstack([photographs["grass"][:150, :150], other[:150, :150]])
        for other in (photographs["brick"], np.eye(150) * 255)
    ]
    rows = [TextureClassifier.preset().fit([Sample(image, left)], ["a"]).model_.matcher.rows for image in beside]
    assert len(rows[0]) > 30
    assert np.abs(rows[0] - rows[1]).sum(axis=1).mean() < 0.15


@pytest.mark.parametrize(
    "rule",
    ["neighbors", "auto", "logistic", "svm", RandomForestClassifier(30, random_state=0), RidgeClassifier()],
    ids=str,
)
@pytest.mark.parametrize("count", [2, 3])
def test_every_rule_gives_calibrated_probabilities(photographs, rule, count):
    chosen = dict(list(photographs.items())[-count:])
    (references, classes), (queries, truth) = cut(chosen, 20, range(0, 8, 2)), cut(chosen, 20, range(12, 20))
    model = TextureClassifier(Descriptor(radius=(1, 2)), "learned", rule=rule).fit(references, classes)
    probabilities, predicted = model.predict_proba(queries), model.predict(queries)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
    assert 0.6 < np.mean(predicted == truth) < 1
    assert probabilities.max(axis=1).mean() == pytest.approx(np.mean(predicted == truth), abs=0.1)


def test_probabilities_stay_humble_where_only_relatives_agree(photographs):
    """Each specimen has an arbitrary class, and two nearly equal images."""
    tiles, _ = cut({"gravel": photographs["gravel"]}, 40, range(6))
    references = [Sample(tile[shift:], group=n) for n, tile in enumerate(tiles) for shift in (0, 1)]
    classes = np.random.default_rng(0).integers(0, 2, len(tiles)).repeat(2)
    model = TextureClassifier(Descriptor(radius=(1, 2))).fit(references, classes)
    assert model.predict_proba(cut({"gravel": photographs["gravel"]}, 40, [8, 9])[0]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_one_class_flags_strangers_at_the_rate_asked_for(photographs, preset):
    (references, classes), (queries, _) = (
        cut({"grass": photographs["grass"]}, 40, rows) for rows in (range(0, 12, 2), range(1, 12, 2))
    )
    model = TextureClassifier.preset(preset).fit(references, classes)
    assert np.mean(model.novelty(queries) > 1) <= 0.12
    assert (model.novelty([*cut({"brick": photographs["brick"]}, 40, [0])[0], np.eye(40)]) > 1).all()
    assert 0.15 < np.mean(model.set_params(false_alarm_rate=0.3).novelty(queries) > 1) < 0.5


def test_the_new_figures_are_scikit_learns(photographs):
    images, classes = cut(photographs, 16, [0, 5])
    samples = [Sample(image, group=n // 4) for n, image in enumerate(images)]
    result = evaluate(TextureClassifier(Descriptor(), rule="logistic"), samples, classes)
    predicted = result.classes[result.predicted]
    assert 0.4 < result.accuracy < 1
    assert_allclose(result.f1, metrics.f1_score(classes, predicted, average=None))
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(classes, predicted))
    assert_allclose(
        result.auc,
        [metrics.roc_auc_score(classes == name, result.margins[:, n]) for n, name in enumerate(result.classes)],
    )
    assert result.auc.min() > 0.6
    assert [group.right for group in result.by_group] == (predicted == classes).reshape(-1, 4).sum(axis=1).tolist()


def test_improve_offers_only_what_is_better(photographs, rng):
    images, classes = cut(photographs, 32, [0, 8])
    weak = TextureClassifier(Descriptor(points=1, radius=9)).settings
    result = improve(Dataset.of(images, classes), weak, folds=3)
    assert result.better is not None
    assert (
        evaluate(TextureClassifier(**vars(result.better.settings)), images, classes, 3).accuracy
        > result.table.rows[0][1]
    )
    assert improve(Dataset.of(images, rng.permutation(classes)), weak, folds=3).better is None
