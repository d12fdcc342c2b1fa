import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from lbpstudio.images.readers import open_image
from lbpstudio.project.folders import find_images
from lbpstudio.runtime.arrays import Box
from tests import data_sets


@pytest.mark.parametrize(
    "folder",
    [
        "formats",
        *(f"instruments/{name}" for name in ("electron-microscopes", "imagej", "slides")),
        *(pytest.param(f"instruments/{name}", marks=pytest.mark.slow) for name in ("light-microscopes", "medical")),
    ],
)
def test_the_header_describes_what_is_read(folder):
    for file in find_images([data_sets.find(folder)]).files:
        with open_image(file) as source:
            values = source.read()
        assert (source.shape[-3:], source.dtype) == (values.shape, values.dtype), file
        assert (len(source.axes), len(source.channel_names)) == (len(source.shape), values.shape[2]), file


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "pgm", "gif"])
def test_a_box_is_a_part_of_the_page(tmp_path, texture, suffix):
    Image.fromarray(texture).save(tmp_path / f"a.{suffix}")
    with open_image(tmp_path / f"a.{suffix}") as source:
        assert_array_equal(source.read(Box(-3, 20, 50, 99))[..., 0], texture[:20, 50:])


def test_a_pyramid_of_a_stack_is_described(tmp_path):
    stack = np.zeros((5, 2, 64, 96), np.uint16)
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as writer:
        writer.write(stack, subifds=1, metadata={"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25})
        writer.write(stack[..., ::2, ::2], subfiletype=1)
    with open_image(tmp_path / "a.tif") as source:
        assert (source.shape, source.axes, source.page_count) == ((5, 64, 96, 2), "ZYXC", 5)
        assert (source.spacing, source.levels) == ((0.25, 0.5), ((32, 48),))
