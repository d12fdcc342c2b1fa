import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from lbpstudio import Sample, read_image
from lbpstudio.cli.instrument_files import write_czi, write_dicom, write_lif, write_nd2
from lbpstudio.images.readers import open_image
from lbpstudio.images.regions import Rectangle
from lbpstudio.images.slides import Slide
from lbpstudio.images.volumes import read_volume
from tests import data_sets

NAMES, SPACING = ["DAPI", "Alexa Fluor 488"], (2, 0.25, 0.25)


@pytest.fixture
def stack(rng):
    """Z × channels × rows × columns."""
    return rng.integers(0, 4096, (5, 2, 20, 30), np.uint16)


def write(path, stack):
    sizes = dict(zip(("PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX"), SPACING, strict=True))
    if path.suffix == ".czi":
        write_czi(path, [({"C": c, "Z": z}, stack[z, c]) for z, c in np.ndindex(5, 2)], SPACING, NAMES)
    elif path.suffix == ".nd2":
        write_nd2(path, np.moveaxis(stack, 1, -1), SPACING, NAMES)
    elif path.suffix == ".lif":
        write_lif(path, {"cells": stack}, SPACING, NAMES)
    elif path.name == "ome.tif":
        tifffile.imwrite(path, stack, ome=True, metadata={"axes": "ZCYX", "Channel": {"Name": NAMES}, **sizes})
    else:
        metadata = {"axes": "ZCYX", "unit": "um", "spacing": 2, "Labels": NAMES * 5}
        tifffile.imwrite(path, stack, imagej=True, resolution=(4, 4), metadata=metadata)
    return path


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif", "ome.tif", "imagej.tif"])
def test_a_stack_with_named_channels(tmp_path, stack, name):
    path = write(tmp_path / name, stack)
    values, geometry = read_volume(path, channel="dapi")
    assert_array_equal(values, stack[:, 0], strict=True)
    assert geometry.spacing == pytest.approx(SPACING)
    sample = Sample(path, page=3, channel="Alexa Fluor 488", skip_background=True)
    assert_array_equal(sample.load().grey, stack[3, 1])
    assert sample.known_pixel_size == 0.25
    for channel in (None, "GFP"):
        with pytest.raises(ValueError, match="DAPI, Alexa Fluor 488"):
            read_image(path, 0, channel)


@pytest.mark.parametrize("name", ["a.czi", "zstd.czi", "jpegxr.czi", "a.nd2", "a.lif"])
def test_colors_come_as_red_green_and_blue(tmp_path, rng, name):
    rgb, path = rng.integers(0, 255, (20, 30, 3), np.uint8), tmp_path / name
    if path.suffix == ".czi":
        write_czi(path, [({}, rgb)], SPACING, compression=path.stem.removeprefix("a"))
    elif path.suffix == ".nd2":
        write_nd2(path, rgb[None, ..., ::-1], SPACING, ["color"])
    else:
        write_lif(path, {"a": rgb[None, ..., ::-1]}, SPACING)
    assert_array_equal(Sample(path, color=True).load().rgb, rgb)


def test_positions_and_pages(tmp_path, stack):
    blocks = [({"S": 0, "T": t, "Z": z}, stack[z, t]) for t, z in np.ndindex(2, 5)]
    blocks += [({"S": 1, "T": 0, "Z": z, "X": 900}, stack[z, 0, :9]) for z in range(2)]
    write_czi(tmp_path / "a.czi", blocks, SPACING)
    with open_image(tmp_path / "a.czi", 8) as source:
        assert (source.position, source.page_count) == ({"scene": 0, "T": 1, "Z": 3}, 12)
        assert [source.page_at(to) for to in ({"T": 0}, {"Z": 0}, {"scene": 1})] == [3, 5, 11]
    assert_array_equal(read_image(tmp_path / "a.czi", 11), stack[1, 0, :9])
    assert_array_equal(read_volume(tmp_path / "a.czi", 8).values, stack[:, 1])
    values, geometry = read_volume(tmp_path / "a.czi", 8, along="T")
    assert_array_equal(values, stack[3])
    assert geometry.spacing[0] is None


def test_the_images_of_a_leica_project_are_scenes(tmp_path, stack):
    write_lif(tmp_path / "a.lif", {"first": stack, "side view": stack[:, :, :1]}, SPACING, NAMES)
    with open_image(tmp_path / "a.lif", 5) as source:
        assert (source.scene.name, source.page_count) == ("side view", 6)
        assert source.spacing == pytest.approx((2, 0.25))
        assert_array_equal(source.read(), np.moveaxis(stack[:, :, 0], 1, -1))


def test_a_mosaic_is_put_together_and_its_pyramid_is_used(tmp_path, rng):
    whole = rng.integers(0, 255, (60, 100, 3), np.uint8)
    corners = [(0, 0), (0, 44), (28, 0)]
    blocks = [({"Y": y - 7, "X": x + 300, "M": m}, whole[y : y + 32, x : x + 56]) for m, (y, x) in enumerate(corners)]
    whole[32:, 56:] = 255
    write_czi(tmp_path / "a.czi", [*blocks, ({"Y": -7, "X": 300, "factor": 2}, whole[::2, ::2])], SPACING)
    assert_array_equal(Slide(tmp_path / "a.czi").read(), whole)
    assert_array_equal(Sample(tmp_path / "a.czi", channel="red", resample_to=0.5).load().grey, whole[::2, ::2, 0])
    part = Sample(tmp_path / "a.czi", Rectangle(40, 20, 30, 20), channel="red").load(0)
    assert_array_equal(part.grey, whole[20:40, 40:70, 0])


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif", "NIfTI.nii", "NIfTI.nii.gz", "NRRD.nrrd", "DICOM.dcm"])
def test_a_file_that_is_cut_short_names_its_format(tmp_path, stack, name):
    path, values = tmp_path / name, stack[:, 0]
    if name.startswith("NIfTI"):
        nibabel.Nifti1Image(values.T, np.eye(4)).to_filename(path)
    elif name.startswith("NRRD"):
        nrrd.write(str(path), values.T)
    elif name.startswith("DICOM"):
        write_dicom(path, values[0], "JPEGLosslessSV1")
    else:
        write(path, stack)
    content, kind = path.read_bytes(), path.suffix[1:].upper() if path.stem == "a" else name.split(".")[0]
    for share in (0.01, 0.1, 0.5, 0.95):
        (short := tmp_path / f"{share}{''.join(path.suffixes)}").write_bytes(content[: int(share * len(content))])
        with pytest.raises(ValueError, match=f"{kind} (file|format).*(cut short|damaged)"):
            read_volume(short, channel=0)


def test_a_real_nikon_file():
    import nd2

    path = data_sets.find("instruments/light-microscopes") / "cluster.nd2"
    values, geometry = read_volume(path, 25, "5-FAM/pH 9.0")
    assert_array_equal(values, nd2.imread(path)[2, :, 0])
    assert geometry.spacing == pytest.approx((0.5, 0.167809, 0.167809))
