import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from lbpstudio import Descriptor, Sample, TextureClassifier, evaluate
from lbpstudio.experiments.papers.scale_change import kth_tips
from lbpstudio.images import duplicates
from lbpstudio.images.regions import Ellipse
from lbpstudio.models.maps.pixel_model import PixelModel, map_spec
from lbpstudio.project.folders import find_images
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import thread_count
from tests import data_sets
from tests.benchmarks.measuring import (
    extra_memory,
    once,
    peer_histogram,
    peer_recipe,
    photograph,
    python,
    row,
    seconds,
    threads,
)
from tests.micrographs import marked
from tests.mosaics import mosaics

PEER_SCRIPT = """
import sys, pathlib, numpy as np
from PIL import Image
from skimage.feature import local_binary_pattern
rows = []
for file in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    labels = local_binary_pattern(np.asarray(Image.open(file).convert("L")), 24, 3, "uniform")[3:-3, 3:-3]
    rows.append(np.bincount(labels.astype(int).ravel(), minlength=26) / labels.size)
np.savetxt(sys.argv[2], rows, delimiter=",")
"""


def time_outex():
    """Outex TC10 at (24, 3), from files, against a scikit-image script"""
    (train, classes), (test, _) = data_sets.outex("train"), data_sets.outex("test")

    def peer():
        known, queries = (
            np.array([peer_histogram(np.asarray(Image.open(file).convert("L")), 24, 3) for file in files])
            for files in (train, test)
        )
        return [((known - query) ** 2 / (known + query + 1e-12)).sum(axis=1).argmin() for query in queries]

    def ours():
        return TextureClassifier(Descriptor(points=24, radius=3)).fit(train, classes).predict(test)

    theirs = once(peer)
    with threads(1):
        one = seconds(ours)
    row("to predictions", "1 thread", theirs / one, "2 threads", theirs / seconds(ours))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "a.csv")
        command = seconds(
            partial(python, "-m", "lbpstudio", "features", train[0].parent, "--points=24", "--radius=3", "-o", out)
        )
        row(
            "lbpstudio features, with start-up",
            once(partial(python, "-c", PEER_SCRIPT, train[0].parent, out)) / command,
            "seconds",
            command,
        )


def time_robust():
    """KTH-TIPS, as a multiple of the time of scikit-image's three usual label maps"""
    warnings.simplefilter("ignore")
    data = kth_tips(find_images([data_sets.find("data/kth-tips")]).files)
    (references, classes), (queries, _) = data.chosen(data.is_reference), data.chosen(~data.is_reference)
    peer = once(lambda: [peer_recipe(image) for image in data.images])
    row(
        "robust, fit and classify",
        seconds(lambda: TextureClassifier.preset("robust").fit(references, classes).predict(queries)) / peer,
    )
    for count in (1, 10, 90):
        model = TextureClassifier(Descriptor(mapping="none"), "intersection", scale="adaptive").fit(
            references, np.arange(90) * count // 90
        )
        with threads(1):
            row(
                f"an adaptive query, {count} classes, 1 thread",
                seconds(partial(model.predict, queries[::6])) / 120 / (peer / 810),
            )


def time_default():
    """the default preset, as a multiple of the time of scikit-image's three usual label maps of the same images"""
    row("images", "references", "fit", "extra MB", "five folds / fit", "a query", "one query alone")
    for name in ("neu", "usptex"):
        files = find_images([data_sets.find(f"data/{name}")]).files
        tiles = [np.asarray(Image.open(file).convert("L" if name == "neu" else "RGB"))[:128, :128] for file in files]
        labels = [file.parent.name if name == "neu" else file.name[:3] for file in files]
        rng = np.random.default_rng(0)
        peer = seconds(lambda: [peer_recipe(np.atleast_3d(tile)[..., 0]) for tile in tiles[:20]]) / 20  # noqa: B023
        for count in (600, 6000):
            # Each is a patchwork of four tiles of one class, so that no two are copies.
            classes = [labels[n % len(labels)] for n in range(count)]
            images = [patchwork(tiles, np.flatnonzero(np.array(labels) == label), rng) for label in classes]
            model = TextureClassifier.preset()
            fit, megabytes = extra_memory(partial(model.fit, images, classes))
            folds = once(partial(evaluate, model, images, classes))
            queries, alone = (
                seconds(partial(model.predict, tiles[:200])) / 200,
                seconds(partial(model.predict, tiles[:1])),
            )
            row(name, count, fit / count / peer, megabytes, folds / fit, queries / peer, alone / peer)


def patchwork(tiles, choices, rng):
    def quarter():
        top, left = rng.integers(0, 64, 2)
        return np.rot90(tiles[rng.choice(choices)][top : top + 64, left : left + 64], rng.integers(4))

    return np.vstack([np.hstack([quarter(), quarter()]) for _ in range(2)])


def time_copies():
    """the share of an evaluation of 20,000 files with the fast preset that goes into finding copies"""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{n}.png") for n in range(20_000)]
        for n, file in enumerate(files):
            noise = gaussian_filter(rng.standard_normal((128, 128)), 0.6 + n % 10 / 5)
            Image.fromarray((128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8)).save(file, compress_level=1)
        work = partial(evaluate, TextureClassifier.preset("fast"), files, np.arange(len(files)) % 10)
        with_search = once(work)
        none = duplicates.fingerprint(np.zeros((9, 9)))
        with mock.patch.multiple(duplicates, fingerprint=lambda _: none, find_duplicates=lambda *_: []):
            without = once(work)
    row("seconds", with_search, "without the search", without, "added", with_search / without - 1)


def time_segment():
    """a five-class map of 1024² from strokes, in seconds, beside scikit-image's multiscale features with a forest"""
    from skimage.feature import multiscale_basic_features
    from skimage.future import fit_segmenter, predict_segmenter
    from sklearn.ensemble import RandomForestClassifier

    image, truth = (np.tile(part, (2, 2)) for part in next(mosaics("kylberg"))[:2])
    strokes = (truth + 1) * ((np.arange(1024) - 58) % 240 < 5)[:, None]
    forest = RandomForestClassifier(50, max_depth=10, max_samples=0.05, n_jobs=thread_count())
    describe = partial(multiscale_basic_features, image, sigma_min=1, sigma_max=16, workers=thread_count())
    described = describe()
    features, training = once(describe), once(partial(fit_segmenter, strokes, described, forest))
    prediction = once(partial(predict_segmenter, described, forest))

    def learn():
        references, classes = marked(image, strokes)
        return PixelModel.fit(references, classes, np.arange(len(classes)), map_spec(references, classes))

    model, other = learn(), Sample(image[::-1].copy())
    mapping = seconds(partial(model.texture_map, other))
    with caching():
        stroke = seconds(lambda: learn().texture_map(Sample(image)))
    row("task", "ours", "forest", "times as fast")
    for name, ours, peer in ("map an image", mapping, features), ("stroke to map", stroke, training):
        row(name, ours, peer + prediction, (peer + prediction) / ours)
    for side in (2048, 6144):
        large = Sample(np.tile(image, (side // 1024,) * 2))
        row(f"{side}², seconds and extra MB", *extra_memory(partial(model.texture_map, large)))


def time_region():
    """the histogram of a 100² region after a move, in ms"""
    descriptor = TextureClassifier.preset("fast").descriptor
    with tempfile.TemporaryDirectory() as folder, caching():
        for side in (512, 8192):
            np.save(path := Path(folder, f"{side}.npy"), photograph(side))
            sample = Sample(path, Ellipse(200, 200, 100, 100), skip_background=True)
            row(f"{side}² image", 1000 * seconds(partial(descriptor.histogram, sample)))


def time_leave_one_out():
    """over 32² patches with the fast preset; the whole matrix of 10,000 would be 800 MB"""
    source, rng = photograph(512), np.random.default_rng(0)
    row("images", "seconds", "extra MB")
    for count in (20, 1000, 10_000):
        images = [source[top : top + 32, left : left + 32].copy() for top, left in rng.integers(0, 480, (count, 2))]
        row(
            count,
            *extra_memory(
                partial(evaluate, TextureClassifier.preset("fast"), images, np.arange(count) % 10, "leave-one-out")
            ),
        )
