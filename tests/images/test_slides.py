import io
import re

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from lbpstudio import Descriptor, Sample, read_image
from lbpstudio.images.readers import open_image
from lbpstudio.images.regions import Ellipse, Rectangle
from lbpstudio.images.slides import Slide
from lbpstudio.runtime.arrays import Box
from tests import data_sets
from tests.slides import tissue_at, write_slide


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    return write_slide(tmp_path_factory.mktemp("slide") / "huge.svs")


@pytest.fixture
def decoded(monkeypatch):
    """The side of the level, and the box, of each read."""
    from lbpstudio.images.readers import tiff

    boxes, read_box = [], tiff.read_box
    monkeypatch.setattr(
        tiff, "read_box", lambda planes, box: boxes.append((planes[0].shape[0], box)) or read_box(planes, box)
    )
    return boxes


def pyramid(path, base, **options):
    with tifffile.TiffWriter(path, ome=True) as writer:
        metadata = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
        writer.write(base, subifds=1, tile=(32, 48), metadata=metadata, **options)
        writer.write(base[::4, ::4], subfiletype=1, tile=(32, 32), **options)
        for name in ("label image", "macro image"):
            writer.write(np.zeros((20, 30, 3), np.uint8), metadata={"Name": name})
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_a_box_of_tiles_is_a_part_of_the_page(tmp_path, rng, orientation, planar):
    values = rng.integers(0, 255, (70, 100, 3) if planar == "contig" else (3, 70, 100), np.uint8)
    options = {"photometric": "rgb", "planarconfig": planar, "extratags": [(274, "H", 1, orientation)]}
    tifffile.imwrite(tmp_path / "a.tif", values, tile=(32, 16), compression="zlib", **options)
    with open_image(tmp_path / "a.tif") as source:
        assert_array_equal(source.read(Box(5, 67, 17, 200)), source.read()[5:67, 17:])
        assert source.read(Box(500, 600, 0, 9)).shape == (0, 9, 3)


def test_levels_are_read_and_previews_are_not_pages(tmp_path, rng):
    base = rng.integers(0, 255, (200, 300, 3), np.uint8)
    with open_image(pyramid(tmp_path / "a.ome.tif", base), None) as source:
        assert (source.levels, source.spacing) == (((50, 75),), (0.5, 0.5))
        assert_array_equal(source.read(), base)
        assert_array_equal(source.read(Box(3, 40, 30, 70), level=1), base[::4, ::4][3:40, 30:70])


def test_the_channels_of_a_tiled_stack_are_read_by_the_box(tmp_path, rng):
    stack = rng.integers(0, 4096, (3, 2, 64, 80), np.uint16)
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, tile=(32, 32), metadata={"axes": "ZCYX"})
    with open_image(tmp_path / "a.ome.tif", 2) as source:
        assert_array_equal(source.read(Box(10, 50, 20, 70)), np.moveaxis(stack[2], 0, -1)[10:50, 20:70])


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint16, 1)])
def test_any_downsample_is_lanczos_without_seams(tmp_path, monkeypatch, photographs, dtype, channels):
    monkeypatch.setattr("lbpstudio.images.slides._BLOCK_SIDE", 100)
    grey = photographs["gravel"][:300, :410]
    slide = Slide(pyramid(tmp_path / "a.ome.tif", np.dstack([grey] * channels).squeeze().astype(dtype)))
    expected = Image.fromarray(grey).resize((156, 112), Image.Resampling.LANCZOS, (20, 10, 410, 290))
    assert (
        np.abs(slide.read(Box(10, 290, 20, 999), 2.5)[..., 0] - np.array(expected, int)).max() <= 2
    )  # Pillow rounds twice
    assert_array_equal(slide.read(Box(8, 288, 20, 400), 4)[..., 0], grey[8:288:4, 20:400:4])
    assert slide.read(None, 7.3).shape == (41, 56, channels)


def test_a_region_of_a_slide_has_the_histogram_that_it_has_in_the_whole_image(tmp_path, photographs):
    grey, region = photographs["brick"], Ellipse(100, 150, 200, 120)
    path = pyramid(tmp_path / "a.ome.tif", grey)
    for crop in (None, (200, 0, 0, 30)):
        expected = Descriptor().histogram(Sample(grey, region, crop=crop))
        assert_array_equal(Descriptor().histogram(Sample(path, region, crop=crop)), expected)
    assert Sample(path, region, resample_to=0.25).load().mask.sum() == 4 * region.paint(region.bounds).sum()


def test_only_the_tiles_of_a_region_are_decoded(huge, decoded):
    pixels = Sample(huge, Rectangle(20_000, 30_000, 500, 400)).load(context=3)
    assert (pixels.origin, pixels.grey.shape, pixels.mask.sum()) == ((29_997, 19_997), (406, 506), 200_000)
    assert decoded == [(60_000, Box(29_997, 30_403, 19_997, 20_503))]


def test_a_resolution_is_read_from_the_nearest_finer_level(huge, decoded):
    region = Ellipse(10_000, 10_000, 40_000, 40_000)
    pixels = Sample(huge, region, resample_to=50, channel="eosin", skip_background=True).load()
    assert {side for side, _ in decoded} == {937}
    assert pixels.mask.sum() == pytest.approx(np.pi * 200**2, rel=0.1)
    assert Sample(huge, resample_to=50).load().grey.shape == (600, 600)


def test_a_slide_is_not_loaded_whole(huge, decoded):
    for sample in (Sample(huge), Sample(huge, resample_to=0.6), Sample(huge, Rectangle(0, 0, 50_000, 50_000))):
        with pytest.raises(ValueError, match=r"huge\.svs.*resolution.*region"):
            sample.load()
    assert not decoded


def test_glass_is_skipped(huge):
    slide = Slide(huge)
    assert (slide.shape, slide.pixel_size, slide.downsamples) == ((60_000, 60_000), 0.5, [1, 4, 16, 64])
    kept = {(box.top // 2000, box.left // 2000) for box in slide.tiles(2, 1000)}
    centers = np.arange(30) * 2000 + 1000
    distances = np.hypot(centers[:, None] - 30_000, centers - 30_000)
    assert kept >= set(zip(*np.nonzero(tissue_at(centers[:, None], centers, 60_000)), strict=True))
    assert max(distances[tile] for tile in kept) < 21_000 + 2500


@pytest.mark.parametrize("ground", ["glass", "dark", "none"])
def test_tissue_is_found_on_any_ground(tmp_path, rng, photographs, ground):
    texture = photographs["gravel"][:256, :256]
    values = (texture[..., None] * (0.6, 0.6, 0.5) + (90, 20, 80)).astype(np.uint8)
    if ground == "dark":
        values = texture.astype(np.uint16) * 8 + 300
    if ground != "none":
        values[:, 100:] = rng.normal(235 if ground == "glass" else 100, 2, values[:, 100:].shape)
        values[:, 230:] = 255 if ground == "glass" else 0
    tifffile.imwrite(tmp_path / "a.tif", values, tile=(64, 64))
    assert {box.left for box in Slide(tmp_path / "a.tif").tiles(side=64)} == {
        0,
        64,
        *(128, 192)[: 2 * (ground == "none")],
    }


def test_a_hamamatsu_level_is_read_between_its_restart_markers(tmp_path, photographs):
    picture, jpeg = Image.fromarray(photographs["brick"][:64, :128]).convert("RGB"), io.BytesIO()
    picture.save(jpeg, "JPEG", subsampling=0, restart_marker_blocks=4)
    data = jpeg.getvalue()
    starts = [data.index(b"\xff\xda") + 14, *(match.end() for match in re.finditer(rb"\xff[\xd0-\xd7]", data))]
    tags = [(271, "s", 0, "Hamamatsu"), (65420, "I", 1, 1), (65426, "I", len(starts), starts)]
    layout = {
        "shape": (64, 128, 3),
        "dtype": np.uint8,
        "compression": "jpeg",
        "subsampling": (1, 1),
        "rowsperstrip": 64,
    }
    calibration = {"resolution": (40_000, 40_000), "resolutionunit": "centimeter"}
    tifffile.imwrite(tmp_path / "a.tif", iter([data]), extratags=tags, metadata=None, **layout, **calibration)
    slide = Slide(tmp_path / "a.tif")
    assert (slide.source.is_slide, slide.pixel_size) == (True, 0.25)
    assert_array_equal(slide.read(Box(5, 50, 40, 120)), np.array(Image.open(jpeg))[5:50, 40:120])


def test_a_slide_that_is_cut_short_is_named(tmp_path, rng):
    path = tmp_path / "a.svs"
    values = rng.integers(0, 255, (256, 256, 3), np.uint8)
    tifffile.imwrite(path, values, tile=(64, 64), compression="jpeg", description="Aperio |MPP = 1", metadata=None)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(ValueError, match=r"a\.svs.*TIFF.*cut short"):
        Sample(path, Rectangle(200, 200, 50, 50)).load()


def test_a_real_slide():
    path = data_sets.find("instruments/slides") / "cmu-1-small-region.svs"
    slide = Slide(path)
    assert (slide.shape, slide.pixel_size) == ((2967, 2220), 0.499)
    assert_array_equal(slide.read(Box(700, 1500, 900, 1400)), tifffile.imread(path)[700:1500, 900:1400])
    assert read_image(path).shape == slide.shape
    assert 0.3 < slide.tissue.mean() < 0.45
