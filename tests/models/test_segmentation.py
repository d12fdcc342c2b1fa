import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from lbpstudio import Descriptor, Sample, TextureClassifier
from lbpstudio.project.bundled import bundled
from lbpstudio.project.entries import unzip
from lbpstudio.project.reading import read_dataset
from tests.mosaics import layout, mosaics


@pytest.fixture(scope="module")
def halves(photographs):
    """A mosaic of the photographs' lower halves, its labels, and the upper halves."""
    truth = layout(np.random.default_rng(0), curved=True)[128:384] % 3
    return (
        np.choose(truth, [image[256:] for image in photographs.values()]),
        truth,
        [image[:256] for image in photographs.values()],
    )


@pytest.mark.parametrize(
    "model",
    [
        TextureClassifier.preset(),
        TextureClassifier.preset("robust"),
        TextureClassifier(Descriptor("ltp", radius=(1, 3), normalize=True), "chi2"),
        TextureClassifier(Descriptor(radius=(1, 3), mapping="dominant", contrast="var"), "kl"),
    ],
)
def test_a_mosaic_is_mapped(halves, model):
    mosaic, truth, references = halves
    assert (model.fit(references, range(3)).segment(mosaic) == truth).mean() > 0.8


def test_masks_units_threads_and_strangers(halves, monkeypatch, rng):
    mosaic, _, references = halves
    model = TextureClassifier.preset().fit(references, list("abc"))
    found = model.texture_map(mosaic, 36)
    monkeypatch.setenv("LBPSTUDIO_THREADS", "1")
    assert_array_equal(model.segment(mosaic, 36), found.labels)
    deep = TextureClassifier.preset().fit([image * np.uint16(257) for image in references], list("abc"))
    assert (deep.segment(mosaic * np.uint16(257), 36) == found.labels).mean() > 0.999
    assert found.unlike_share < 0.03
    spoiled, mask = mosaic.copy(), np.tile(np.arange(512) < 450, (256, 1))
    spoiled[:, :150] = np.arange(150) % 2 * 255
    found = model.texture_map(Sample(spoiled, mask))
    assert_array_equal(found.labels < 0, ~mask)
    assert found.areas.sum() == mask.sum()
    assert found.unlike[:, :15].all()
    assert found.unlike[:, 25:50].mean() < 0.1
    assert model.segment(mosaic[:5, :7]).shape == (5, 7)
    with pytest.raises(ValueError, match="window must be"):
        model.segment(mosaic, 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sipi-rotated", "kylberg"])
def test_five_texture_mosaics(name):
    shares = [
        (TextureClassifier.preset().fit(references, range(5)).segment(mosaic) == truth).mean()
        for mosaic, truth, references in mosaics(name)
    ]
    print(name, np.mean(shares), min(shares))
    assert np.mean(shares) >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("channel", [None, ("hematoxylin", "eosin")])
def test_a_mosaic_of_tissue_tiles(channel):
    """Each class's three tiles take turns in a 2 × 4 mosaic, with the other two as references."""
    samples, classes = unzip(read_dataset(bundled("samples", "tissue")).images)
    truth, shares = np.arange(8).reshape(2, 4).repeat(150, 0).repeat(150, 1), []
    for held in range(3):
        tiles = np.array([Image.open(sample.path) for sample in samples[held::3]])
        mosaic = tiles.reshape(2, 4, 150, 150, 3).swapaxes(1, 2).reshape(300, 600, 3)
        known = [n for n in range(24) if n % 3 != held]
        model = TextureClassifier.preset().fit(
            [Sample(samples[n].path, channel=channel) for n in known], [classes[n] for n in known]
        )
        shares.append((model.segment(Sample(mosaic, channel=channel)) == truth).mean())
    print(channel, np.mean(shares))
    assert np.mean(shares) > 2 / 8
