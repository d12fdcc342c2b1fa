import json
import os

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from lbpstudio import Sample, read_image
from lbpstudio.images.sample import load
from lbpstudio.runtime.cache import ResultCache
from tests import data_sets


def luma(rgb):
    return (rgb.astype(np.int64) @ [299, 587, 114] + 500) // 1000


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "pgm", "PNG"])
def test_grey_and_color_files(tmp_path, texture, rng, suffix):
    path, color = tmp_path / f"prøve 図.{suffix}", rng.integers(0, 256, (9, 13, 3), np.uint8)
    Image.fromarray(texture).save(path)
    assert_array_equal(read_image(path), texture, strict=True)
    Image.fromarray(color).save(path)
    assert_array_equal(read_image(str(path)), luma(color))
    assert_array_equal(read_image(path, channel="green"), color[..., 1])
    assert_array_equal(load(Sample(color)).grey, luma(color))


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "gif"])
def test_a_palette_gives_its_colors_not_its_indices(tmp_path, texture, rng, suffix):
    palette, picture = rng.integers(0, 256, (256, 3), np.uint8), Image.fromarray(texture)
    picture.putpalette(palette.tobytes())
    picture.save(tmp_path / f"a.{suffix}")
    assert_array_equal(read_image(tmp_path / f"a.{suffix}"), luma(palette[texture]))


def test_depth_is_kept(tmp_path, rng):
    deep = rng.integers(0, 2**16, (9, 13, 3), np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig=2, compression="lzw")
    for name in ("a.png", "a.tif"):
        assert_array_equal(read_image(tmp_path / name), luma(deep).astype(np.uint16), strict=True)
    tifffile.imwrite(tmp_path / "b.tif", deep[..., 0] / np.float32(7), byteorder=">")
    assert_array_equal(read_image(tmp_path / "b.tif"), deep[..., 0] / np.float32(7))


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    list(
        enumerate(
            ["FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_90", "TRANSVERSE", "ROTATE_270"],
            2,
        )
    ),
)
def test_orientation(tmp_path, texture, suffix, orientation, stored_as):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(texture).transpose(Image.Transpose[stored_as]).save(tmp_path / f"a.{suffix}", exif=exif)
    assert_array_equal(read_image(tmp_path / f"a.{suffix}"), texture)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"imagej": True, "truncate": True}])
def test_pages_and_channels_are_chosen_never_guessed(tmp_path, rng, options):
    stack, path = rng.integers(0, 999, (3, 2, 9, 13), np.uint16), tmp_path / "stack.tif"
    tifffile.imwrite(path, stack, metadata={"axes": "ZCYX"}, **options)
    assert_array_equal(read_image(path, page=2, channel=1), stack[2, 1])
    for choice, message in (({}, "3 pages"), ({"page": 0}, "2 channels"), ({"page": 3}, "no page 3")):
        with pytest.raises(ValueError, match=message):
            read_image(path, **choice)


def test_transparent_pixels_are_masked(tmp_path, texture):
    Image.fromarray(np.dstack([texture, (texture > 99) * np.uint8(255)])).save(tmp_path / "a.png")
    assert_array_equal(load(tmp_path / "a.png").mask, texture > 99)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_unreadable_files_are_named_with_the_cause(tmp_path, photographs, suffix):
    path = tmp_path / f"broken.{suffix}"
    with pytest.raises(FileNotFoundError, match=r"broken.*No such file"):
        read_image(path)
    Image.fromarray(photographs["grass"]).save(path)
    whole = path.read_bytes()
    for content, cause in ((b"", "empty"), (b"hello, world", "not a PNG"), (whole[: len(whole) // 2], "cut short")):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"broken.*{cause}"):
            read_image(path)


def test_the_cache_tells_namesakes_and_edits_apart(tmp_path, texture):
    paths = [tmp_path / folder / "a.bmp" for folder in "xy"]
    with ResultCache(10**6).active():
        for path, image in ((paths[0], texture), (paths[1], ~texture), (paths[0], texture // 2)):
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(image).save(path)
            os.utime(path, (0, 0))
            assert_array_equal(load(path).grey, image)
        assert load(paths[0]).grey is load(paths[0]).grey
    assert (
        len({Sample(texture).key, Sample(texture.copy()).key, Sample(~texture).key, Sample(texture, texture).key}) == 3
    )


def test_png_suite_against_its_expected_pixels():
    folder = data_sets.find("formats/pngsuite")
    listed = sorted((folder / "expected").glob("*.json"))
    assert listed
    for file in listed:
        expected = np.reshape(json.loads(file.read_text()), (32, 32, 4))
        found = read_image(folder / f"{file.stem}.png")
        assert (
            abs(
                found / np.iinfo(found.dtype).max - luma(expected[..., :3]) / (65535 if expected.max() > 255 else 255)
            ).max()
            < 1 / 250
        ), file.name


def test_phone_photographs_come_out_upright():
    folder = data_sets.find("formats/exif-orientation")
    upright = read_image(folder / "Landscape_1.jpg") / 1
    for orientation in range(2, 9):
        assert abs(read_image(folder / f"Landscape_{orientation}.jpg") - upright).mean() < 5
