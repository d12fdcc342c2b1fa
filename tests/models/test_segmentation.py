import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.optimize import linear_sum_assignment

from lbpstudio import Descriptor, Sample, TextureClassifier, read_image
from lbpstudio.images.regions import Brush, Rectangle, Stroke
from lbpstudio.models.maps import features, mapper
from lbpstudio.models.maps.clusters import cluster_map
from lbpstudio.models.maps.likeness import likeness_map
from lbpstudio.project.bundled import bundled
from lbpstudio.project.entries import unzip
from lbpstudio.project.reading import read_dataset
from tests import data_sets, micrographs
from tests.mosaics import layout, mosaics


def matched_share(labels, truth):
    table = np.histogram2d(labels.ravel(), truth.ravel(), np.arange(9))[0]
    return table[linear_sum_assignment(-table)].sum() / truth.size


@pytest.fixture(scope="module")
def halves(photographs):
    """A mosaic of the photographs' lower halves, its labels, and the upper halves."""
    truth = layout(np.random.default_rng(0), curved=True)[128:384] % 3
    return (
        np.choose(truth, [image[256:] for image in photographs.values()]),
        truth,
        [image[:256] for image in photographs.values()],
    )


@pytest.fixture(scope="module")
def model(halves):
    return TextureClassifier.preset("fast").fit(halves[2], list("abc"))


def test_a_mosaic_is_mapped_and_doubted_where_it_is_wrong(halves, model):
    mosaic, truth, _ = halves
    texture_map = model.texture_map(mosaic)
    right = texture_map.labels == truth
    assert texture_map.classes == ("a", "b", "c")
    assert right.mean() > 0.93
    assert texture_map.confidence[~right[::4, ::4]].mean() < 0.7 * texture_map.confidence[right[::4, ::4]].mean()
    assert texture_map.unlike_share < 0.03
    assert texture_map.nbytes < 1.25 * texture_map.labels.nbytes
    assert model.segment(mosaic[:5, :7]).shape == (5, 7)
    with pytest.raises(ValueError, match="window must be"):
        model.segment(mosaic, 2)


def test_an_image_of_another_depth_maps_the_same(halves, model):
    for image in (halves[0] * np.uint16(257), halves[0] / 255):
        assert np.mean(model.segment(image) == model.segment(halves[0])) > 0.999


def test_what_is_left_out_has_no_class_and_no_effect(halves, model):
    mosaic, mask = halves[0], np.tile(np.arange(512) < 451, (256, 1))
    texture_map = model.texture_map(Sample(mosaic, mask))
    assert_array_equal(texture_map.labels < 0, ~mask)
    assert texture_map.areas.sum() == mask.sum()
    assert_array_equal(model.segment(Sample(np.where(mask, mosaic, np.uint8(9)), mask)), texture_map.labels)
    assert_array_equal(model.segment(np.where(mask, mosaic, np.nan)), texture_map.labels)


def test_a_strange_texture_is_flagged(halves, model):
    spoiled = halves[0].copy()
    spoiled[:, :150] = np.arange(150) % 2 * 255
    unlike = model.texture_map(spoiled).unlike
    assert unlike[:, :25].all()
    assert unlike[:, 55:].mean() < 0.05


def test_tiles_give_the_whole_images_map(halves, monkeypatch):
    mosaic, truth = (np.tile(image, (1, 2))[:201, :999] for image in halves[:2])
    strokes = (truth + 1) * (np.arange(201) % 90 < 3)[:, None]
    model = TextureClassifier.preset("classic").fit(*micrographs.marked(mosaic, strokes))
    whole = model.texture_map(mosaic)
    monkeypatch.setattr(mapper, "tiles_of", partial(features.tiles_of, side=128))
    tiled = model.texture_map(mosaic)
    assert_array_equal(tiled.labels, whole.labels)
    assert_array_equal(tiled.unlike, whole.unlike)
    assert_allclose(tiled.confidence, whole.confidence, atol=1e-3)


def test_a_pickled_model_trains_once_and_needs_no_files(halves, tmp_path, monkeypatch):
    mosaic, truth, _ = halves
    Image.fromarray(mosaic).save(path := tmp_path / "mosaic.png")
    masks = [(truth == n) & (np.arange(256) % 90 < 3)[:, None] for n in range(3)]
    content = pickle.dumps(TextureClassifier.preset("fast").fit([Sample(path, mask) for mask in masks], range(3)))
    path.unlink()
    model = pickle.loads(content)
    labels = model.segment(mosaic)
    assert all((labels[mask] == n).all() for n, mask in enumerate(masks))
    monkeypatch.setattr(mapper.Mapper, "train", None)
    assert_array_equal(model.segment(mosaic), labels)


@pytest.mark.parametrize("preset", ["default", "robust"])
def test_a_dab_and_a_hairline_on_the_edge_are_references(photographs, preset):
    image = np.hstack([photographs["brick"][:150, :150], photographs["grass"][:150, :150]])
    regions = Brush((Stroke(((60, 70),), 1),)), Rectangle(180, 0, 100, 1)
    labels = TextureClassifier.preset(preset).fit([Sample(image, one) for one in regions], [0, 1]).segment(image)
    assert np.mean(labels == np.arange(300) // 150) > 0.75


def test_direction_counts_if_the_descriptor_sees_it(photographs):
    brick = photographs["brick"]
    model = TextureClassifier(Descriptor(mapping="u2")).fit([brick[:200, :200], brick[:200, :200].T], [0, 1])
    labels = model.segment(np.hstack([brick[300:, 300:], brick[300:, 300:].T]))
    assert np.mean(labels == np.arange(424) // 212) > 0.9


def test_color_is_used_and_a_grey_image_still_maps(photographs):
    image = np.dstack([photographs["grass"][:128, :256]] * 3)
    image[:, :128, 0] //= 2
    image[:, 128:, 2] //= 2
    model = TextureClassifier.preset("fast").fit([Sample(image, Rectangle(x, 60, 40, 5)) for x in (30, 180)], [0, 1])
    assert np.mean(model.segment(image[:, ::-1]) == 1 - np.arange(256) // 128) > 0.97
    assert model.segment(image[..., 1]).min() >= 0


def test_clusters_and_likeness(halves):
    mosaic, truth, _ = halves
    clusters = cluster_map(Sample(mosaic), 3)
    assert matched_share(clusters.labels, truth) > 0.9
    assert clusters.classes == ("Texture 1", "Texture 2", "Texture 3")
    assert cluster_map(Sample(np.zeros((40, 40))), 3).areas.max() == 1600
    values, step = likeness_map(Sample(mosaic), Sample(halves[2][0]))
    like = truth[::step, ::step] == 0
    assert 0 <= values[~like].mean() < 0.3 < 0.6 < values[like].mean() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("name", "released"), [("sipi-rotated", 0.933), ("kylberg", 0.966)])
def test_five_texture_mosaics(name, released):
    shares = [
        (TextureClassifier.preset().fit(references, range(5)).segment(mosaic) == truth).mean()
        for mosaic, truth, references in mosaics(name)
    ]
    print(name, np.mean(shares), min(shares))
    assert np.mean(shares) >= released


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "least"), [(micrographs.from_labelled_images, 62), (micrographs.from_strokes, 68)]
)
def test_steel_micrographs(protocol, least):
    right, overlaps = protocol(micrographs.ours, micrographs.steel())
    print(protocol.__name__, right, overlaps.mean(), overlaps)
    assert overlaps.mean() >= least


@pytest.mark.slow
def test_five_clusters_in_the_outex_mosaics():
    folder = data_sets.find("data/outex-us")
    truth = np.unique(read_image(folder / "gt.png"), return_inverse=True)[1]
    shares = [matched_share(cluster_map(Sample(file), 5).labels, truth) for file in sorted(folder.glob("mosaics/*"))]
    print(np.mean(shares), min(shares))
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
