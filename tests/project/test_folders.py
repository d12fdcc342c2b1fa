from pathlib import Path

import pytest

from lbpstudio.project.choices import Choices
from lbpstudio.project.folders import find_images
from lbpstudio.project.layout import read_layout


def read_classes(names):
    return read_layout([Path("/set", name) for name in names.split()], Choices()).classes.names


def test_folders_as_they_really_are(tmp_path):
    for name in ("b/img10.PNG", "b/img2.png", "b/._img2.png", "b/Thumbs.db", "A/x y.tif", ".git/a.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "empty").mkdir()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    files, problems, others = find_images(
        [tmp_path, tmp_path / "b" / "img2.png", tmp_path / "empty", tmp_path / "gone"]
    )
    assert [file.relative_to(tmp_path).as_posix() for file in files] == ["A/x y.tif", "b/img2.png", "b/img10.PNG"]
    assert others == [tmp_path / "notes.txt"]
    assert problems == [f"There are no images in {tmp_path / 'empty'}.", f"{tmp_path / 'gone'} does not exist."]


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("bark.000.tiff bark.030.tiff sand.000.tiff", "bark bark sand"),
        ("brown_bread_01.png brown_bread_02.png brown_sugar_01.png", "brown_bread brown_bread brown_sugar"),
        ("02-042.png 02-049.png 11-042.png", "02 02 11"),
        ("sand1-a-p001.png sand1-a-p002.png sand2-a-p001.png", "sand1 sand1 sand2"),
        ("oak1.png oak2.png ash1.png", "oak oak ash"),
        ("oak.png ash.png", "oak ash"),
        ("oak/p1/a.png oak/p2/a.png ash/p3/a.png", "oak oak ash"),
        ("cotton/46-scale_1.png cotton/46-scale_2.png", "cotton cotton"),
        ("train/good/exp1_num_7.jpg train/good/exp2_num_9.jpg", "good good"),
        ("free/exp1_num_7.jpg free/exp1_num_8.jpg free/exp2_num_9.jpg", "free free free"),
        ("good/000.png good/001.png", "good good"),
        ("grade_1_000.png grade_1_001.png grade_2_000.png", "grade_1 grade_1 grade_2"),
        ("grade_1_000.png grade_2_000.png", "grade_1 grade_2"),
        ("stage-1-a.png stage-1-b.png stage-2-a.png normal-7.png", "stage-1 stage-1 stage-2 normal"),
        ("oak_1_01.png oak_2_01.png ash_1_01.png ash_1_02.png", "oak oak ash ash"),
        ("Wood_1.png wood_2.png wood_3.png sand_1.png", "wood wood wood sand"),
        ("Wood_1.png wood_2.png", "set set"),
        ("2.5_01.png 2.5_02.png 17.5_01.png", "2.5 2.5 17.5"),
        ("train/oak_1.png train/ash_1.png test/oak_2.png", "oak ash oak"),
        ("01_oak.png 02_ash.png 03_oak.png 04_ash.png", "oak ash oak ash"),
        ("2024-05-01_oak_1.png 2024-05-01_ash_1.png 2024-05-02_oak_1.png 2024-05-02_ash_1.png", "oak ash oak ash"),
        ("oak_train/1.png oak_test/1.png train-ash/1.png", "oak oak ash"),
        ("oak_train_1.png oak_train_2.png oak_test_1.png ash_train_1.png", "oak oak oak ash"),
        ("seg_train/oak/1.png seg_test/oak/1.png seg_test/ash/1.png", "oak oak ash"),
        ("car/1.png train/1.png", "car train"),
        ("control/1.png test/1.png", "control test"),
        ("patient1/tumor/1.png patient1/stroma/1.png patient2/tumor/1.png", "tumor stroma tumor"),
        ("oak/40X/1.png oak/100X/1.png ash/40X/1.png", "oak oak ash"),
        ("patient1_tumor_1.png patient1_stroma_1.png patient2_tumor_1.png", "tumor stroma tumor"),
    ],
)
def test_classes_are_read_from_folders_or_names(names, classes):
    assert read_classes(names) == classes.split()


def test_a_file_beside_the_class_folders_has_no_class():
    assert read_classes("oak/a.png overview.png") == ["oak", ""]
    assert read_classes("train/oak/a.png test/ash/a.png docs/a.png") == ["oak", "ash", ""]
    assert read_classes("oak/a.png ash/a.png ash/thumbnails/a.png") == ["oak", "ash", ""]
    assert read_classes("all/oak/a.png all/ash/a.png overview.png") == ["oak", "ash", ""]
