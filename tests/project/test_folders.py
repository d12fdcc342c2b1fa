from pathlib import Path

import pytest

from lbpstudio.project.classes import read_classes
from lbpstudio.project.folders import find_images


def test_folders_as_they_really_are(tmp_path):
    for name in ("b/img10.PNG", "b/img2.png", "b/._img2.png", "b/Thumbs.db", "A/x y.tif", ".git/a.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "empty").mkdir()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    files, problems = find_images([tmp_path, tmp_path / "b" / "img2.png", tmp_path / "empty", tmp_path / "gone"])
    assert [file.relative_to(tmp_path).as_posix() for file in files] == ["A/x y.tif", "b/img2.png", "b/img10.PNG"]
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
    ],
)
def test_classes_are_read_from_folders_or_names(names, classes):
    assert read_classes([Path("/set", name) for name in names.split()]) == classes.split()


def test_a_file_beside_the_class_folders_has_no_class():
    assert read_classes([Path("/set/oak/a.png"), Path("/set/overview.png")]) == ["oak", ""]
