import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage

from lbpstudio import Descriptor, Sample, TextureClassifier, estimate_scale, read_image
from lbpstudio.images.background import find_background, is_blank
from lbpstudio.images.regions import Rectangle
from lbpstudio.project.bundled import bundled
from tests import data_sets

CAPTION = "EHT = 5.00 kV   WD = 8.1 mm   Mag = 10.00 K X"
ROWS, COLUMNS = np.indices((512, 512))


def compressed(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return np.asarray(Image.open(file))


def with_nan(image):
    values = image / np.float32(255)
    values[200, 200] = np.nan
    return values


LOSSLESS = {"8-bit": np.asarray, "16-bit": lambda image: image * np.uint16(257), "float": with_nan}
lossless = pytest.mark.parametrize("stored", LOSSLESS.values(), ids=LOSSLESS)
any_storage = pytest.mark.parametrize("stored", [*LOSSLESS.values(), compressed], ids=[*LOSSLESS, "JPEG"])


def left_out(image, **options):
    foreground = find_background(image, **options).foreground
    return np.zeros(image.shape, bool) if foreground is None else ~foreground


def assert_covers(mask, truth, margin, share=0.99):
    """The mask holds that share of the truth, and nothing farther from it than the margin."""
    assert mask[truth].mean() >= share
    assert not (mask & ~ndimage.maximum_filter(truth, 2 * margin + 1)).any()


def filled(image, area, level, noise=2):
    fill = np.random.default_rng(0).normal(level, noise, image.shape).round().clip(0, 255).astype(np.uint8)
    return np.where(area, fill, image)


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


def with_bar(image, paper=0, ink=255):
    picture = Image.fromarray(np.pad(image, ((0, 64), (0, 0)), constant_values=paper))
    ImageDraw.Draw(picture).text((8, len(image) + 12), CAPTION, ink, font_size=18)
    return np.asarray(picture)


def with_glass(image):
    return filled(image, np.arange(image.shape[1]) >= 0.7 * image.shape[1], 235)


def turned(image, fill=0, degrees=30, expand=False):
    return np.asarray(Image.fromarray(image).rotate(degrees, Image.Resampling.BILINEAR, expand, fillcolor=fill))


def tiles(kind):
    return [read_image(file) for file in sorted(bundled("samples", "tissue", kind).iterdir())]


@pytest.mark.parametrize("spoil", [with_bar, with_glass, lambda image: with_bar(with_glass(image))[::-1]])
@lossless
def test_a_sample_measures_the_texture_alone(spoil, stored, photographs):
    image = photographs["gravel"]
    sample = Sample(stored(spoil(image)), skip_background=True)
    assert 0.55 < sample.load().mask.mean() < 0.89
    assert sample.left_out
    assert estimate_scale(sample).scale == pytest.approx(estimate_scale(stored(image)).scale, rel=0.06)
    assert_allclose(Descriptor().histogram(sample), Descriptor().histogram(image), atol=0.005)


def test_a_region_on_glass_stays_usable(photographs):
    sample = Sample(with_glass(photographs["grass"]), Rectangle(420, 50, 60, 60), skip_background=True)
    assert sample.load().mask.sum() == 3600


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (255, 0), (60, 230)])
@pytest.mark.parametrize("turns", range(4))
@any_storage
def test_a_bar_on_any_side_is_left_out_exactly(paper, ink, turns, stored, photographs):
    image = stored(np.rot90(with_bar(photographs["grass"], paper, ink), turns))
    bar = np.rot90(np.indices((576, 512))[0] >= 512, turns)
    assert_array_equal(left_out(image, keep_blank=True), bar)


def test_a_bar_full_of_text_is_found_in_a_small_image(photographs):
    picture = Image.fromarray(np.pad(photographs["grass"][:200, :200], ((0, 20), (0, 0))))
    ImageDraw.Draw(picture).text((3, 203), "HV 5.00 kV | WD 8.1 mm | det ETD", 255, font_size=14)
    assert find_background(np.asarray(picture)).notes == ("information bar left out (20 rows)",)


def test_a_stated_bar_is_believed_if_it_leaves_a_picture(photographs):
    assert_array_equal(left_out(photographs["grass"], bar_rows=79), ROWS >= 433)
    assert find_background(photographs["grass"], bar_rows=512) == (None, ())


@pytest.mark.parametrize("level", [0, 114, 255])
@lossless
def test_padding_is_left_out_exactly(level, stored, photographs):
    widths = ((70, 70), (0, 31))
    image = stored(np.pad(photographs["gravel"], widths, constant_values=level))
    assert_array_equal(left_out(image), np.pad(np.zeros((512, 512), bool), widths, constant_values=True))


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (255, 0)])
@any_storage
def test_a_floating_panel_is_left_out_exactly(paper, ink, stored, photographs):
    picture = Image.fromarray(photographs["gravel"])
    ImageDraw.Draw(picture).rectangle((40, 450, 399, 489), paper)
    ImageDraw.Draw(picture).text((50, 460), CAPTION, ink, font_size=14)
    panel = (ROWS >= 450) & (ROWS < 490) & (COLUMNS >= 40) & (COLUMNS < 400)
    assert_covers(left_out(stored(np.asarray(picture))), panel, margin=1, share=1)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("size", [16, 22])
@any_storage
def test_overlaid_text_and_a_scale_bar_are_left_out(ink, size, stored, photographs):
    drawing = Image.new("L", (512, 512))
    pen = ImageDraw.Draw(drawing)
    pen.text((10, 10), CAPTION, 255, font_size=size)
    pen.rectangle((380, 490, 490, 495), 255)
    pen.text((410, 484), "50 nm", 255, font_size=size, anchor="lb")
    image = Image.composite(Image.new("L", (512, 512), ink), Image.fromarray(photographs["brick"]), drawing)
    assert_covers(left_out(stored(np.asarray(image))), np.asarray(drawing) > 128, margin=40, share=0.97)


@pytest.mark.parametrize("fill", [0, 255])
@pytest.mark.parametrize(("degrees", "expand"), [(30, False), (-8, False), (45, True)])
@any_storage
def test_the_corners_of_a_turned_image_are_left_out(fill, degrees, expand, stored, photographs):
    corners = turned(np.zeros((512, 512), np.uint8), 1, degrees, expand) > 0
    image = stored(turned(photographs["grass"], fill, degrees, expand))
    assert_covers(left_out(image, keep_blank=True), corners, margin=7)


@pytest.mark.parametrize("radius", [180, 290])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (10, 2)])
@any_storage
def test_the_surround_of_a_round_field_is_left_out_but_not_a_hole(radius, level, noise, stored, photographs):
    surround = ~disc(256, 256, radius)
    image = filled(photographs["gravel"], surround | disc(256, 240, 70), level, noise)
    assert_covers(left_out(stored(image), keep_blank=True), surround, margin=8)


BLANKS = {
    "both sides": np.abs(COLUMNS - 256 + 20 * np.sin(ROWS / 30)) > 120,
    "all round": ~disc(256, 256, 120) & ~disc(330, 330, 90),
    "nearly all": (np.abs(ROWS - 200) > 40) | (np.abs(COLUMNS - 300) > 45),
}


@pytest.mark.parametrize("blank", BLANKS.values(), ids=BLANKS)
@pytest.mark.parametrize("level", [240, 8], ids=["glass", "stage"])
@any_storage
def test_a_blank_at_the_edge_is_left_out(blank, level, stored, photographs):
    assert_covers(left_out(stored(filled(photographs["gravel"], blank, level))), blank, margin=10)


def test_glass_is_kept_on_request():
    (tumor, *_), (empty, *_) = tiles("tumor"), tiles("empty")
    for glass in (empty, np.full_like(empty, 243)):
        half = np.hstack([tumor, glass])
        assert left_out(half).mean() == pytest.approx(0.5, abs=0.02)
        assert find_background(half, keep_blank=True) == (None, ())


@pytest.mark.parametrize("center", [(256, 256), (256, 5), (500, 300), (0, 0)], ids=str)
@pytest.mark.parametrize("radius", [70, 120])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (15, 2), (245, 2)])
def test_a_hole_is_specimen_even_where_the_edge_cuts_it(center, radius, level, noise, photographs):
    assert not find_background(filled(photographs["grass"], disc(*center, radius), level, noise)).notes


def test_a_smooth_surface_with_a_hole_is_not_glass():
    surface = filled(np.zeros((512, 512), np.uint8), True, 200, 1)
    assert not find_background(filled(surface, disc(256, 256, 90), 15)).notes


def test_glass_that_tissue_encloses_is_kept(photographs):
    lumen, outside = disc(256, 200, 80), BLANKS["both sides"] & (COLUMNS > 256)
    assert_covers(left_out(filled(photographs["gravel"], lumen | outside, 240)), outside, margin=10)


def test_drawn_patterns_and_odd_arrays_stay_whole(rng):
    patterns = [(ROWS // 32 + COLUMNS // 32) % 2 * 255, ROWS // 20 % 2 * 255, COLUMNS, disc(256, 256, 99)]
    shapes = [(1, 1), (2, 900), (33, 33), (900, 40)]
    odd = [make(shape) for shape in shapes for make in (np.zeros, rng.random, lambda shape: np.full(shape, np.nan))]
    assert not any(find_background(image).notes for image in patterns + odd)


@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(257), 1 / 255])
def test_only_glass_and_darkness_are_blank(gain, photographs):
    nothing = np.zeros((200, 200), np.uint8)
    blanks = [*tiles("empty"), nothing, filled(nothing, True, 230), filled(nothing, True, 8)]
    assert all(is_blank(image * gain) and not find_background(image * gain).notes for image in blanks)
    assert not any(is_blank(image * gain) for image in [*tiles("adipose"), *tiles("tumor"), *photographs.values()])


def test_a_large_image_needs_little_memory_beside_its_mask(photographs):
    image = np.tile(photographs["gravel"], (16, 16))
    image[-300:] = 0
    tracemalloc.start()
    background = find_background(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert background.notes == ("information bar left out (300 rows)",)
    assert peak < 1.25 * background.nbytes


def test_plain_tiles_do_not_load_scipy():
    script = """
import sys
from lbpstudio.images.background import find_background
from lbpstudio.images.reading import read_image
from lbpstudio.project.bundled import bundled
notes = [find_background(read_image(file)).notes for file in bundled("samples", "tissue").glob("*/*.png")]
print(len(notes), any(notes), "scipy.ndimage" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["24", "False", "False"]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("1-2500_014.tif", 79),
        ("FEI-Helios-Ebeam-8bits.tif", 29),
        ("JEOL_SEM_-_etched_sidewall_01.tif", 64),
        ("test_tiff_Zeiss_SEM_512pix.tif", 34),
    ],
)
def test_an_electron_micrograph_loses_its_bar_alone(name, rows):
    image = read_image(data_sets.find("instruments/electron-microscopes") / name)
    bar = np.indices(image.shape)[0] >= len(image) - rows
    assert_array_equal(left_out(image), bar)
    assert_array_equal(left_out(image, bar_rows=rows), bar)


@pytest.mark.parametrize("name", ["R5_K3K4Me3_SiO2_2-2.TIF", "R5_K3Me3_SiO2_3-2.TIF"])
def test_an_electron_micrograph_loses_its_floating_bar_alone(name):
    image = read_image(data_sets.find("instruments/electron-microscopes") / name)
    bar = np.zeros(image.shape, bool)
    bar[423:463, 43:619] = True
    assert_array_equal(left_out(image), bar)


def test_an_electron_micrograph_loses_its_overlay_alone():
    image = read_image(data_sets.find("instruments/electron-microscopes") / "K1.jpg")
    mask = left_out(image)
    assert mask[890:][image[890:] >= 250].all()
    assert not mask[:890].any()
    assert mask.mean() < 0.04


@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:1024, :1024], np.s_[800:1400, :600]], ids=str)
def test_a_slide_loses_its_glass_and_keeps_its_tissue(part):
    colors = tifffile.imread(data_sets.find("instruments/slides") / "cmu-1-small-region.svs", key=0)[part]
    image = np.asarray(Image.fromarray(colors).convert("L"))
    areas, _ = ndimage.label(ndimage.minimum_filter(image, 15) > 235)
    glass = np.isin(areas, np.setdiff1d(np.r_[areas[0], areas[-1], areas[:, 0], areas[:, -1]], 0))
    mask = left_out(image)
    assert mask[glass].mean() > 0.98
    assert mask[ndimage.maximum_filter(image, 7) < 200].mean() < 0.02


QUICK_SETS = ["kather", "kather-more", "curet", "curet-more", "magnetic-tile", "neu", "outex-us/mosaics", "uhcs/images"]
SLOW_SETS = ["sipi-rotated", "kth-tips", "kylberg", "outex-tc10", "usptex"]


@pytest.mark.parametrize("name", [*QUICK_SETS, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_SETS)])
def test_nothing_is_left_out_of_the_public_sets(name):
    suffixes = {".jpg"} if name == "magnetic-tile" else {".bmp", ".jpg", ".png", ".tif", ".tiff"}  # not its masks
    files = [file for file in data_sets.find(f"data/{name}").rglob("*") if file.suffix in suffixes]
    assert files
    assert not [file for file in files if find_background(read_image(file)).notes]


def test_smooth_steel_is_not_blank():
    files = sorted(data_sets.find("data/neu").rglob("*.jpg"))
    assert files
    assert not [file for file in files if is_blank(read_image(file))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "right"),
    [
        (np.asarray, 76),
        (with_bar, 76),
        (with_glass, 78),
        (turned, 77),
        (lambda image: turned(image, 255), 77),
        (lambda image: image * disc(256, 256, 250), 76),
    ],
    ids=["clean", "bar", "glass", "black corners", "white corners", "round field"],
)
def test_a_background_costs_no_right_answer(spoil, right):
    files, classes, unturned = map(np.array, data_sets.sipi())
    model = TextureClassifier.preset("fast").fit(files[unturned], classes[unturned])
    spoiled = [Sample(spoil(read_image(file)), skip_background=True) for file in files[~unturned]]
    assert (model.predict(spoiled) == classes[~unturned]).sum() >= right
