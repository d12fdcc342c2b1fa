import csv
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

from lbpstudio import Descriptor, TextureClassifier, estimate_scale, read_image
from lbpstudio.cli.commands import app
from lbpstudio.cli.main import COMMANDS
from lbpstudio.experiments.papers.reproduce import EXPERIMENTS
from lbpstudio.project.bundled import bundled
from tests import data_sets

TISSUE = bundled("samples", "tissue")
TILES = sorted(TISSUE.glob("*/*.png"))


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def test_features_have_named_columns_and_their_settings(run, tmp_path):
    flags = "--variant", "ltp", "--points", 12, "--radius", "1,2.5", "--threshold", 3, "--grid", "1,2", "--smooth"
    expected = Descriptor("ltp", 12, (1, 2.5), threshold=3, grid=(1, 2), smooth=True).histograms(TILES)
    run("features", TISSUE, "-o", "a.csv", *flags)
    run("features", TISSUE, "-o", "a.npz", *flags)
    archive = np.load("a.npz")
    assert np.array_equal(archive["features"], expected)
    assert np.array_equal([[float(row[name]) for name in archive["columns"]] for row in rows("a.csv")], expected)
    assert archive["columns"][-1] == "cell=1 lower@2.5=13"
    assert json.loads(str(archive["about"])) == json.loads((tmp_path / "a.csv.json").read_text())


def test_one_bad_file_is_reported_and_the_rest_are_done(run, tmp_path, texture):
    shutil.copytree(TISSUE / "tumor", tmp_path / "set")
    (tmp_path / "set" / "empty.png").touch()
    tifffile.imwrite(tmp_path / "set" / "stack.tif", np.stack([texture] * 2))
    for command in (["features"], ["scale"], ["classify", "--preset", "fast", "-r", TISSUE]):
        output = run(*command, "set", "gone.png", "-o", "out.csv", status=1)
        assert all(
            words in output for words in ("empty.png: the file is empty", "holds 2 pages", "gone.png does not exist")
        )
        assert len(rows("out.csv")) == 3
    run("features", "set", "--page", "all", "-o", "out.csv", status=1)
    assert [row["page"] for row in rows("out.csv")] == ["0", "1", "", "", ""]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["features", "gone", "-o", "a.csv"], "no images"),
        (["features", TISSUE, "-o", "gone/a.csv"], "no folder"),
        (["features", TISSUE, "-o", "a.png"], "must end in"),
        (["features", TISSUE, "-o", "a.csv", "--points", 40], "points must be"),
        (["features", TISSUE, "-o", "a.csv", "--contrast", "var"], "--references"),
        (["classify", TISSUE, "-o", "a.csv"], "--references"),
        (["evaluate", TISSUE, "--group-pattern", "patient"], "finds nothing"),
        (["reproduce", "spin", "-o", "a"], "Choose from rotation"),
    ],
)
def test_nothing_done_is_status_2(run, tmp_path, words, message):
    assert message in run(*words, status=2)
    assert not list(tmp_path.iterdir())


def test_a_class_list_is_never_overwritten(run, tmp_path):
    (tmp_path / "list.csv").write_text(f"{TILES[0]},a")
    assert "one of the inputs" in run("features", "list.csv", "-o", "list.csv", status=2)


def test_classify_and_scale_give_the_librarys_numbers(run):
    known = [tile for tile in TILES if "-3" not in tile.name]
    run(
        "classify",
        *TILES[2::3],
        *(word for tile in known for word in ("-r", tile)),
        "--preset",
        "classic",
        "-k",
        3,
        "-o",
        "a.csv",
    )
    model = TextureClassifier(Descriptor(), k=3).fit(known, [tile.parent.name for tile in known])
    assert list(rows("a.csv")[0])[:3] == ["file", "predicted", "distance"]
    assert [row["predicted"] for row in rows("a.csv")] == model.predict(TILES[2::3]).tolist()
    run("scale", TILES[-1], "--pixel-size", 0.5, "-o", "a.csv")
    assert float(rows("a.csv")[0]["scale_um"]) == estimate_scale(TILES[-1]).scale / 2


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_names_stay_text_in_spreadsheets_and_pages(run, tmp_path):
    for name, source in (("=1+1", "tumor"), ("<script>$a_{$", "empty")):
        shutil.copytree(TISSUE / source, tmp_path / "set" / name)
    assert "6 of 6" in run("evaluate", "set", "--preset", "fast", "--leave-one-out", "-o", "report")
    assert {row["predicted"] for row in rows("report/predictions.csv")} == {"'=1+1", "<script>$a_{$"}
    page = (tmp_path / "report" / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:') == 4


def test_segment_writes_label_images_and_areas(run, tmp_path):
    mosaic, photographs = bundled("samples", "mosaic.png"), bundled("samples", "photographs")
    run("segment", mosaic, "-r", photographs, "--pixel-size", 2, "-o", "maps")
    model = TextureClassifier.preset().fit(sorted(photographs.iterdir()), range(3))
    assert np.array_equal(read_image("maps/mosaic.png.labels.tif"), model.segment(mosaic) + 1)
    assert sum(float(row["area_um2"]) for row in rows("maps/areas.csv")) == 4 * 512 * 512


def test_backgrounds_are_left_out_and_reported_unless_kept(run, photographs):
    Image.fromarray(np.pad(photographs["grass"], ((0, 50), (0, 0)))).save("a.png")
    assert "information bar left out" in run("features", "a.png", "--points", 8, "-o", "a.csv")
    assert not run("features", "a.png", "--points", 8, "--keep-background", "-o", "b.csv")
    assert float(rows("a.csv")[0]["pattern=8"]) < float(rows("b.csv")[0]["pattern=8"]) - 0.05


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_is_simulated_on_any_images(run, tmp_path, name):
    assert "Simulated" in run("reproduce", name, TILES[9], TILES[-1], "-o", "out")
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".html", ".csv", ".json", ".png", ".svg"}


@pytest.mark.slow
def test_the_rotation_table_stands_beside_the_papers(run):
    run("reproduce", "rotation", data_sets.find("data/sipi-rotated"), "-o", "out")
    assert list(rows("out/right-of-91.csv")[3].values()) == ["lbp, riu2", "80", "80", "82", "82"]


@pytest.mark.parametrize(("distance", "right"), [("ordinal", 80), ("kl", 82)])
def test_references_can_be_named_by_wildcards(run, distance, right):
    folder = data_sets.find("data/sipi-rotated")
    words = "--references", folder / "*.000.tiff", "--preset", "classic", "--distance", distance
    assert f"{right} of 91" in run("classify", folder, *words, "-o", "classes.csv")


def test_commands_need_no_qt_and_two_run_at_once_with_no_writable_home(tmp_path):
    script = "import sys; sys.modules['PySide6'] = None; from lbpstudio.cli.main import main; main()"
    environment = os.environ | {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "DISPLAY": ""}
    commands = [
        [sys.executable, "-c", script, "evaluate", TISSUE, "--preset=fast", "-o", tmp_path / name] for name in "ab"
    ]
    assert [process.wait() for process in [subprocess.Popen(words, env=environment) for words in commands]] == [0, 0]
    assert (tmp_path / "a" / "predictions.csv").read_text() == (tmp_path / "b" / "predictions.csv").read_text()


def test_every_command_is_told_from_a_path_and_has_help(run):
    assert tuple(command.callback.__name__.replace("_", "-") for command in app.registered_commands) == COMMANDS
    for name in COMMANDS:
        assert "Usage" in run(name, "--help")


def test_a_trained_model_classifies_and_maps_without_its_images(run, tmp_path):
    for name in ("lympho", "stroma"):
        shutil.copytree(TISSUE / name, tmp_path / "set" / name)
    assert "Trained in color on 6 references of 2 classes. Accuracy" in run("train", "set", "-o", "a.lbpmodel")
    run("classify", TISSUE, "-r", "set", "-o", "references.csv")
    shutil.rmtree(tmp_path / "set")
    assert "Not scored: 6 × is a copy of a reference" in run(
        "classify", TISSUE, "--model", "a.lbpmodel", "-o", "model.csv"
    )
    for column in ("predicted", "unlike_references"):
        assert [row[column] for row in rows("model.csv")] == [row[column] for row in rows("references.csv")]
    run("segment", TILES[-4], "--model", "a.lbpmodel", "-o", "maps")
    assert float(rows("maps/areas.csv")[1]["share"]) > 0.5
    assert "its own references and settings" in run(
        "classify", TISSUE, "-m", "a.lbpmodel", "-k", 3, "-o", "b.csv", status=2
    )


def test_features_keep_their_columns_and_color_adds_more(run):
    run("features", TILES[0], "-o", "a.csv")
    run("features", TILES[0], "--color", "-o", "b.csv")
    assert list(rows("a.csv")[0])[5:] == Descriptor("clbp", radius=(1, 2, 4, 7), smooth=True).feature_names()
    assert len(rows("b.csv")[0]) == 5 + 800 + 288 + 245


def test_a_report_has_curves_groups_and_methods(run, tmp_path):
    run("evaluate", TISSUE, "--group-pattern", r"-(\d)", "--preset", "fast", "--rule", "logistic", "-o", "out")
    assert [row["images"] for row in rows("out/groups.csv")] == ["8"] * 3
    assert all(0 <= float(row[name]) <= 1 for row in rows("out/classes.csv") for name in ("f1", "auc"))
    assert (tmp_path / "out" / "roc-curves.svg").exists()
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert all(words in page for words in ("kappa", "Guo, Zhang and Zhang 2010", "logistic regression", "3-fold"))
