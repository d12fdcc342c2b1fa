import csv
import logging
import re
import zipfile
from pathlib import Path

import nrrd
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from scipy.ndimage import gaussian_filter

from lbpstudio import Descriptor, Volume, read_dataset
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import load_project, save_project
from tests.images.test_scans import write_nifti, write_series

MASK = np.zeros((8, 24, 24), np.uint8)
MASK[2:6, 6:18, 5:20] = 1


@pytest.fixture
def scan(rng):
    return lambda blur=1: gaussian_filter(rng.normal(0, 2000, MASK.shape), (blur, 1, 1)).clip(-999).astype(np.int16)


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(line for line in file if not line.startswith("#")))


def write(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".nrrd":
        grid = {"space": "LPS", "space directions": np.diag([0.5, 0.5, 2]), "space origin": [-10, -20, -30]}
        nrrd.write(str(path), values.T, grid)
    else:
        (write_nifti if path.suffix else write_series)(path, values)


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{}_image.nrrd", "{}_label.nrrd"),
        ("image/{}.nii.gz", "mask/{}.nii.gz"),
        ("{}/ct.nii", "{}/seg.nrrd"),
        ("{}", "{}_mask.nii.gz"),
        ("{}/image", "{}/mask/mask.nii.gz"),
        ("{}/CT", "{}/mask.nii.gz"),
    ],
)
def test_every_layout_and_format_gives_the_same_row(run, tmp_path, scan, image, mask, listed):
    scans = {"a": scan(), "b": scan()}
    for name, values in scans.items():
        write(tmp_path / "set" / image.format(name), values)
        write(tmp_path / "set" / mask.format(name), MASK)
    if listed:
        lines = [f"{image.format(name)},{mask.format(name)},x\n" for name in scans]
        Path("set/list.csv").write_text("".join(["file,mask,class\n", *lines]))
    assert "no image" not in run("features", "set/list.csv" if listed else "set", "--preset", "classic", "-o", "a.npz")
    expected = Descriptor().transform([Volume(values, MASK, (4, 1, 1)) for values in scans.values()])
    assert_array_equal(np.load("a.npz")["features"], expected)


def test_series_in_one_folder_are_kept_apart_and_a_localizer_is_left_out(tmp_path, scan):
    scans = [scan(), scan(), scan()[:1]]
    for number, values in enumerate(scans):
        write_series(tmp_path, values, f"S{number}-", SeriesInstanceUID=f"1.{number}")
    tifffile.imwrite(tmp_path / "shot.tif", scans[0][0])
    dataset = read_dataset(tmp_path, needs_classes=False)
    assert_array_equal([entry.sample.load().grey for entry, _ in dataset.images], scans[:2])
    assert_array_equal(dataset.images[1].entry.sample.middle_slice.load().grey, scans[1][4])
    assert "no volumes: S2-0, shot.tif" in dataset.notes[-1]
    assert len(read_dataset(tmp_path, needs_classes=False, volumes="none").images) == 18


def test_a_missing_slice_is_named(run, tmp_path, scan):
    write_series(tmp_path / "set" / "a", scan())
    write_series(tmp_path / "set" / "b", scan(), numbers=[0, 1, 2, 4, 5])
    assert "some may be missing" in run("measure", "set", "-o", "a.csv", status=1)
    assert [row["voxels"] for row in rows_of("a.csv")] == [str(MASK.size)]


def test_a_tiff_stack_is_a_volume_only_if_asked(run, scan):
    tifffile.imwrite("stack.tif", scan(), photometric="minisblack")
    assert "page" in run("measure", "stack.tif", "-o", "a.csv", status=2)
    for words, rows, first in (("--page", "all"), 8, ""), (("--volumes", "planes"), 1, "xy "):
        run("measure", "stack.tif", *words, "-o", "a.csv")
        assert len(rows_of("a.csv")) == rows
        assert f"{first}pattern=0" in rows_of("a.csv")[0]


def test_a_volume_survives_in_a_project(tmp_path, scan):
    write(tmp_path / "a_image.nrrd", scan())
    write(tmp_path / "a_label.nrrd", MASK)
    entry = read_dataset(tmp_path, volumes="slices").images[0].entry.amended(spacing=(3, None, 2), along="Z")
    save_project(Project(images=(entry,)), tmp_path / "a.lbpstudio")
    assert load_project(tmp_path / "a.lbpstudio").images[0].sample.key == entry.sample.key


def test_no_output_holds_a_name_an_id_or_a_date(run, tmp_path, scan, caplog):
    secrets = ("Roe", "MRN-7", "19570321", "20110405", "1957-03-21", "2011-04-05")
    header = {"PatientName": "Roe^Jane", "PatientBirthDate": secrets[2], "StudyDate": secrets[3]}
    for n in range(8):
        folder = tmp_path / "set" / ("rough", "smooth")[n % 2] / f"scan{n}"
        write_series(
            folder, scan(0.1 + n % 2), PatientID=f"MRN-7{n}", SeriesInstanceUID=f"1.{secrets[3]}.{n}", **header
        )
    Path("out").mkdir()
    caplog.clear()
    with caplog.at_level(logging.INFO):
        entries = tuple(entry for entry, _ in read_dataset("set").images)
        save_project(Project(images=entries), Path("out/a.lbpstudio"))
        shown = [
            run("features", "out/a.lbpstudio", "--preset", "classic", "-o", "out/features.csv"),
            run("measure", "set", "-o", "out/measure.csv"),
            run("train", "set", "--preset", "classic", "-o", "out/a.lbpmodel"),
            run("classify", "set", "--model", "out/a.lbpmodel", "-o", "out/classes.csv"),
            run("evaluate", "set", "--preset", "classic", "-o", "out/evaluation"),
            run("compare", "set", "--preset", "classic", "-o", "out/comparison"),
            caplog.text,
        ]
    assert [row["group"] for row in rows_of("out/features.csv")] == [f"Patient {n + 1}" for n in range(8)]
    assert [row["predicted"] for row in rows_of("out/classes.csv")] == ["rough"] * 4 + ["smooth"] * 4
    with zipfile.ZipFile("out/a.lbpmodel") as model:
        model.extractall("out/model")
    texts = (file for file in Path("out").rglob("*") if file.suffix not in (".png", ".lbpmodel") and file.is_file())
    # Embedded pictures and fonts are left out, as any three letters occur in base64.
    shown += [re.sub(r"[A-Za-z0-9+/=\s]{200,}", "", file.read_text("latin-1")) for file in texts]
    assert not [secret for secret in secrets if secret in "".join(shown)]
