import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from skimage import measure

from lbpstudio import Descriptor, Perturbation, Sample, TextureClassifier
from lbpstudio.images import resampling
from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle, Stroke
from lbpstudio.images.sample import load
from lbpstudio.project.bundled import bundled
from lbpstudio.runtime.arrays import Box

SHAPES = [
    Rectangle(-5, 30, 90, 60),
    Ellipse(100, 200, 81, 50),
    Polygon(((300, 300), (520, 330), (350, 380), (400, 500))),
    Brush((Stroke(((50, 400), (150, 450)), 20), Stroke(((100, 380), (100, 470)), 4, erases=True))),
]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: type(shape).__name__)
def test_a_region_is_its_mask_at_the_cost_of_its_own_size(shape, photographs):
    image, descriptor = photographs["grass"], TextureClassifier.preset().descriptor
    mask = shape.paint(Box.of(image.shape))
    assert_allclose(descriptor.histogram(Sample(image, shape)), descriptor.histogram(image, mask))
    assert Sample(image, shape).load(descriptor.margin).grey.size < image.size / 4
    assert_allclose(
        descriptor.histogram(Sample(image, Rectangle(120, 90, 50, 50), crop=(20, 0, 30, 9))),
        descriptor.histogram(image, Rectangle(120, 90, 50, 50)),
    )


def test_shapes_cover_the_right_pixels():
    box = Box(0, 600, 0, 600)
    centers = np.argwhere(np.ones(box.shape))[:, ::-1] + 0.5 - (1e-6, 0)
    assert_array_equal(SHAPES[2].paint(box).ravel(), measure.points_in_poly(centers, SHAPES[2].corners))
    assert SHAPES[1].paint(box).sum() == pytest.approx(np.pi * 81 * 50 / 4, rel=0.01)
    assert SHAPES[3].paint(box)[425, [80, 100]].tolist() == [True, False]
    with pytest.raises(ValueError, match="outside the image"):
        Sample(np.ones((9, 9)), Rectangle(20, 20, 5, 5)).load(3)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25}}, 0.25),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}}, None),
        ({"imagej": True, "resolution": (2.5, 2.5), "metadata": {"unit": "micron"}}, 0.4),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "\\u00B5m"}}, 0.5),
        ({"imagej": True, "resolution": (300, 300), "metadata": {"unit": "inch"}}, None),
        ({"resolution": (300, 300)}, None),
        ({"extratags": [(34682, "s", 0, "[Scan]\r\nPixelWidth=4.1e-009\r\nPixelHeight=4.1e-009\r\n", True)]}, 0.0041),
        ({"extratags": [(34118, "s", 0, "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 12.5 nm\r\n", True)]}, 0.0125),
    ],
)
def test_pixel_size_comes_from_microscope_tags_alone(tmp_path, texture, options, size):
    tifffile.imwrite(tmp_path / "a.tif", texture, **options)
    assert Sample(tmp_path / "a.tif").known_pixel_size == size
    assert Sample(tmp_path / "a.tif", pixel_size=3).known_pixel_size == 3


def test_magnification_is_not_what_gets_classified(photographs):
    def shrunk(name, by):
        return resampling.zoomed(load(photographs[name]), 1 / by).grey

    references, queries = [("grass", 1), ("gravel", 2)], [("gravel", 1), ("grass", 2), ("grass", 3), ("gravel", 3)]
    own_class, distances = [1, 0, 0, 1], []
    for known in (False, True):
        given = [
            [Sample(shrunk(name, by), pixel_size=by * known or None) for name, by in own]
            for own in (references, queries)
        ]
        model = TextureClassifier.preset("fast").fit(given[0], ["grass", "gravel"])
        distances.append(model.class_distances(given[1])[range(4), own_class])
    assert model.predict(given[1]).tolist() == [name for name, _ in queries]
    assert (distances[1][:2] < 0.1 * distances[0][:2]).all()
    assert (distances[1][2:] < distances[0][2:]).all()  # enlarged, they still lack the references' finest detail


def test_concatenated_channels():
    file = bundled("samples", "tissue", "tumor", "tumor-1.png")
    each = [Descriptor().histogram(Sample(file, channel=name)) for name in ("red", "hematoxylin")]
    assert_allclose(Descriptor().histogram(Sample(file, channel=("red", "hematoxylin"))), np.concatenate(each) / 2)
    model = TextureClassifier(Descriptor()).fit([Sample(file, channel=("red", "green"))], ["tumor"])
    with pytest.raises(ValueError, match="channels chosen"):
        model.predict([Sample(file, channel="red")])


@pytest.mark.parametrize("degrees", [7, 45, -100, 163])
def test_a_rotation_has_no_fill_and_turns_counterclockwise(degrees):
    ramp = np.tile(np.arange(1000.0, 1200), (120, 1))
    turned = Perturbation(rotation=degrees).apply(load(ramp)).grey
    assert turned.min() >= 1000
    down, right = np.gradient(turned)
    assert_allclose(np.degrees(np.arctan2(-down.mean(), right.mean())), degrees, atol=0.1)


def test_perturbations_are_seeded_and_keep_the_type(texture):
    def changed(**values):
        return Sample(texture, perturbation=Perturbation(**values)).load().grey

    assert_array_equal(changed(rotation=90), np.rot90(texture))
    assert_array_equal(changed(brightness=0.2), np.minimum(texture.astype(int) + 51, 255))
    assert_array_equal(changed(gamma=2), np.rint(255 * (texture / 255) ** 2))
    assert_array_equal(changed(noise=0.02), changed(noise=0.02))
    assert (changed(noise=0.02, seed=1) / 1 - texture).std() == pytest.approx(5.1, rel=0.1)
    assert changed(zoom=0.5).shape == (24, 30)
    with pytest.raises(ValueError, match="zoom must be"):
        Perturbation(zoom=0)
