import os
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lbpstudio import Descriptor, read_image
from lbpstudio.images.pages import SeveralPages
from lbpstudio.project.folders import find_images
from tests import data_sets


def pnm(path, values, largest):
    head = f"P{5 if values.ndim == 2 else 6}\n# a comment\n{values.shape[1]} {len(values)}\n{largest}\n"
    path.write_bytes(head.encode() + values.astype(">u2" if largest > 255 else "u1").tobytes())


def sun_raster(path, grey):
    padded = np.pad(grey, ((0, 0), (0, grey.shape[1] % 2)))
    path.write_bytes(struct.pack(">8I", 0x59A66A95, *grey.shape[::-1], 8, padded.size, 1, 0, 0) + padded.tobytes())


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.pgm", lambda path, grey: pnm(path, grey, 255)),
        ("a.ras", sun_raster),
        ("a.npy", np.save),
        ("f.npy", lambda path, grey: np.save(path, np.asfortranarray(grey.astype(">i4")))),
        ("a.webp", lambda path, grey: Image.fromarray(grey).save(path, lossless=True)),
        ("a.btf", lambda path, grey: tifffile.imwrite(path, grey, bigtiff=True, tile=(16, 16), compression="zstd")),
        ("misnamed.jpg", lambda path, grey: path.write_bytes(imagecodecs.png_encode(grey))),
    ],
)
def test_lossless_encodings_agree(tmp_path, texture, name, write):
    write(tmp_path / name, texture)
    assert_array_equal(read_image(tmp_path / name), texture)
    assert_array_equal(Descriptor().labels(tmp_path / name), Descriptor().labels(texture))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:600])
    with pytest.raises(ValueError, match=name):
        read_image(tmp_path / name)


def test_deep_pnm_keeps_its_stored_values(tmp_path, rng):
    color = rng.integers(0, 4096, (9, 11, 3))
    pnm(tmp_path / "a.ppm", color, 4095)
    pnm(tmp_path / "a.pgm", color[..., 2], 4095)
    assert_array_equal(read_image(tmp_path / "a.ppm", channel="blue"), read_image(tmp_path / "a.pgm"))
    assert_array_equal(read_image(tmp_path / "a.pgm"), color[..., 2])


def test_npy_stacks_need_a_page_and_pickles_are_refused(tmp_path, texture):
    np.save(tmp_path / "a.npy", np.stack([texture, ~texture, texture]))
    assert_array_equal(read_image(tmp_path / "a.npy", page=1), ~texture)
    with pytest.raises(SeveralPages):
        read_image(tmp_path / "a.npy")
    np.save(tmp_path / "b.npy", np.array([[{}]]), allow_pickle=True)
    with pytest.raises(ValueError, match=r"b\.npy"):
        read_image(tmp_path / "b.npy")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    side = 60_000
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIB4x", side, side, 16)) + chunk(b"IDAT", b"")
    )
    (tmp_path / "a.pgm").write_bytes(b"P5 60000 60000 255\n" + bytes(99))
    (tmp_path / "a.bmp").write_bytes(
        b"BM" + struct.pack("<3I3i2H6I", 0, 0, 1078, 40, side, -side, 1, 8, *[0] * 6) + bytes(1100)
    )
    tifffile.imwrite(tmp_path / "a.tif", shape=(side, side), dtype=np.uint8, bigtiff=True)
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, (side, side))
    script = """import resource, sys, lbpstudio
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
for path in sys.argv[1:]:
    try: lbpstudio.read_image(path)
    except ValueError as error: print(error)"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, *tmp_path.glob("a.*")], text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert output.count("past the limit") == 5, output


def every_page(file, channel=None):
    try:
        return [read_image(file, channel=channel)]
    except SeveralPages as stack:
        return [read_image(file, page, channel) for page in range(stack.count)]


def test_every_public_format_file_reads():
    files = find_images([data_sets.find("formats")]).files
    assert len(files) > 200
    for file in files:
        assert all(page.ndim == 2 for page in every_page(file, 0))


@pytest.mark.parametrize("name", ["minisblack-1c-8b.pgm", "miniswhite-1c-1b.pbm", "rgb-3c-8b.ppm", "rgb-3c-16b.ppm"])
def test_libtiff_files_equal_their_companions(name):
    companion = data_sets.find("formats/libtiff") / name
    assert_array_equal(read_image(companion.with_suffix(".tiff")), read_image(companion))


def test_sibling_encodings_show_one_picture():
    folder = data_sets.find("formats/exampletiffs")
    expected = read_image(folder / "shapes_uncompressed.tif")
    for name in (
        "deflate",
        "lzw",
        "zstd",
        "lzw_planar",
        "lzw_tiled",
        "lzw_tiled_planar",
        "uncompressed_tiled_planar",
        "multi_size",
    ):
        assert_array_equal(read_image(folder / f"shapes_{name}.tif"), expected)
    for name, white in (("12bps", 4095), ("14bps", 16383), ("planar_10bps", 1023), ("predictor3", 1)):
        assert_allclose(read_image(folder / f"shapes_lzw_{name}.tif") / white * 255, expected, atol=1)
    for name, white in (("jpg", 255), ("lzw_palette", 65535)):
        assert np.abs(read_image(folder / f"shapes_{name}.tif") / white * 255 - expected).mean() < 3
    assert_array_equal(read_image(folder / "capitol.tif"), read_image(folder / "capitol2.tif"))
    assert_array_equal(every_page(folder / "z-series.ome.tif"), tifffile.imread(folder / "z-series.ome.tif"))
    assert_array_equal(
        read_image(folder / "multi-channel.ome.tif", channel=2), tifffile.imread(folder / "multi-channel.ome.tif")[2]
    )
    assert_array_equal(*(read_image(file) for file in data_sets.find("formats/libtiff").glob("test_float64*")))


def test_png_suite_siblings_agree():
    """Interlacing, chunk order and compression level change no pixel."""
    folder = data_sets.find("formats/pngsuite")
    pairs = [(file, file.with_name(file.name.replace("basi", "basn"))) for file in folder.glob("basi*.png")]
    pairs += [(file, file.with_name(file.name[:3] + "n" + file.name[4:])) for file in folder.glob("s??i*.png")]
    pairs += [(file, file.with_name("oi1" + file.name[3:])) for file in folder.glob("oi*.png")]
    pairs += [(file, folder / "z00n2c08.png") for file in folder.glob("z*.png")]
    assert len(pairs) > 40
    for file, sibling in pairs:
        assert_array_equal(read_image(file), read_image(sibling))


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "pbm"])
def test_pillows_size_guard_is_neither_changed_nor_applied(tmp_path, texture, monkeypatch, suffix):
    Image.fromarray(texture).convert("1" if suffix == "pbm" else "RGB").save(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(tmp_path / f"a.{suffix}").shape == texture.shape
    assert Image.MAX_IMAGE_PIXELS == 100
