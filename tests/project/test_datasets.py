"""Folders, masks and lists as people arrange them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from lbpstudio import read_dataset
from lbpstudio.cli.commands import app
from lbpstudio.project.choices import Ambiguous
from tests import data_sets


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Writes photographs, and masks where a name begins with "!"."""
    monkeypatch.chdir(tmp_path)
    random, mask = np.random.default_rng(0), np.pad(np.full((24, 24), 255, np.uint8), 20)

    def write(names):
        for name in names.split():
            path = Path(name.lstrip("!"))
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(mask if name[0] == "!" else random.integers(0, 256, mask.shape, np.uint8)).save(path)

    return write


def labels(images):
    return " ".join(label or "-" for _, label in images)


def groups(images):
    return " ".join(entry.sample.group or "-" for entry, _ in images)


def run(words, status=0):
    outcome = CliRunner().invoke(app, [*words.split(), "--preset", "classic"], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output


@pytest.mark.parametrize(
    "pattern", ["set/{part}/{label}/{n}.png", "set/{label}/{part}/{n}.png", "set/v2/{part}_set/images/{label}/{n}.png"]
)
def test_a_split_gives_the_classes_and_the_references(make, pattern):
    parts = ("Train", "TEST", "val")
    make(" ".join(pattern.format(part=p, label=label, n=n) for p in parts for label in ("ash", "oak") for n in (1, 2)))
    dataset = read_dataset("set")
    assert (len(dataset.images), dataset.split, labels(dataset.references)) == (12, True, "ash ash oak oak")
    assert all("Train" in entry.where for entry, _ in dataset.references)
    assert len({entry.name for entry, _ in dataset.images}) == 12
    assert labels(read_dataset((), "set").references) == "ash ash oak oak"
    assert "Test set" in run("evaluate set")
    assert "2 folds" in run("evaluate set --folds 2")


def test_unlabelled_test_images_are_no_test_set(make):
    make("set/train/ash/1.png set/train/oak/1.png set/test/1.png")
    dataset = read_dataset("set")
    assert (labels(dataset.images), labels(dataset.references), dataset.split) == ("- ash oak", "ash oak", False)


def test_a_tree_for_defect_detection(make):
    make("t/train/good/0.png t/test/good/0.png t/test/crack/0.png !t/ground_truth/crack/0_mask.png")
    dataset = read_dataset("t")
    assert (labels(dataset.images), labels(dataset.references)) == ("crack good good", "good")
    assert [bool(entry.paired_mask) for entry, _ in dataset.images] == [True, False, False]


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{}/x.jpg", "{}/x.png"),
        ("{}/x.png", "{}/x_mask.png"),
        ("{}/x.png", "{}/GT-x.png"),
        ("images/{}/x.png", "masks/{}/x.tif"),
        ("{}/images/img_1.png", "{}/Labels/label_1.png"),
        ("{0}/{0}.png", "annotations/{}.png"),
    ],
)
def test_masks_are_paired_and_applied_only_when_asked(make, image, mask):
    make(" ".join(f"set/{image.format(label)} !set/{mask.format(label)}" for label in ("ash", "oak")))
    dataset = read_dataset("set")
    assert labels(dataset.images) == "ash oak"
    assert all(entry.sample.mask is None for entry, _ in dataset.images)
    assert "2 masks beside the images" in dataset.notes[0]
    for entry, label in read_dataset("set", masks=True).images:
        assert Path(entry.sample.mask) == Path("set", mask.format(label)).absolute()
        assert entry.sample.load().mask.sum() == 24 * 24


def test_photographs_are_no_masks_whatever_their_names(make):
    make("set/mask/x.png set/no_mask/x.png set/no_mask/x.jpg set/no_mask/x_mask.png")
    assert labels(read_dataset("set").images) == "mask no_mask no_mask no_mask"
    assert "no masks" in run("features set --masks -o a.csv", 2)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a/P1/1 a/P2/1 b/p1/1 b/P3/1", "P1 P2 P1 P3"),
        ("mouse1/a/1 mouse1/b/1 mouse2/a/1", "mouse1 mouse1 mouse2"),
        ("a/17-03/1 a/17-04/1 b/18-01/1 b/18-02/1", "17-03 17-04 18-01 18-02"),
        ("a/patient_01_x a/patient_2_x b/Patient1_x", "patient1 patient2 patient1"),
        ("a/oak/1 a/ash/1 b/steel/1 b/zinc/1", "- - - -"),
    ],
)
def test_patients_are_groups_and_other_folders_are_offered(make, names, expected):
    make(" ".join(f"set/{name}.png" for name in names.split()))
    dataset = read_dataset("set")
    assert set(labels(dataset.images).split()) == {"a", "b"}
    assert groups(dataset.images) == expected
    assert ("--group-folder" in dataset.notes[-1]) == ("-" in expected.split())


def test_two_readings_are_refused_only_where_the_job_depends_on_them(make):
    make(" ".join(f"set/{wood}/{state}/{n}.png" for wood in ("ash", "oak") for state in ("dry", "wet") for n in (1, 2)))
    with pytest.raises(Ambiguous) as caught:
        read_dataset("set")
    assert caught.value.answers == {"top-folder": "ash, oak", "second-folder": "dry, wet"}
    assert "--classes-from" in run("evaluate set", 2)
    assert "--classes-from" in run("classify set -r set -o a.csv", 2)
    assert "No classes" in run("features set -o a.csv")
    assert "(dry, wet)" in run("evaluate set --classes-from second-folder")


def test_any_column_can_be_chosen(make):
    make("1.png 2.png 3.png 4.png")
    rows = ["1.png,oak,A,x,2", "2.png,oak,B,y,2", "3.png,ash,A,x,2", "4.png,ash,B,z,2"]
    Path("list.csv").write_text("\n".join(["file,material,grade,Cage No,size", *rows]))
    assert "--class-column" in run("evaluate list.csv", 2)
    assert "No classes" in run("features list.csv -o a.csv")
    assert "The columns are: material" in run("evaluate list.csv --class-column wood", 2)
    dataset = read_dataset("list.csv", class_column="Grade", group_column="cage_no", pixel_size_column="size")
    assert (labels(dataset.images), groups(dataset.images)) == ("A B A B", "x y x z")
    assert (dataset.images[0].entry.sample.pixel_size, dataset.images[0].entry.columns["material"]) == (2, "oak")
    assert dataset.notes[-1] == "Columns of list.csv not used: material."


def test_a_mask_column_is_applied_and_a_missing_mask_is_named(make):
    make("set/1.png set/2.png set/3.png !set/m.png")
    Path("set/list.csv").write_text("mask,image,class\nm.png,1.png,a\n,2.png,a\ngone.png,3.png,b")
    for path in ("set/list.csv", "set"):
        dataset = read_dataset(path)
        assert [entry.sample.mask for entry, _ in dataset.images] == [str(Path("set/m.png").absolute()), None]
        assert dataset.problems == ("list.csv, line 4: there is no file 'gone.png'.",)


def test_a_list_inside_a_folder(make):
    make("set/ash/1.png set/ash/2.png set/oak/3.png set/oak/4.png")
    Path("set/readme.txt").write_text("Two woods")
    run("features set -o set/features.csv")
    Path("set/list.csv").write_text("file,label,patient\n1.png,0,p1\n2.png,0,p2\n3.png,1,p1\n4.png,1,p3")
    dataset = read_dataset("set")
    assert (labels(dataset.images), groups(dataset.images)) == ("ash ash oak oak", "p1 p2 p1 p3")
    assert all(count in dataset.notes[-1] for count in ("1 .txt", "1 .csv", "1 .json"))
    Path("set/list.csv").write_text("file,label\n1.png,wet\n2.png,dry\n3.png,wet\n4.png,dry")
    assert '"list.csv" (wet, dry) or "top-folder" (ash, oak)' in run("evaluate set", 2)
    assert labels(read_dataset("set", classes_from="list.csv").images) == "wet dry wet dry"
    assert labels(read_dataset("set", classes_from="top-folder").images) == "ash ash oak oak"
    assert labels(read_dataset("set", needs_classes=False).images) == "- - - -"


def test_bare_names_match_where_they_are_unambiguous(make):
    make("set/a/1.png set/a/2.png set/b/2.png")
    Path("lists").mkdir()
    Path("lists/list.csv").write_text("1.png,oak,p1\n2.png,ash,p2")
    dataset = read_dataset("set", "lists/list.csv")
    assert (labels(dataset.references), groups(dataset.images)) == ("oak", "p1 - -")
    assert dataset.problems == ("list.csv, line 2: 2 images are named '2.png'.",)


def test_bare_names_are_sought_below_the_list_unless_other_rows_lead_to_files(make):
    make("set/images/1.png set/images/2.png !set/masks/1.png set/3.png")
    Path("set/list.csv").write_text("file,class,mask\n1.png,oak,1.png\n2.png,ash,")
    sample = read_dataset("set/list.csv").images[0].entry.sample
    assert (sample.path.parent.name, Path(sample.mask).parent.name) == ("images", "masks")
    Path("set/list.csv").write_text("2.png,oak\n3.png,ash")
    assert read_dataset("set/list.csv").problems == ("list.csv, line 1: there is no file '2.png'.",)


def test_a_table_about_something_else_raises_no_question(make):
    make("set/oak_1.png set/oak_2.png set/ash_1.png")
    Path("set/stock.csv").write_text("name,material,grade\nplank,oak,A\nbeam,oak,B\npost,ash,A")
    dataset = read_dataset("set")
    assert (labels(dataset.images), dataset.notes[-1]) == ("ash oak oak", "Files not used: 1 .csv.")


def test_a_list_without_classes_leaves_them_to_the_folders(make):
    make("set/ash/1.png set/oak/2.png")
    Path("list.csv").write_text("file,patient\nset/ash/1.png,p1\nset/oak/2.png,p2")
    images = read_dataset("list.csv").images
    assert (labels(images), groups(images)) == ("ash oak", "p1 p2")


def test_one_spelling_across_lists(make):
    make("1.png 2.png 3.png")
    Path("train.csv").write_text("1.png,Tumor,P1\n2.png,Tumor,P1")
    Path("test.csv").write_text("3.png,tumor,p1")
    dataset = read_dataset("test.csv", "train.csv")
    assert (labels(dataset.images), groups(dataset.images)) == ("Tumor", "P1")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("week2/IMG_0001.jpg week2/IMG_0002.jpg", "- -"),
        ("set/week2/IMG_0001.jpg", "-"),
        ("camera/a_1.jpg camera/a_2.jpg", "- -"),
        ("later/2024-05-01/1.png later/2024-05-02/1.png", "- -"),
        ("later/Oak/IMG_1.png", "oak"),
        ("set/elm/IMG_1.png set/elm/IMG_2.png", "elm elm"),
    ],
)
def test_a_folder_that_joins_a_labelled_set(make, names, expected):
    make(f"set/ash/1.png set/oak/1.png set/oak/2.png {names}")
    assert labels(read_dataset(names.split(), ["set/ash", "set/oak"]).images) == expected


@pytest.mark.parametrize(
    ("name", "images", "classes", "references", "masks"),
    [
        ("magnetic-tile", 62, 4, 0, 62),
        ("uhcs", 12, 0, 0, 12),
        ("outex-tc10", 4320, 24, 480, 0),
        ("curet", 110, 10, 0, 0),
        ("kth-tips", 810, 10, 0, 0),
        ("neu", 600, 6, 0, 0),
        ("usptex", 576, 48, 0, 0),
    ],
)
def test_public_sets_as_they_are_published(name, images, classes, references, masks):
    dataset = read_dataset(data_sets.find(f"data/{name}"))
    assert (len(dataset.images), len(dataset.references)) == (images, references)
    assert len({label for _, label in dataset.images if label}) == classes
    assert sum(entry.paired_mask is not None for entry, _ in dataset.images) == masks
