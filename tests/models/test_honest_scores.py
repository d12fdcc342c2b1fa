"""A score never counts an image that the model has in effect seen."""

import io

import numpy as np
import pytest
from PIL import Image

from lbpstudio import Dataset, Descriptor, Sample, TextureClassifier, evaluate
from lbpstudio.experiments.classify import classify
from lbpstudio.experiments.sweep import Grid, sweep
from lbpstudio.models.splits import stratified_folds

MODEL = TextureClassifier(Descriptor(radius=(1, 2), mapping="min"))


def as_jpeg(image):
    Image.fromarray(image).save(stream := io.BytesIO(), "JPEG", quality=90)
    return np.asarray(Image.open(stream))


COPIES = {
    "the same": np.copy,
    "flipped": np.fliplr,
    "quarter-turned": np.rot90,
    "16-bit": lambda image: image * np.uint16(257),
    "JPEG": as_jpeg,
    "cropped": lambda image: image[4:, 4:],
}


@pytest.fixture(scope="module")
def one_texture(photographs):
    """Tiles of one texture with arbitrary classes, so that an honest score is near a half."""
    tiles = photographs["gravel"][:480, :480].reshape(6, 80, 6, 80).swapaxes(1, 2).reshape(36, 80, 80)
    return list(tiles.copy()), np.random.default_rng(1).permutation(["a", "b"] * 18).tolist()


@pytest.mark.parametrize("kind", COPIES)
def test_copies_are_named_and_stay_in_one_fold(one_texture, kind):
    tiles, classes = one_texture
    images = tiles + [COPIES[kind](tile) for tile in tiles]
    for folds in (5, "leave-one-out"):
        result = evaluate(MODEL, images, classes * 2, folds)
        assert (result.folds[:36] == result.folds[36:]).all()
        assert result.accuracy < 0.72
        assert any(note.startswith("Copies") for note in result.notes)
    with pytest.raises(ValueError, match="every test image is a copy"):
        evaluate(MODEL, tiles, classes, test=(images[36:], classes))


def test_a_sweep_keeps_copies_together(one_texture):
    tiles, classes = one_texture
    dataset = Dataset.of(tiles + [tile.copy() for tile in tiles], classes * 2)
    assert max(sweep(dataset, MODEL.settings, Grid([Descriptor(), Descriptor("ltp")], [1, 2])).nested.values()) < 0.72


def test_letter_case_makes_no_other_patient_or_class(photographs):
    def tiles(patient, top):
        return [Sample(image[top : top + 90, :90], group=patient) for image in photographs.values()]

    classes = ["brick", "grass", "Gravel"]
    test = tiles("p1", 100) + tiles("p2", 200), ["Brick", "GRASS", "gravel"] * 2
    result = evaluate(MODEL, tiles("P1", 0), classes, test=test)
    assert result.confusion.tolist() == np.eye(3).tolist()
    assert result.flags[3:6] == ["shares a group or file with a reference"] * 3
    references, queries = (Dataset.of(*part).images for part in ((tiles("P1", 0), classes), (test[0], classes * 2)))
    summary = classify(Dataset(queries, references), MODEL.settings).summary
    assert summary.startswith("3 of 3 right (100.0%). Not scored: 3 × shares a group")


def test_images_of_a_class_with_no_references_count_in_the_headline(photographs):
    def tiles(name, top):
        return [photographs[name][top : top + 64, left : left + 64] for left in range(0, 512, 64)]

    references = Dataset.of([tile for top in range(0, 384, 64) for tile in tiles("grass", top)], ["good"] * 48)
    queries = Dataset.of(tiles("grass", 400) + tiles("brick", 0), ["good"] * 8 + ["defective"] * 8)
    summary = classify(Dataset(queries.images, references.images), MODEL.settings).summary
    assert " of 16 right" in summary
    assert "8 of the 8 of other classes, caught" in summary


@pytest.mark.parametrize("seed", range(20))
def test_two_patients_that_hold_a_whole_class_get_different_folds(seed):
    rng = np.random.default_rng(seed)
    patients = np.repeat(range(12), rng.integers(1, 30, 12))
    classes = rng.integers(0, 2, len(patients))
    classes[np.searchsorted(patients, [3, 7])] = 2
    folds = stratified_folds(classes, patients, 5, seed)
    assert len(set(folds[classes == 2])) == 2
    assert len(set(zip(patients, folds, strict=True))) == 12


def test_folds_share_out_each_class_evenly():
    classes = np.repeat(range(3), [50, 23, 7])
    folds = stratified_folds(classes, np.arange(80), 5, 0)
    assert all(np.ptp(np.bincount(folds[classes == number], minlength=5)) <= 1 for number in range(3))
    assert (folds != stratified_folds(classes, np.arange(80), 5, 1)).any()


def test_bad_lists_of_classes_are_refused(one_texture):
    tiles, classes = one_texture
    with pytest.raises(ValueError, match="each of the 20 images"):
        evaluate(MODEL, tiles[:20], classes[:21], test=(tiles[20:], classes[21:]))
    for missing in (np.nan, None):
        with pytest.raises(ValueError, match="class of image 2"):
            MODEL.fit(tiles[:3], ["a", "b", missing])
