"""A model gives the same answers whatever happens to its references, and converts or refuses every query."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone

from lbpstudio import Descriptor, Sample, TextureClassifier, TextureFeatures, evaluate, read_dataset, read_image
from lbpstudio.experiments.features import features
from lbpstudio.models.settings import PRESETS
from lbpstudio.project.bundled import bundled
from lbpstudio.runtime.cache import caching


@pytest.fixture(scope="module")
def tiles(photographs):
    cut = [(image[top : top + 96, :96], name) for name, image in photographs.items() for top in range(0, 400, 100)]
    return [tile for tile, _ in cut], [name for _, name in cut]


def test_a_pickled_model_needs_no_files(tmp_path):
    shutil.copytree(bundled("samples", "photographs"), tmp_path / "references")
    mosaic = read_image(bundled("samples", "mosaic.png"))
    model = TextureClassifier.preset().fit(sorted((tmp_path / "references").iterdir()), list("abc"))
    stored = pickle.dumps(model)
    expected = model.segment(mosaic, 36), [verdict.unlike for verdict in model.explain([mosaic, np.eye(99)])]
    shutil.rmtree(tmp_path / "references")
    model = pickle.loads(stored)
    assert str(tmp_path).encode() not in stored
    assert_array_equal(model.segment(mosaic, 36), expected[0])
    assert [verdict.unlike for verdict in model.explain([mosaic, np.eye(99)])] == expected[1]


def test_one_coarse_image_changes_no_others_features(tiles):
    samples = [Sample(tile, pixel_size=0.25) for tile in tiles[0]]
    fitted = TextureFeatures(Descriptor()).fit_transform([*samples, Sample(tiles[0][0][:40, :40], pixel_size=2)])
    assert_array_equal(fitted[:-1], Descriptor().histograms(tiles[0]))
    odd = [Sample(tiles[0][0].T[:40, :40] // 2, pixel_size=2), Sample(tiles[0][0][::-2, ::2])]
    notes = evaluate(TextureClassifier(Descriptor()), samples + odd, tiles[1] + ["brick"] * 2).notes
    assert (
        "Pixel size: 0.25 µm. Resampled to it: an array (2 µm). Of unknown size, and used as they are: an array."
        in notes
    )


def test_features_refuse_another_depth_as_the_classifier_does(tiles):
    fitted = TextureFeatures(Descriptor("ltp", threshold=5)).fit(tiles[0])
    with pytest.raises(ValueError, match=r"16-bit.*8-bit.*normalize"):
        fitted.transform([tiles[0][0] * np.uint16(257)])


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_take_any_mix_of_depths(tiles, preset):
    images, classes = tiles
    gains = [np.uint8(1), np.uint16(257), np.uint16(16), 1 / 255, np.uint16(257)]
    mixed = [image * gains[n % 5] for n, image in enumerate(images)]
    plain, other = (
        TextureClassifier.preset(preset).fit(given[::2], classes[::2]).class_distances(given[1::2])
        for given in (images, mixed)
    )
    assert_allclose(other, plain, rtol=0.05)


def test_a_query_takes_the_references_channel():
    files = sorted(bundled("samples", "tissue").glob("*/*-1.png"))
    model = TextureClassifier().fit([Sample(file, channel="eosin") for file in files], range(8))
    assert model.class_distances(files).diagonal().max() == 0


@pytest.mark.parametrize("preset", PRESETS)
def test_setting_the_parameters_again_changes_nothing(preset):
    model = TextureClassifier.preset(preset)
    assert clone(model).set_params(**model.get_params()).settings == model.settings


def test_a_generator_of_files_gives_every_row():
    assert len(TextureFeatures().fit_transform(bundled("samples", "photographs").glob("*.png"))) == 3


def test_a_strict_mask_is_judged_afresh_in_a_used_cache(tiles):
    thin = np.tile(np.arange(96) % 2 == 0, (96, 1))
    samples = [Sample(tiles[0][0], thin), *tiles[0][1:]]
    with caching():
        assert not evaluate(TextureClassifier(Descriptor()), samples, tiles[1]).problems
        assert len(evaluate(TextureClassifier(Descriptor(strict_mask=True)), samples, tiles[1]).problems) == 1


def test_the_library_leaves_the_host_program_unchanged():
    script = """
import warnings
from concurrent.futures import ThreadPoolExecutor
import numba, scipy.ndimage, scipy.special, sklearn.cluster, threadpoolctl, PIL.Image

def state():
    threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    return threads, PIL.Image.MAX_IMAGE_PIXELS, list(warnings.filters)

threadpoolctl.threadpool_limits(2)
before = state()
import lbpstudio, lbpstudio.cli.commands
from lbpstudio.project.bundled import bundled
files = sorted(bundled("samples", "photographs").iterdir())
model = lbpstudio.TextureClassifier().fit(files, range(3))
list(ThreadPoolExecutor(3).map(model.segment, files, (24, 36, 48)))
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_file_with_a_bar_gets_one_answer_and_a_bare_array_is_taken_as_it_is(tmp_path, photographs):
    barred = np.pad(photographs["grass"][:200], ((0, 60), (0, 0)))
    Image.fromarray(barred).save(file := tmp_path / "barred.png")
    rows = TextureFeatures(Descriptor()).fit_transform([file, barred, Sample(file, skip_background=False)])
    assert_array_equal(rows[0], features(read_dataset(file), TextureClassifier(Descriptor()).settings).values[0])
    assert_allclose(rows[0], Descriptor().histogram(barred[:200]), atol=0.002)
    assert_array_equal(rows[1:], [Descriptor().histogram(barred)] * 2)


def test_a_class_is_never_background(tmp_path):
    tiles = {name: sorted(bundled("samples", "tissue", name).iterdir()) for name in ("empty", "tumor", "stroma")}
    halves = [np.vstack([read_image(file) for file in tiles[name]]) for name in ("empty", "tumor")]
    Image.fromarray(np.hstack([halves[0], halves[0][::-1], halves[1], halves[1][::-1]])).save(
        file := tmp_path / "half.png"
    )
    with_glass = TextureClassifier.preset().fit(tiles["empty"] + tiles["tumor"], np.repeat(["empty", "tumor"], 3))
    assert_allclose(with_glass.texture_map(file).areas / (450 * 600), 0.5, atol=0.04)
    without = TextureClassifier.preset().fit(tiles["stroma"] + tiles["tumor"], np.repeat(["stroma", "tumor"], 3))
    assert_allclose(without.texture_map(file).areas.sum() / (450 * 600), 0.5, atol=0.06)
