"""From images, folders and class lists to the answer and its report."""

import csv
import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from typer.testing import CliRunner

from lbpstudio import BrightnessHistogram, Dataset, Descriptor, OpponentPatterns, Sample, compare_groups, read_dataset
from lbpstudio.cli.commands import app
from lbpstudio.experiments.compare import analyze, compare
from lbpstudio.experiments.regress import regress
from lbpstudio.images.regions import Rectangle
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import save_project
from lbpstudio.project.variables import read_variable
from tests.trials import grainy, specimen_tiles

TWO = ["fine"] * 5 + ["coarse"] * 5


@pytest.fixture(scope="module")
def images():
    random = np.random.default_rng(0)
    return [grainy(random, grain) for grain in [1.2] * 5 + [2.2] * 5]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Twelve mice with two tiles each. Grain grows with the dose."""
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    lines = ["file;Treatment;code;tag;dose;score;visit"]
    for mouse in range(12):
        for n, tile in enumerate(specimen_tiles(random, 1.2 + 0.5 * (mouse // 4), 2)):
            path = folder / "images" / ("treated" if mouse > 3 else "control") / f"m{mouse}_{n}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(tile).save(path)
            arm = "=<b>$x$" if mouse > 3 else ("Control", "control ")[n]
            dose, score = ("0", "2,5", "10")[mouse // 4], f"{mouse},5" if mouse else "NA"
            lines.append(
                f"{path.relative_to(folder)};{arm};{int(mouse > 3)};m{mouse};{dose};{score};{('pre', 'post')[n]}"
            )
    (folder / "list.csv").write_text("\n".join(lines))
    return folder


def run(*words, status=0):
    outcome = CliRunner().invoke(app, ["compare", *map(str, words)], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output


def variable(*cells):
    entries = (Entry(Sample("a.png"), "a", columns={"x": cell}) for cell in cells)
    return read_variable(Dataset(tuple(LabelledImage(entry, "") for entry in entries)), "X")


def test_unnamed_specimens_are_said_to_be_images(images):
    result = compare_groups(images, TWO)
    assert result.p_value == 2 / 252
    assert "each image was taken as one specimen" in result.summary
    assert "all 252 permutations" in result.methods


def test_regions_and_copies_are_no_further_specimens(images):
    regions = [Sample(image, Rectangle(x, 0, 32, 64)) for image in images for x in (0, 32)]
    assert compare_groups(regions, np.repeat(TWO, 2)).test.sizes == [5, 5]
    result = compare_groups([*images, images[0].copy()], [*TWO, "fine"])
    assert result.test.sizes == [5, 5]
    assert "Copies, which count as one specimen" in " ".join(result.dataset.notes)


def test_equal_names_are_paired_unless_told_otherwise(images):
    samples = [Sample(image, group=n % 5) for n, image in enumerate(images)]
    assert compare_groups(samples, TWO).p_value == 2 / 32
    assert compare_groups(samples, TWO, paired=False).p_value == 2 / 252


@pytest.mark.parametrize("gap", [None, "", np.nan])
def test_an_image_without_a_specimen_is_not_taken_for_one(images, gap):
    result = compare_groups([Sample(image, group=n or gap) for n, image in enumerate(images)], TWO)
    assert result.test.sizes == [5, 4]
    assert "no specimen" in " ".join(result.dataset.notes)


@pytest.mark.parametrize("way", ["pixel size", "depth", "jpeg"])
def test_another_way_of_imaging_is_no_difference(way, tmp_path):
    random = np.random.default_rng(0)

    def photograph(number, is_other, grain=3):
        scene = gaussian_filter(random.normal(size=(128, 128)), grain)
        scene = 128 + 30 * scene / scene.std()
        if way == "pixel size" and not is_other:
            scene = scene.reshape(64, 2, 64, 2).mean(axis=(1, 3))
        scene = (scene + random.normal(0, 6, scene.shape)).clip(0, 255)
        if way == "pixel size":
            return Sample(scene.astype(np.uint8), pixel_size=0.5 if is_other else 1)
        if way == "depth":
            return (scene * 257).astype(np.uint16) if is_other else scene.astype(np.uint8)
        Image.fromarray(scene.astype(np.uint8)).save(path := tmp_path / f"{number}.{'jpg' if is_other else 'png'}")
        return path

    confounded = [photograph(n, n > 4) for n in range(10)]
    result = compare_groups(confounded, TWO)
    assert (result.p_value, result.patterns) == (None, [])
    assert "not all taken alike" in result.summary
    assert "may come from that" in compare_groups(confounded, TWO, imaged_alike=True).summary
    assert "imaging alone predicts" in regress(Dataset.of(confounded, range(10))).summary
    crossed = [photograph(n, n % 2, 3 if n < 6 else 5) for n in range(12)]
    result = compare_groups(crossed, [0] * 6 + [1] * 6)
    assert result.p_value == 2 / 400
    assert result.locate(result.patterns[0], crossed[1]).shape == (128, 128)


def test_eight_bits_in_a_wider_file_change_nothing(images):
    mixed = [*images[:5], *(image.astype(np.uint16) * 257 for image in images[5:])]
    assert compare_groups(mixed, TWO).effect == compare_groups(images, TWO).effect


@pytest.mark.parametrize(
    "extractor",
    [
        None,
        Descriptor("clbp", grid=(1, 2)),
        BrightnessHistogram() + (Descriptor("ltp") + Descriptor(contrast="var", contrast_bins=2)),
        OpponentPatterns(Descriptor()),
    ],
)
@pytest.mark.parametrize("channel", [None, (0, 2)])
def test_a_pattern_is_lit_on_the_pixels_that_were_counted(images, extractor, channel):
    channel = None if isinstance(extractor, OpponentPatterns) else channel
    samples = [Sample(np.dstack([image, image.T, image[::-1]]), channel=channel) for image in images]
    result = compare_groups(samples, TWO, extractor)
    patterns = [pattern for pattern in result.patterns if pattern.bin]
    for pattern in (patterns[0], patterns[-1], max(patterns, key=lambda pattern: pattern.feature)):
        counted = (64 - 2 * pattern.bin.extractor.margin) ** 2 / pattern.bin.section.stage.cells
        lit = np.mean([result.locate(pattern, sample).sum() / counted for sample in samples[:5]])
        assert lit == pytest.approx(pattern.means[result.test.conditions.index("fine")])


def test_features_that_lie_nowhere_are_still_reported(images, tmp_path):
    result = compare_groups(images, TWO, Descriptor(mapping="hf"))
    with pytest.raises(ValueError, match="no single pixels"):
        result.locate(result.patterns[0], images[0])
    assert "Where the patterns lie" not in [getattr(block, "title", "") for block in result.report.blocks]


def test_columns_are_read_as_people_mean_them():
    assert variable("Control", "control ", "Control", "NA", "", "drug").levels == [*["Control"] * 3, "", "", "drug"]
    assert variable("0,5", "0.50", "0,5", "1e-3", "−2").numbers == {"0,5": 0.5, "1e-3": 0.001, "−2": -2}
    assert variable("0", "5 mg", "10mg").numbers == {"0": 0, "5 mg": 5, "10mg": 10}
    assert variable("+", "-", "null").levels == ["+", "-", "null"]
    assert variable("1", "-", "null").levels == ["1", "", ""]
    assert "units" in variable("5 mg", "5 µg").doubt
    assert "thousands" in variable("500", "1,000").doubt
    assert "not numbers" in variable("1", "inf", "1e999").doubt
    assert not variable(*"0101010101").is_measurement
    assert variable(*"1234567", "<1").is_measurement
    with pytest.raises(ValueError, match="is empty"):
        variable("", "NA")


def test_the_command_writes_a_report_in_which_names_stay_text(folder, tmp_path):
    output = run(folder / "list.csv", "--by", "treatment", "--specimen", "tag", "-o", tmp_path)
    assert "The texture differs" in output
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>" not in page
    assert page.count("<img") == 3
    rows = list(csv.DictReader(io.StringIO((tmp_path / "specimens.csv").read_text("utf-8"))))
    assert [row["condition"] for row in rows] == ["Control"] * 4 + ["'=<b>$x$"] * 8
    assert {row["images"] for row in rows} == {"2"}


def test_the_command_tells_codes_doses_and_measurements_apart(folder, tmp_path):
    def by(*words, status=0):
        return run(folder / "list.csv", "--specimen", "tag", "--by", *words, status=status)

    assert "R²" not in by("code")
    assert "4 in “0”, 4 in “2,5”, 4 in “10”" in (dose := by("dose"))
    assert "R²" in dose
    assert "p =" not in by("dose", "--as", "numbers")
    assert "4 in “0”, 4 in “10”, from" in by("dose", "--only", "0", "--only", "10")
    assert "over 11 specimens" in by("score", "-o", tmp_path)
    assert (tmp_path / "predicted-against-observed.svg").exists()
    assert "several conditions: 12 of 12" in by("visit")
    assert "not numbers" in by("visit", "--as", "numbers", status=2)
    assert "The columns are" in by("weight", status=2)
    assert "Unknown condition" in by("dose", "--only", "3", status=2)


def test_folders_are_conditions(folder):
    assert "4 in “control”, 8 in “treated”" in run(folder / "images", "--group-pattern", r"m(\d+)")
    assert "No class list" in run(folder / "images", "--by", "dose", status=2)


def test_a_saved_project_keeps_the_other_columns(folder, tmp_path):
    dataset = read_dataset(folder / "list.csv", class_column="treatment", group_column="tag")
    save_project(Project(tuple(entry for entry, _ in dataset.images)), path := tmp_path / "study.lbpstudio")
    assert analyze(read_dataset(path), "score").r_squared == regress(dataset, "score").r_squared
    assert compare(read_dataset(path), "code").p_value == compare(dataset).p_value


def test_a_condition_whose_images_cannot_be_used_is_named(images):
    with pytest.raises(ValueError, match="no image of coarse could be used"):
        compare_groups([*images[:5], *(image[:8, :8] for image in images[5:])], TWO)
