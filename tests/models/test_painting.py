"""Maps from brush strokes, as the window makes them."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from lbpstudio import Sample
from lbpstudio.experiments.fitting import fit_map
from lbpstudio.images.regions import Brush, Rectangle, Stroke
from lbpstudio.models.maps.features import Features
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import Cancelled, Task
from tests.micrographs import correction, marked
from tests.mosaics import layout


def references(samples, classes):
    pairs = zip(samples, classes, strict=True)
    return Dataset((), tuple(LabelledImage(Entry(sample, f"example {name}"), str(name)) for sample, name in pairs))


def map_from(image, strokes):
    return fit_map(references(*marked(image, strokes)))[0].texture_map(Sample(image))


@pytest.fixture(scope="module")
def scene(photographs):
    """A mosaic, its labels from 1, and one short stroke in each class."""
    truth = layout(np.random.default_rng(0), curved=True) % 3 + 1
    strokes = np.zeros_like(truth)
    for number in (1, 2, 3):
        strokes[correction(np.where(truth == number, 0, truth), truth)[0]] = number
    return np.choose(truth - 1, list(photographs.values())), truth, strokes


def test_corrections_converge_and_leave_distant_sure_areas_alone(scene, monkeypatch):
    image, truth, strokes = scene[0], scene[1], scene[2].copy()
    with caching():
        first = before = map_from(image, strokes)
        monkeypatch.setattr(Features, "_compute", None)  # a new stroke describes nothing again
        for _ in range(8):
            stroke, number = correction(before.labels + 1, truth)
            strokes[stroke] = number
            after, away = map_from(image, strokes), distance_transform_edt(~stroke)
            assert (after.labels[strokes > 0] + 1 == strokes[strokes > 0]).all()
            assert np.mean(after.labels[(away < 12) & (truth == number)] + 1 == number) > 0.7
            distant = (away[::4, ::4] > 100) & (before.confidence > 0.8)
            assert np.mean((after.labels != before.labels)[::4, ::4][distant]) < 0.02
            before = after
    assert np.mean(after.labels + 1 != truth) < min(0.05, np.mean(first.labels + 1 != truth) / 2)


@pytest.mark.parametrize("factor", [np.uint16(16), np.uint16(257), 1 / 255])
def test_grey_units_do_not_matter(scene, factor):
    image, _, strokes = scene
    assert np.mean(map_from(image * factor, strokes).labels == map_from(image, strokes).labels) > 0.998


def test_the_larger_example_of_one_texture_does_not_take_it_all(photographs):
    regions = Rectangle(20, 20, 250, 250), Brush((Stroke(((350, 400), (480, 420)), 5),))
    images = [np.rot90(photographs[name], turns) for name in ("grass", "gravel") for turns in (0, 2)]
    models = [fit_map(references([Sample(image, one) for one in regions], "ab"))[0] for image in images]
    shares = [model.texture_map(Sample(image)).labels.mean() for model, image in zip(models, images, strict=True)]
    assert 0.25 < np.mean(shares) < 0.75


def test_unusable_references_are_named_and_the_rest_go_on(scene, tmp_path):
    image = scene[0]
    samples = [Sample(image, Rectangle(x, 0, 1, 1)) for x in (0, 511, 600)] + [Sample(tmp_path / "gone.png")]
    model, dataset = fit_map(references(samples, "abcd"))
    assert model.classes == ("a", "b")
    assert "outside the image" in dataset.problems[0]
    assert "gone.png" in dataset.problems[1]
    assert model.texture_map(Sample(image)).labels[0, [0, 511]].tolist() == [0, 1]
    with pytest.raises(ValueError, match="no usable references"):
        fit_map(references(samples[2:], "cd"))
    task = Task()
    task.cancelled = True
    with task.running(), pytest.raises(Cancelled):
        model.texture_map(Sample(image))
