import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage.color import rgb2hed

from lbpstudio import Perturbation, Sample, read_image
from lbpstudio.images.channels import luma
from lbpstudio.images.regions import Ellipse
from lbpstudio.project.bundled import bundled

TILE = bundled("samples", "tissue", "tumor", "tumor-1.png")


@pytest.fixture
def rgb():
    return np.asarray(Image.open(TILE))


@pytest.mark.parametrize(("position", "stain"), list(enumerate(["hematoxylin", "eosin"])))
def test_a_stain_is_scikit_images_but_for_its_white_and_its_clipping(rgb, position, stain):
    expected = rgb2hed(rgb)[..., position]
    assert np.ptp((read_image(TILE, channel=stain) - expected)[(expected > 0) & rgb.all(axis=2)]) < 1e-6


@pytest.mark.parametrize("gain", [np.uint16(16), np.uint16(257), 235 / 255**2, np.int32(1000)])
def test_a_stain_does_not_depend_on_the_depth_and_is_never_clipped(tmp_path, rgb, gain):
    tifffile.imwrite(tmp_path / "a.tif", rgb * gain, photometric="rgb")
    eosin = read_image(tmp_path / "a.tif", channel="eosin")
    assert_allclose(eosin, read_image(TILE, channel="eosin"), atol=1e-6)
    assert np.unique(eosin, return_counts=True)[1].max() < eosin.size / 100


def test_glass_has_no_stain(rgb):
    slide = np.hstack([rgb.clip(0, 235), np.full_like(rgb, 235)])
    assert_allclose(Sample(slide, channel="hematoxylin").load().grey[:, 150:], 0, atol=1e-7)


def test_color_is_kept_only_when_asked_for(rgb):
    for source in (TILE, rgb, np.dstack([rgb, np.full_like(rgb[..., 0], 255)])):
        plain, colored = Sample(source), Sample(source, color=True)
        assert_array_equal(colored.load().rgb, rgb, strict=True)
        assert colored.load().nbytes == 4 * plain.load().nbytes
        assert plain.load().rgb is None
        assert plain.key != colored.key
    assert Sample(TILE, channel="red", color=True).load().rgb is None
    assert Sample(rgb[..., 0], color=True).load().rgb is None
    assert Sample(bundled("samples", "photographs", "grass.png"), color=True).load().rgb is None


@pytest.mark.parametrize(
    "options",
    [
        {"crop": (3, 9, 20, 1), "mask": Ellipse(40, 30, 60, 50)},
        {"pixel_size": 1, "resample_to": 1.7, "mask": Ellipse(40, 30, 60, 50)},
        {"perturbation": Perturbation(rotation=25, zoom=1.3, blur=1, noise=0.01, contrast=0.7, brightness=0.05)},
    ],
)
def test_color_follows_the_grey(options):
    plain, colored = (Sample(TILE, color=color, **options).load(4) for color in (False, True))
    assert_array_equal(colored.grey, plain.grey)
    assert colored.rgb.dtype == np.uint8
    assert np.abs(luma(colored.rgb) / 1 - colored.grey).mean() < 0.5


def test_background_choices_in_the_key():
    assert Sample(TILE).skip_background is None
    assert Sample(TILE).key == Sample(TILE, skip_background=False).key
    assert Sample(TILE, skip_background=True).key != Sample(TILE, skip_background=True, keep_blank=True).key
