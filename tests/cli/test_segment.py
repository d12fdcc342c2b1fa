"""Learning from label images, and mapping folders."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from lbpstudio import read_dataset, read_image
from lbpstudio.experiments import map_outputs
from lbpstudio.experiments.segment import segment
from lbpstudio.images.regions import Rectangle
from lbpstudio.models.model_file import load_model
from lbpstudio.models.settings import PRESETS
from lbpstudio.project.bundled import bundled
from lbpstudio.reports.overlay import scale_bar
from lbpstudio.runtime.tasks import Cancelled, Task
from tests.cli.test_commands import rows

THIRDS = np.repeat([np.arange(3, dtype=np.uint8).repeat(64)], 128, axis=0)
COLORS = np.array([[255, 0, 0], [0, 160, 0], [0, 0, 255]], np.uint8)
FAST = PRESETS["fast"].settings


def save(name, values):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (values if isinstance(values, Image.Image) else Image.fromarray(values)).save(name)


def specimen(number, classes=THIRDS):
    textures = [read_image(file) for file in sorted(bundled("samples", "photographs").iterdir())]
    return np.choose(classes, [texture[128 * number :][:128, :192] for texture in textures])


def indexed(indices, colors):
    picture = Image.fromarray(indices)
    picture.putpalette([0, 0, 0, *colors.ravel().tolist()])
    return picture


def classes_of(folder, **options):
    return sorted({label for _, label in read_dataset(folder, label_images=True, **options).references})


@pytest.fixture
def steel(run):
    for number, folder in enumerate(["old", "old", "new"]):
        save(f"{folder}/images/{number}.png", specimen(number))
        save(f"{folder}/labels/{number}.png", THIRDS)


@pytest.mark.parametrize(
    ("labels", "names", "expected"),
    [
        (THIRDS, None, ["Label 0", "Label 1", "Label 2"]),
        (THIRDS, "1=a,2=b", ["a", "b"]),
        (THIRDS, {0: "a", 2: ""}, ["Label 1", "a"]),
        (THIRDS * (np.arange(192) % 64 > 55), None, ["Label 1", "Label 2"]),
        (np.uint8(255) * (THIRDS > 1), "255=crack", ["background", "crack"]),
        (np.uint8(255) * np.outer(np.arange(128) % 8 < 4, np.arange(192) % 8 < 4), None, ["Label 255", "background"]),
        (COLORS[THIRDS], "#FF0000=a,#00a000=b,#0000ff=c", ["a", "b", "c"]),
        (indexed(THIRDS + 1, COLORS), "1=a,#0000ff=c", ["Label 2", "a", "c"]),
    ],
)
@pytest.mark.parametrize("layout", [("images/x.png", "masks/x.png"), ("x.png", "x_label.png")])
def test_each_value_becomes_a_class(tmp_path, layout, labels, names, expected):
    save(tmp_path / layout[0], specimen(0))
    save(tmp_path / layout[1], labels)
    assert classes_of(tmp_path, classes=names) == expected


def test_binary_masks_take_the_class_of_their_folder(run):
    for number, name in enumerate(["crack/a", "crack/b", "pore/c", "pore/d"]):
        save(f"set/{name}.jpg", specimen(number, (THIRDS > 0) * (1 + number // 2)))
        save(f"set/{name}.png", np.uint8(255) * (THIRDS > 0))
    assert classes_of("set") == ["background", "crack", "pore"]
    assert "4 references of 2 classes" in run("train", "set", "--preset", "fast", "-o", "m.lbpmodel")
    assert "Against 4 label images" in run("segment", "set", "-r", "set", "-o", "maps")


def test_unclear_labels_are_refused(run):
    for number, order in enumerate([[0, 1, 2], [2, 1, 0]]):
        save(f"set/{number}.png", specimen(number))
        save(f"set/{number}_label.png", indexed(np.uint8(order)[THIRDS] + 1, COLORS[order]))
    with pytest.raises(ValueError, match="number their colors differently"):
        classes_of("set")
    assert classes_of("set", classes="#ff0000=a,#0000ff=c") == ["Label 2", "a", "c"]
    for names, cause in (("9=a", "No label image has the label 9"), ("a", "by its value"), ("1=a,1=b", "twice")):
        assert cause in run("train", "set", "--classes", names, "-o", "m.lbpmodel", status=2)


def test_a_model_from_label_images_is_scored_on_new_ones(run, steel):
    assert "6 references of 3 classes" in run("train", "old", "--preset", "fast", "-o", "m.lbpmodel")
    assert "Against 1 label image" in run("segment", "new", "-m", "m.lbpmodel", "-o", "maps")
    assert float(rows("maps/agreement.csv")[-1]["iou"]) > 0.6


def test_training_scores_the_map_on_other_images_and_the_model_keeps_the_names(run, steel):
    trained = run("train", "old", "--classes", "0=z,1=y,2=x", "--preset", "fast", "-o", "m.lbpmodel")
    assert float(re.search(r"On 2 images that it had not learned from.* IoU of ([0-9.]+)%", trained)[1]) > 60
    assert "Against 1 label image" in run("segment", "new", "-m", "m.lbpmodel", "-o", "maps")
    save("old/labels/1.png", THIRDS[:, ::-1].copy())
    trained = run("train", "old", "--preset", "fast", "-o", "m.lbpmodel")
    assert float(re.search(r"IoU of ([0-9.]+)%", trained)[1]) < 45


def test_trained_images_are_pooled_apart(run, steel):
    options = ["--classes", "0=z,1=y,2=x", "--keep-background"]
    assert "also trained on" in run("segment", "new", "old", "-r", "old", *options, "-o", "maps")
    pooled = [row for row in rows("maps/agreement.csv") if row["file"][0] == row["class"][0] == "("]
    assert [(row["trained_on"], int(row["labelled_pixels"])) for row in pooled] == [("False", 24576), ("True", 49152)]
    assert all(0.6 < float(row["iou"]) < 1 for row in pooled)


def test_an_exported_map_brings_its_classes(run, steel):
    run("segment", "new", "-r", "old", "--classes", "0=z,1=y,2=x", "--region", "0,0,192,100", "-o", "maps")
    save("checked/2.png", specimen(2))
    shutil.copy("maps/2.png.labels.tif", "checked")
    assert classes_of("checked") == ["x", "y", "z"]
    assert "mean IoU" in run("segment", "checked", "-r", "old", "--classes", "0=z,1=y,2=x", "-o", "again")
    assert float(rows("again/agreement.csv")[-1]["iou"]) > 0.6


def test_the_files_agree_and_a_bad_image_is_passed_over(run, steel):
    Path("new/images/bad.png").write_text("no image")
    options = ["--classes", "0==a,1=ignore,2=c", "--region", "10,10,170,100", "--pixel-size", 2, "--smallest", 30]
    assert "bad.png" in run("segment", "new", "-r", "old", *options, "--colors", "c=lime", "-o", "maps", status=1)
    areas, objects = rows("maps/areas.csv"), rows("maps/objects.csv")
    assert [row["class"] for row in areas] == ["'=a", "c", "ignore"]
    assert areas[2]["share"] == ""
    parts = sum(int(row["recognized_pixels"]) + int(row["unlike_pixels"]) for row in areas)
    assert parts + int(areas[0]["ignored_pixels"]) == int(areas[0]["region_pixels"]) == 17000
    with tifffile.TiffFile("maps/2.png.labels.tif") as tiff:
        assert np.bincount(tiff.asarray().ravel())[1:].tolist() == [int(row["pixels"]) for row in areas]
        assert tiff.pages.first.resolution == (5000, 5000)
    assert sum(float(row["area_um2"]) for row in objects) == sum(float(row["area_um2"]) for row in areas[:2])
    assert (np.array(Image.open("maps/2.png.overlay.png")) == (0, 255, 0)).all(axis=2).any()


def test_a_mask_is_the_measuring_region(run, steel):
    assert "Against" not in run("segment", "new", "--clusters", 2, "--masks", "-o", "maps")
    assert [(row["region_pixels"], row["left_out_pixels"]) for row in rows("maps/areas.csv")] == [("16384", "0")] * 2


def test_a_rerun_does_not_map_its_outputs(run):
    save("here/a.png", specimen(0))
    run("segment", "here", "--clusters", 3, "-o", "here")
    before = {file: file.read_bytes() for file in Path("here").glob("[a-z]*") if file.suffix in (".csv", ".png")}
    names = sorted(Path("here").iterdir())
    run("segment", "here", "--clusters", 3, "-o", "here")
    run("segment", *Path("here").glob("a.*"), "--clusters", 3, "-o", "here")
    assert sorted(Path("here").iterdir()) == names
    assert before == {file: file.read_bytes() for file in before}


def test_one_map_is_saved_as_a_folder_is(run, steel):
    run("train", "old", "--preset", "fast", "-o", "m.lbpmodel")
    model, dataset, region = load_model(Path("m.lbpmodel")), read_dataset("new"), Rectangle(0, 0, 150, 90)
    segment(dataset, model, folder="maps", regions={"2.png": region})
    entry = dataset.images[0].entry
    arguments = entry, model.texture_map(entry.sample), None, region
    map_outputs.save_map("one.tif", *arguments)
    for name in ("areas.csv", "objects.csv", "agreement.csv", "2.png.overlay.png"):
        assert Path("maps", name).read_bytes() == Path("one.tif." + name.removeprefix("2.png.")).read_bytes()
    with pytest.raises(ValueError, match="no image of that name"):
        segment(dataset, model, regions={"3.png": region})


def test_a_cancelled_run_leaves_no_stale_table(steel, monkeypatch):
    segment(read_dataset("old"), FAST, folder="maps", clusters=2)
    task, measure = Task(), map_outputs.measure

    def cancelling(*arguments):
        measured, task.cancelled = measure(*arguments), True
        return measured

    monkeypatch.setattr(map_outputs, "measure", cancelling)
    with task.running(), pytest.raises(Cancelled):
        segment(read_dataset("old"), FAST, folder="maps", clusters=3)
    assert task.progress == (0, 2)
    assert not list(Path("maps").glob("*.csv"))


def test_scale_bars_are_round():
    assert [scale_bar(size)[1] for size in (0.03, 1, 7, 199, 2500)] == ["20 nm", "1 µm", "5 µm", "100 µm", "2 mm"]
