import warnings

import numpy as np
import pytest

from lbpstudio import Descriptor, TextureClassifier, estimate_scale, read_image
from lbpstudio.experiments.papers import scale_change
from lbpstudio.images import resampling
from lbpstudio.images.sample import load
from lbpstudio.models.settings import ScaleWarning
from lbpstudio.project.folders import find_images
from tests import data_sets

pytestmark = pytest.mark.filterwarnings("ignore::lbpstudio.models.settings.ScaleWarning")


def view(image, zoom, top=0):
    return resampling.zoomed(load(image[top : top + 256]), zoom).grey[:160, :160]


@pytest.fixture(scope="module")
def near_and_far(photographs):
    names = list(photographs)
    return (
        [view(photographs[name], 0.7) for name in names],
        names,
        {zoom: [view(photographs[name], 0.7 * zoom, 256) for name in names] for zoom in (0.7, 2)},
    )


@pytest.mark.parametrize("variant", ["lbp", "ltp", "fuzzy", "clbp"])
def test_the_adapted_radius_follows_the_zoom(near_and_far, variant):
    references, names, queries = near_and_far
    model = TextureClassifier(Descriptor(variant), scale="adaptive", scale_method="centroid").fit(references, names)
    assert model.model_.matcher.base_scales == pytest.approx(
        [estimate_scale(own, "centroid").scale for own in references]
    )
    for zoom, images in queries.items():
        radii = [verdict.comparison.radii[own] for own, verdict in enumerate(model.explain(images))]
        assert np.median(radii) == pytest.approx(3 * zoom, rel=0.25)


def test_augmented_references_tell_the_zoom_in_any_grey_units(near_and_far):
    references, names, queries = near_and_far
    for gain in (np.uint8(1), np.uint16(257), 1 / 255):
        model = TextureClassifier.preset("robust").fit([image * gain for image in references], names)
        for zoom, images in queries.items():
            verdicts = list(model.explain([image * gain for image in images]))
            assert [verdict.winner for verdict in verdicts] == [0, 1, 2]
            found = np.median([verdict.comparison.zooms[verdict.winner] for verdict in verdicts])
            assert abs(np.log2(found / zoom)) < 0.3  # the copies are a quarter octave apart


def test_the_adaptive_method_says_when_its_assumptions_fail(photographs):
    grass, flat = photographs["grass"], np.zeros((99, 99))
    for references, message in (
        ([flat, grass], "No reference of a has a reliable"),
        ([view(grass, 1), view(grass, 4), grass], "spread over"),
    ):
        with pytest.warns(ScaleWarning, match=message):
            TextureClassifier(Descriptor(), scale="adaptive").fit(references, ["a"] * (len(references) - 1) + ["b"])
    model = TextureClassifier(Descriptor(), scale="adaptive", base_radius=20).fit([grass], ["a"])
    with pytest.warns(ScaleWarning, match="held at the limit"):
        model.predict([grass[:50, :50]])
    with pytest.raises(ValueError, match="cannot follow the scale"):
        TextureClassifier(Descriptor("census"), scale="adaptive").fit([grass], ["a"])


def test_per_pixel_radii_on_a_grating_are_its_one_scale():
    grating = np.tile(np.cos(np.arange(200) * 2 * np.pi / 13.3), (200, 1))
    model = TextureClassifier(Descriptor(), "intersection", scale="per-pixel").fit([grating], ["a"])
    found = model.model_.matcher.rows[0]
    assert np.abs(found - Descriptor(radius=3).histogram(grating)).sum() < 0.1


@pytest.fixture(scope="module")
def kth():
    return scale_change.kth_tips(find_images([data_sets.find("data/kth-tips")]).files)


@pytest.fixture(scope="module")
def kylberg():
    files = find_images([data_sets.find("data/kylberg")]).files
    return [read_image(file) for file in files], [file.parent.name for file in files]


def percent(name, data):
    with warnings.catch_warnings(action="ignore"):
        return 100 * scale_change.right_by_k(scale_change.methods()[name], data, 1)[:, 0]


@pytest.mark.slow
def test_adaptive_figures(kth, kylberg):
    simulated = scale_change.simulated(*kylberg)
    for data, peak, centroid in ((kth, 76, 82), (simulated, 97, 97)):
        assert percent("lbp, adaptive, peak", data).mean() >= peak
        assert percent("lbp, adaptive, centroid", data).mean() >= centroid
        for variant in ("ltp", "fuzzy"):
            assert percent(f"{variant}, adaptive, peak", data).mean() > percent(f"{variant}, fixed", data).mean()
    farthest = np.abs(simulated.octaves[~simulated.is_reference]) == 1
    assert (percent("lbp, adaptive, peak", simulated) - percent("lbp, fixed", simulated))[farthest].mean() >= 40
    octaves = np.log2([estimate_scale(image).scale for image in simulated.images]).reshape(-1, 9)
    error = np.median(np.abs(np.delete(octaves - octaves[:, 4:5] - np.arange(-4, 5) / 4, 4, axis=1)))
    print("median error in octaves", error)
    assert error <= 0.12


@pytest.mark.slow
def test_robust_figures(kth, kylberg):
    files, classes, unturned = map(np.array, data_sets.sipi())
    model = TextureClassifier.preset("robust")
    figures = [
        percent("robust preset", kth).mean(),
        percent("robust preset", scale_change.simulated(*kylberg, separate=True)).mean(),
        100 * model.fit(files[unturned], classes[unturned]).score(files[~unturned], classes[~unturned]),
        100 * model.fit(*data_sets.outex("train")).score(*data_sets.outex("test")),
    ]
    print(figures)
    assert (np.array(figures) >= (95, 95, 93, 99)).all()
