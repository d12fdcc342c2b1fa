import csv
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QTextBrowser
from typer.testing import CliRunner

from lbpstudio.cli.commands import app as command_line
from lbpstudio.gui.app import catch_exceptions
from lbpstudio.models.settings import PRESETS
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.bundled import bundled
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import load_project
from lbpstudio.workspace import edits
from tests.gui.driver import LEFT

Button = QMessageBox.StandardButton


@pytest.fixture
def folds_app(app):
    app.workspace.adopt(PRESETS["fast"].settings)
    app.drop(bundled("samples", "tissue"))
    return app


def test_a_cell_of_the_confusion_matrix_opens_its_images(folds_app, qtbot, tmp_path):
    app = folds_app
    app.bring_up("confusion")
    study, matrix = app.score.study, app.confusion.matrix
    evaluation = study.evaluation
    wrong = evaluation.mistakes[-1]
    cell = matrix.cell_area(evaluation.truth[wrong], evaluation.predicted[wrong])
    qtbot.mouseClick(matrix, LEFT, pos=cell.center().toPoint())
    assert study.images[wrong].entry in app.confusion.grid.entries
    app.click(app.chip("test", "classify").kinds["leave-one-out"])
    assert "leaving one out" in app.score.summary.text()
    app.bring_up("methods")
    app.save_as(tmp_path / "report.html", app.methods.export.click)
    assert app.score.study.evaluation.summary in (tmp_path / "report.html").read_text()
    assert (tmp_path / "report.html.files" / "confusion.csv").exists()


def test_changing_k_or_the_distance_describes_nothing_again(folds_app, monkeypatch):
    app = folds_app
    before = app.score.study.evaluation.distances
    monkeypatch.setattr(PatternExtractor, "describe", lambda *_: pytest.fail("described again"))
    app.choose(app.chip("recipe", "classify").distance, "kl")
    app.chip("recipe", "classify").k.setValue(3)
    app.settle()
    assert not np.array_equal(app.score.study.evaluation.distances, before)


def test_only_a_better_row_of_a_sweep_is_adopted_and_it_goes_with_its_project(folds_app):
    app = folds_app
    app.workspace.adopt(PRESETS["classic"].settings)
    app.bring_up("sweep")
    app.click(app.sweep.run)
    present, best, *_ = rows = app.sweep.model.rows
    assert present.is_baseline
    assert "Nested estimate" in app.sweep.summary.text()
    for number, tried in enumerate(rows):
        app.sweep.table.selectRow(number)
        assert app.sweep.adopt.isEnabled() == (tried.accuracy > present.accuracy)
    app.sweep.table.selectRow(1)
    app.click(app.sweep.adopt)
    assert app.workspace.settings == best.settings
    assert app.score.study.evaluation.accuracy == best.accuracy
    app.workspace.start(Project())
    assert app.sweep.result is None


def copied(app, command):
    app.command(command)
    text = QApplication.clipboard().text()
    QApplication.clipboard().clear()
    return text


@pytest.mark.parametrize("preset", ["default", "sum"])
def test_copied_code_gives_the_windows_numbers(tissue_app, tmp_path, monkeypatch, preset):
    app = tissue_app
    others = [tile for tile in app.workspace.images if not tile.name.startswith(("adipose", "complex"))]
    edits.remove_references(app.workspace, others)
    edits.remove_images(app.workspace, others)
    app.workspace.adopt(PRESETS["default"].settings)
    monkeypatch.chdir(tmp_path)
    app.draw("brush", (40, 40), (100, 90))
    if preset == "sum":
        app.operator.add_term.trigger()
        app.set(contrast="var")
        app.command("operator.to_recipe")
        app.choose(app.chip("preparation").channel, "eosin")
        app.workspace.configure(k=3)
        app.workspace.set_splitter(kind="leave-one-out", groups="pattern", pattern=r"-(\d)")
    app.save_as(tmp_path / "it's a study", lambda: app.command("project.save"))
    app.save_as(tmp_path / "window.npz", app.window.exporter.features)
    app.save_as(tmp_path / "window.csv", app.window.exporter.results)
    app.bring_up("score")

    def run(name):
        scope = {}
        exec(copied(app, f"python.{name}"), scope)
        outcome = CliRunner().invoke(command_line, shlex.split(copied(app, f"command.{name}"))[1:])
        assert outcome.exit_code == 0, outcome.output
        return scope["result"], outcome.output

    features, _ = run("features")
    assert np.array_equal(features, np.load(tmp_path / "window.npz")["features"])
    assert np.array_equal(
        features, np.loadtxt("features.csv", delimiter=",", skiprows=1, usecols=range(5, 5 + features.shape[1]))
    )
    predicted, _ = run("classify")
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert predicted.tolist() == [row["predicted"] for row in rows]
    assert rows == list(csv.DictReader((tmp_path / "window.csv").read_text().splitlines()))
    evaluation, output = run("evaluate")
    assert evaluation.summary == app.score.study.evaluation.summary in output


def test_a_label_map_is_exported_whole(photo_app, tmp_path):
    app = photo_app
    app.choose(app.operator.preset, "classic")
    app.set(mapping="none")
    app.type(app.control("points").spin, "16", enter=True)
    app.save_as(tmp_path / "labels.npy", app.window.exporter.label_map)
    assert np.array_equal(np.load(tmp_path / "labels.npy"), app.viewer.map.result.values)
    assert json.loads((tmp_path / "labels.npy.json").read_text())["settings"]["descriptor"]["points"] == 16


def test_work_is_not_lost_without_asking_and_moved_images_are_found(app, tmp_path):
    app.workspace.adopt(PRESETS["fast"].settings)
    app.workspace.mark_saved(app.workspace.project, None)
    shutil.copytree(bundled("samples", "tissue"), tmp_path / "tiles")
    app.drop(tmp_path / "tiles")
    assert not app.workspace.unsaved
    app.use_all_as_references()
    app.answering(Button.Cancel, app.window.close)
    assert app.window.isVisible()
    app.save_as(tmp_path / "study", lambda: app.command("project.save"))
    assert app.window.windowTitle().startswith("study")
    app.draw("ellipse", (20, 20), (100, 100))
    app.answering(Button.Save, lambda: app.command("project.new"))
    assert not app.workspace.images
    (tmp_path / "tiles").rename(tmp_path / "moved")
    app.drop(tmp_path / "study.lbpstudio")
    assert app.window.banner.notice.text().startswith("24 of the project's files")
    app.window.session.relink(tmp_path / "moved")
    app.settle()
    assert not app.window.banner.isVisible()
    app.bring_up("class_card")
    assert app.class_card.result.row.is_reference
    assert len(app.workspace.project.regions) == 1


def test_a_damaged_project_or_a_failed_save_costs_nothing(tissue_app, tmp_path):
    app = tissue_app
    app.draw("ellipse", (20, 20), (100, 100))
    (tmp_path / "bad.lbpstudio").write_text('{"format": "lbpstudio-project", "ver')
    app.drop(tmp_path / "bad.lbpstudio")
    assert "damaged or cut short" in app.window.banner.notice.text()
    app.workspace.path = tmp_path / "gone" / "study.lbpstudio"
    app.answering(Button.Save, app.window.close)
    assert "Cannot write" in app.window.banner.notice.text()
    assert app.window.isVisible()
    assert app.workspace.project.regions


def test_work_comes_back_after_a_crash_but_not_from_a_living_window(tissue_app, launch, tmp_path):
    first = tissue_app
    first.draw("rectangle", (20, 20), (100, 100))
    first.window.session.back_up()
    first.settle()
    second = launch()
    second.window.session.offer_recovery()
    assert not second.window.session.offer.isVisible()
    (backup,) = (tmp_path / "recovery").glob("*.lbpstudio")
    shutil.copy(backup, backup.with_stem("crashed"))
    second.window.session.offer_recovery()
    second.drop(bundled("samples", "mosaic.png"))
    second.click(second.window.session.offer.buttons[0])
    assert second.workspace.project.regions[0].sample.mask == first.workspace.project.regions[0].sample.mask
    assert second.workspace.unsaved


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_logged_and_shown(tissue_app, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr("lbpstudio.gui.app._log.handlers", [])
    tissue_app.draw("rectangle", (20, 20), (100, 100))
    catch_exceptions(tissue_app.window, tmp_path)
    QTimer.singleShot(0, lambda: 1 / 0)
    tissue_app.wait(tissue_app.window.banner.isVisible)
    tissue_app.settle()
    assert "ZeroDivisionError" in (tmp_path / "errors.log").read_text()
    assert list((tmp_path / "recovery").glob("*.lbpstudio"))


def test_an_experiment_runs_from_the_menu(app, tmp_path):
    app.command("reproduce.radius")
    app.dialog().output.setText(str(tmp_path / "radius"))
    app.accept()
    assert "Right of 21" in app.dialog().findChild(QTextBrowser).toPlainText()
    assert (tmp_path / "radius" / "radius-kl.svg").exists()


def test_a_save_that_ends_late_does_not_claim_the_next_project(tissue_app, tmp_path):
    app = tissue_app
    app.workspace.path = tmp_path / "first.lbpstudio"
    app.window.session.save()
    app.window.session.new()
    app.settle()
    assert (tmp_path / "first.lbpstudio").exists()
    assert app.workspace.path is None


def test_two_windows_on_one_project_lose_neithers_work(tissue_app, launch, tmp_path):
    first, second = tissue_app, launch()
    first.save_as(tmp_path / "study v1.2", lambda: first.command("project.save"))
    second.drop(tmp_path / "study v1.2.lbpstudio")
    for app, tool in ((first, "ellipse"), (second, "rectangle"), (second, "rectangle")):
        app.draw(tool, (20, 20), (60 + 20 * len(app.workspace.project.regions), 100))
        app.command("project.save")
    assert "Your work is in study v1.2 (2).lbpstudio" in second.window.banner.notice.text()
    saved = {file.stem: load_project(file).regions for file in tmp_path.glob("*.lbpstudio")}
    assert {name: type(regions[0].sample.mask).__name__ for name, regions in saved.items()} == {
        "study v1.2": "Ellipse",
        "study v1.2 (2)": "Rectangle",
    }


def test_an_export_gets_its_suffix_and_never_replaces_an_input(app, tmp_path, texture):
    np.save(tmp_path / "image.npy", texture)
    app.drop(tmp_path / "image.npy")
    app.save_as(tmp_path / "run 1.2", app.window.exporter.features)
    assert (tmp_path / "run 1.2.csv").exists()
    app.window.exporter.ask = lambda *_: tmp_path / "image.npy"
    app.window.exporter.label_map()
    app.settle()
    assert "one of the inputs" in app.window.banner.notice.text()
    assert np.array_equal(np.load(tmp_path / "image.npy"), texture)


def test_the_operator_is_saved_and_a_released_project_has_its_settings_in_both(photo_app, tmp_path):
    app, path = photo_app, tmp_path / "study.lbpstudio"
    app.set(variant="ltp")
    app.save_as(path, lambda: app.command("project.save"))
    project = load_project(path)
    assert (project.operator, project.settings) == (app.workspace.operator, app.workspace.settings)
    released = load_project(Path(__file__).parents[1] / "project" / "format-1.lbpstudio")
    assert released.operator == released.settings != Project().operator
