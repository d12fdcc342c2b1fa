"""A wildcard after --references that the shell has expanded."""

import shutil

import pytest

from lbpstudio.project.bundled import bundled


@pytest.fixture
def classify(run, tmp_path, monkeypatch):
    shutil.copytree(bundled("samples", "photographs"), tmp_path / "old")
    shutil.copytree(bundled("samples", "photographs"), tmp_path / "new")
    shutil.copytree(bundled("samples", "tissue"), tmp_path / "tissue")

    def invoke(line, status):
        words = ["classify", *line.split(), "--preset", "classic", "-o", "classes.csv"]
        monkeypatch.setattr("sys.argv", ["lbpstudio", *words])
        return run(*words, status=status)

    return invoke


@pytest.mark.parametrize(
    "line",
    [
        "new --references old/brick.png old/grass.png old/gravel.png",
        "-r old/brick.png old/grass.png new",
        "new -r tissue/lympho tissue/stroma",
    ],
)
def test_matches_that_spill_over_are_refused(classify, line):
    assert "put it in quotes" in classify(line, 2)


@pytest.mark.parametrize(
    "line",
    ["new -r old/*.png", "-r old new", "old/gravel.png -r old/brick.png -r old/grass.png", "-r old new/brick.png"],
)
def test_what_is_plain_goes_through(classify, line, tmp_path):
    classify(line, 0)
    assert (tmp_path / "classes.csv").exists()
