import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from lbpstudio import Sample, read_image
from lbpstudio.images.readers import open_image
from lbpstudio.runtime.cache import ResultCache
from tests import data_sets


@pytest.mark.parametrize(
    ("name", "size", "bar_rows"),
    [
        ("electron-microscopes/1-2500_014.tif", 0.03307, 79),
        ("electron-microscopes/FEI-Helios-Ebeam-8bits.tif", 3.3724, 29),
        ("electron-microscopes/JEOL_SEM_-_etched_sidewall_01.tif", 0.001887, 64),
        ("electron-microscopes/R5_K3Me3_SiO2_3-2.TIF", None, None),
        ("electron-microscopes/olympus_SIS.tif", 23.93e-6, None),
        ("electron-microscopes/test_loading_image_saved_with_imageJ.tif", 0.16867, None),
        ("electron-microscopes/test_tiff_Zeiss_SEM_512pix.tif", 0.01165, None),
        ("imagej/cm_um.tif", 0.5, None),
        ("imagej/print_cm_ij.tif", None, None),
        ("imagej/u_A.tif", 0.25e-4, None),
        ("imagej/u_micrometer.tif", 0.25, None),
        ("slides/cmu-1-small-region.svs", 0.499, None),
    ],
)
def test_real_files(name, size, bar_rows):
    sample = Sample(data_sets.find("instruments") / name)
    assert sample.known_pixel_size == (size and pytest.approx(size, rel=2e-4))
    assert sample.load().bar_rows == bar_rows


def test_real_files_give_their_measured_values():
    folder = data_sets.find("instruments")
    for name, page in (
        ("imagej/lut_blue.tif", 0),
        ("electron-microscopes/JEOL_SEM_-_etched_sidewall_01.tif", 0),
        ("electron-microscopes/olympus_SIS.tif", 1),
    ):
        assert_array_equal(read_image(folder / name), tifffile.imread(folder / name, key=page), strict=True)
    planes = folder / "imagej/rgb_as_channels.tif"
    assert_array_equal(Sample(planes, color=True).load().rgb, np.dstack(tifffile.imread(planes)))


def imagej(unit, resolution, **options):
    return {"imagej": True, "resolution": (resolution, resolution), "metadata": {"unit": unit}, **options}


def tag(code, text, kind="s"):
    return {"extratags": [(code, kind, len(text) if kind == "B" else 0, text, True)]}


FEI = (
    "[Scan]\r\nPixelWidth=4e-9\r\nPixelHeight=4e-9\r\n[Image]\r\nResolutionY={}\r\n[PrivateFei]\r\nDatabarHeight=7\r\n"
)
TESCAN = b"\xff\0[MAIN]\r\nImageStripSize=9\r\nPixelSizeX=7.5e-9\r\nPixelSizeY=7.5e-9\r\n"


@pytest.mark.parametrize(
    ("options", "size", "bar_rows"),
    [
        (imagej("\\u212B", 4), 0.25e-4, None),
        (imagej("Nanometres", 4), 0.25e-3, None),
        (imagej("um", 20000, resolutionunit=3), 0.5, None),
        (imagej("cm", 100), 100, None),
        (imagej("cm", 28.35), None, None),
        (imagej("cm", 236), None, None),
        (imagej("pixel", 1), None, None),
        ({"resolution": (40000, 40000), "resolutionunit": 3}, 0.25, None),
        ({"resolution": (4800 / 2.54, 4800 / 2.54), "resolutionunit": 3}, None, None),
        ({"resolution": (100, 100), "resolutionunit": 3}, None, None),
        (tag(34118, "0\r\nAP_PIXEL_SIZE\r\nPixel Size = 61 nm\r\n"), 1.024, None),
        (tag(34682, FEI.format(40)), 0.004, 7),
        (tag(34682, FEI.format(47)), 0.004, None),
        (tag(50431, TESCAN, "B"), 0.0075, 9),
        (tag(50431, b"nonsense", "B"), None, None),
    ],
)
def test_calibration_tags(tmp_path, texture, options, size, bar_rows):
    tifffile.imwrite(tmp_path / "a.tif", texture, **options)
    assert Sample(tmp_path / "a.tif").known_pixel_size == size
    assert Sample(tmp_path / "a.tif").load().bar_rows == bar_rows


@pytest.mark.parametrize(
    ("crop", "rows"), [((5, 0, 3, 3), 7), ((0, 3, 0, 0), 4), ((0, 9, 0, 0), 0), ((44, 0, 0, 0), 3)]
)
def test_a_crop_shortens_the_bar(tmp_path, texture, crop, rows):
    tifffile.imwrite(tmp_path / "a.tif", texture, **tag(34682, FEI.format(40)))
    assert Sample(tmp_path / "a.tif", crop=crop).load().bar_rows == rows


def test_each_image_of_an_ome_file_has_its_size_and_channel_names(tmp_path, texture):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as writer:
        for size in (0.5, 2):
            metadata = {
                "axes": "CYX",
                "PhysicalSizeX": size,
                "PhysicalSizeY": size,
                "Channel": {"Name": ["DAPI", "GFP"]},
            }
            writer.write(np.stack([texture, texture]), metadata=metadata)
    assert [Sample(tmp_path / "a.tif", page=page).known_pixel_size for page in (0, 1)] == [0.5, 2]
    with open_image(tmp_path / "a.tif") as source:
        assert source.channel_names == ("DAPI", "GFP")


def test_a_sample_follows_a_recalibrated_file(tmp_path, texture):
    sample = Sample(tmp_path / "a.tif", resample_to=1)
    with ResultCache().active():
        for resolution, columns in ((2, 30), (1, 61)):
            tifffile.imwrite(sample.path, texture, **imagej("um" if resolution == 2 else "micron", resolution))
            assert (sample.known_pixel_size, sample.load().grey.shape[1]) == (1 / resolution, columns)


@pytest.mark.parametrize("suffix", ["tif", "png", "bmp"])
@pytest.mark.parametrize("table", ["blue", "hot", "stretched"])
def test_a_lookup_table_is_only_for_display(tmp_path, texture, suffix, table):
    ramp = np.arange(256)[:, None]
    colors = {"blue": ramp * [0, 0, 1], "hot": ramp * 3 - [0, 255, 510], "stretched": ramp * [3, 3, 3] - 90}[table]
    picture = Image.fromarray(texture)
    picture.putpalette(colors.clip(0, 255).astype(np.uint8).tobytes())
    picture.save(tmp_path / f"a.{suffix}")
    assert_array_equal(read_image(tmp_path / f"a.{suffix}"), texture, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "jpeg"},
        {"compression": "jpeg", "tile": (64, 64)},
        {"compression": "lzw"},
        {"compression": "zlib"},
    ],
)
def test_a_compressed_tiff_that_is_cut_short(tmp_path, photographs, options):
    tifffile.imwrite(tmp_path / "a.tif", photographs["grass"], **options)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-300])
    with pytest.raises(ValueError, match="cut short"):
        read_image(tmp_path / "a.tif")


def test_an_imagej_stack_that_is_cut_short(tmp_path, texture):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([texture] * 5), imagej=True)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[: 3 * texture.size])
    with pytest.raises(ValueError, match="cut short"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(("axis", "choice"), [("Z", {"page": 1}), ("C", {"channel": 1})])
def test_an_ome_set_with_a_file_missing(tmp_path, texture, axis, choice):
    sizes = " ".join(f'Size{one}="{2 if one == axis else 1}"' for one in "ZCT")
    planes = "".join(
        f'<TiffData First{axis}="{n}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{n}.ome.tif">urn:uuid:{n}</UUID></TiffData>'
        for n in range(2)
    )
    for n, values in enumerate((texture, ~texture)):
        description = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{n}"><Image ID="Image:0"><Pixels DimensionOrder="XYZCT" '
            f'Type="uint8" SizeX="61" SizeY="47" {sizes}>{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{n}.ome.tif", values, description=description, metadata=None, ome=False)
    assert_array_equal(read_image(tmp_path / "0.ome.tif", **choice), ~texture)
    (tmp_path / "1.ome.tif").unlink()
    with pytest.raises(ValueError, match="planes are missing"):
        read_image(tmp_path / "0.ome.tif", **choice)
