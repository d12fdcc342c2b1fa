"""No command writes over an input or over the user's own files, and a report's folder holds one run."""

import shutil

import pytest

from tests.cli.test_commands import TILES, TISSUE, rows


@pytest.fixture
def easy(tmp_path):
    for name in ("empty", "lympho"):
        shutil.copytree(TISSUE / name, tmp_path / "easy" / name)
    return tmp_path / "easy"


def test_a_report_leaves_the_class_list_and_other_files_alone(run, tmp_path):
    listed = "".join(f"{tile},{tile.parent.name}\n" for tile in TILES)
    (tmp_path / "classes.csv").write_text(listed)
    (tmp_path / "report.html").write_text("mine")
    for _ in range(2):
        run("evaluate", "classes.csv", "--preset", "classic", "-o", ".")
    assert (tmp_path / "classes.csv").read_text() == listed
    assert (tmp_path / "report.html").read_text() == "mine"
    assert sorted(file.name for file in tmp_path.glob("[cr][le]*")) == [
        *("classes-2.csv", "classes-2.csv.json", "classes.csv", "report-2.html", "report.html")
    ]


def test_a_second_run_replaces_the_first_but_not_what_was_edited(run, tmp_path, easy):
    run("evaluate", TISSUE, "--preset", "classic", "-o", "out")
    assert rows("out/mistakes.csv")
    (tmp_path / "out" / "confusion.csv").write_text("with my remarks")
    run("evaluate", easy, "--preset", "classic", "-o", "out")
    assert not list((tmp_path / "out").glob("mistakes*"))
    assert len(rows("out/predictions.csv")) == 6
    assert (tmp_path / "out" / "confusion.csv").read_text() == "with my remarks"


def test_outputs_are_never_inputs(run, easy, monkeypatch):
    monkeypatch.chdir(easy)
    first = run("evaluate", ".", "--preset", "classic", "-o", "evaluation")
    run("segment", "empty", "-r", ".", "--preset", "classic", "-o", "maps")
    assert run("evaluate", ".", "--preset", "classic", "-o", "evaluation") == first
    assert len(list((easy / "maps").glob("*.labels.tif"))) == 3


@pytest.mark.parametrize("words", [["scale"], ["classify", "-r", TISSUE]])
def test_a_name_that_promises_another_format_is_refused(run, tmp_path, words):
    assert "must end in .csv" in run(*words, TISSUE, "-o", "out.npz", status=2)
    assert not list(tmp_path.iterdir())
