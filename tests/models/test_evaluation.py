import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from lbpstudio import (
    Dataset,
    Descriptor,
    Perturbation,
    Sample,
    TextureClassifier,
    TextureFeatures,
    evaluate,
    read_image,
)
from lbpstudio.experiments.sweep import Grid, sweep
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.folders import find_images
from lbpstudio.runtime.cache import caching
from tests import data_sets, recognition


@pytest.fixture(scope="module")
def patches(photographs):
    """Small enough that some are mistaken."""
    cut = [
        (image[n * 40 : n * 40 + 16, n * 30 : n * 30 + 16].copy(), name)
        for name, image in photographs.items()
        for n in range(12)
    ]
    return [patch for patch, _ in cut], np.array([name for _, name in cut])


@pytest.mark.parametrize(
    "model",
    [
        TextureClassifier(Descriptor(), k=3),
        TextureClassifier(Descriptor(contrast="var")),
        TextureClassifier(Descriptor(), "learned"),
    ],
    ids=["plain", "learned edges", "learned distance"],
)
@pytest.mark.parametrize("folds", [4, "leave-one-out"])
def test_every_figure_is_scikit_learns(patches, model, folds):
    images, classes = patches
    found = evaluate(model, images, classes, folds)
    expected = cross_val_predict(
        model, images, classes, cv=PredefinedSplit(found.folds) if folds == 4 else LeaveOneOut()
    )
    assert_array_equal(found.classes[found.predicted], expected)
    assert 0.4 < found.accuracy == found.accuracy_by_k[model.k - 1] < 1
    assert_array_equal(found.confusion, metrics.confusion_matrix(classes, expected))
    assert_allclose(
        (found.precision, found.recall), metrics.precision_recall_fscore_support(classes, expected, average=None)[:2]
    )
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(classes, expected))
    assert_allclose(
        found.interval, binomtest(int((expected == classes).sum()), 36).proportion_ci(method="wilson"), atol=1e-6
    )
    assert "no groups" in found.summary


@pytest.mark.parametrize("folds", [3, "leave-one-out"])
def test_groups_and_the_pages_of_a_file_stay_together(patches, tmp_path, folds):
    images, classes = patches
    tifffile.imwrite(tmp_path / "stack.tif", np.array(images[:6]))
    samples = [Sample(image, group=n // 3) for n, image in enumerate(images)]
    samples[:6] = [Sample(tmp_path / "stack.tif", page=n, group=2 if n == 5 else None) for n in range(6)]
    found = evaluate(TextureClassifier(Descriptor()), samples, classes, folds)
    assert len(set(found.folds[:9])) == 1
    assert (found.folds[9:].reshape(-1, 3) == found.folds[9::3, None]).all()
    assert (found.related[found.neighbors[:, 0]] != found.related).all()
    assert "10 groups" in found.summary


def test_a_test_image_that_is_a_reference_or_unreadable_is_not_scored(patches, tmp_path):
    images, classes = patches
    test = [*images[1::2], images[0].copy(), tmp_path / "gone.png"], [*classes[1::2], classes[0], classes[0]]
    found = evaluate(TextureClassifier(Descriptor()), images[::2], classes[::2], test=test)
    assert found.accuracy == TextureClassifier(Descriptor()).fit(images[::2], classes[::2]).score(
        images[1::2], classes[1::2]
    )
    assert "Not scored: 1 × is a copy of a reference." in found.notes
    assert "gone.png" in found.problems[0]


def test_pipelines_and_grid_search(patches):
    images, classes = patches
    pipeline = make_pipeline(TextureFeatures(Descriptor(contrast="var")), RidgeClassifier(1e-3))
    assert cross_val_score(pipeline, images, classes, cv=3).mean() > 0.5
    search = GridSearchCV(pipeline, {"texturefeatures__descriptor__contrast_bins": [2, 4]}, cv=3).fit(images, classes)
    assert len(search.best_estimator_[0].get_feature_names_out()) == 10 * next(iter(search.best_params_.values()))
    grid = {"descriptor__radius": [1, (2, 3)], "descriptor__variant": ["lbp", "ltp"], "k": [1, 3]}
    results = GridSearchCV(TextureClassifier(Descriptor()), grid, cv=3).fit(images, classes).cv_results_
    assert (
        results["mean_test_score"][-1]
        == cross_val_score(TextureClassifier(Descriptor("ltp", radius=(2, 3)), k=3), images, classes, cv=3).mean()
    )


def test_a_sweep_describes_each_image_once_and_its_nested_estimate_is_the_plain_one(patches, monkeypatch):
    images, classes = patches
    dataset = Dataset.of(images, classes)
    described, describe = [], PatternExtractor.describe
    monkeypatch.setattr(
        PatternExtractor, "describe", lambda own, pixels: described.append(own) or describe(own, pixels)
    )
    grid = Grid([Descriptor(), Descriptor("ltp")], [1, 2], ["chi2", "kl"], [Perturbation(), Perturbation(blur=1)])
    assert len(sweep(dataset, Settings(Descriptor()), grid, 4).rows) == 16
    assert len(described) == 4 * 2 * 36

    found = sweep(
        dataset, Settings(Descriptor()), Grid([Descriptor(), Descriptor(contrast="var", contrast_bins=2)], [1, 2]), 4
    )
    models = [TextureClassifier(**vars(row.settings)) for row in found.rows]
    folds, right = evaluate(models[0], images, classes, 4).folds, 0
    for fold in range(4):
        train, test = ([images[n] for n in np.flatnonzero(which)] for which in (folds != fold, folds == fold))
        known, inner = classes[folds != fold], PredefinedSplit(folds[folds != fold])
        best = max(models, key=lambda model: (cross_val_predict(model, train, known, cv=inner) == known).sum())
        right += (best.fit(train, known).predict(test) == classes[folds == fold]).sum()
    assert found.nested[Perturbation()] == pytest.approx(right / 36)
    with pytest.raises(ValueError, match="would have 4,000"):
        sweep(dataset, Settings(Descriptor()), Grid([Descriptor()] * 40, range(1, 101)))


def test_an_image_unlike_every_reference_is_flagged(photographs, rng):
    tiles = [(image[top : top + 128, :256], name) for name, image in photographs.items() for top in (0, 128, 256)]
    model = TextureClassifier.preset().fit(*zip(*tiles, strict=True))
    queries = [photographs["grass"][384:, 256:], photographs["brick"][384:, :256], rng.random((128, 128)), np.eye(128)]
    assert [verdict.unlike for verdict in model.explain(queries)] == [False, False, True, True]


@pytest.mark.slow
def test_a_withheld_class_is_flagged_far_more_often_than_a_known_one():
    (references, classes), (queries, truth) = (map(np.array, data_sets.outex(part)) for part in ("train", "test"))
    shares = []
    with caching():
        for withheld in range(24):
            model = TextureClassifier.preset().fit(references[classes != withheld], classes[classes != withheld])
            flagged = model.novelty(queries[::5]) > 1
            shares.append([flagged[chosen].mean() for chosen in (truth[::5] != withheld, truth[::5] == withheld)])
    known, strangers = np.mean(shares, axis=0)
    print("Outex images flagged: of known classes", known, "of a withheld class", strangers)
    assert strangers > 5 * known


@pytest.mark.slow
def test_steel_references_flag_other_textures_and_noise(rng):
    references, classes, queries, _ = recognition.neu()
    model = TextureClassifier.preset().fit(references, classes)
    shares = {
        "steel": np.mean(model.novelty(queries) > 1),
        "noise": np.mean(model.novelty(rng.random((20, 200, 200))) > 1),
    }
    for name, step in (
        ("sipi-rotated", 1),
        ("kth-tips", 4),
        ("kylberg", 1),
        ("usptex", 3),
        ("curet", 1),
        ("outex-tc10", 20),
    ):
        files = find_images([data_sets.find(f"data/{name}")]).files[::step]
        shares[name] = np.mean(model.novelty([read_image(file)[:200, :200] for file in files]) > 1)
    print(shares)
    assert shares.pop("steel") < 0.08
    assert np.mean(list(shares.values())) >= 0.9
