"""Classify: the score, the reason for a mistake, groups by pointing, models and Improve."""

import shutil
from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from lbpstudio import read_dataset
from lbpstudio.experiments.classify import classify
from lbpstudio.experiments.improve import Candidate
from lbpstudio.gui.classify.grid import Section, Tile
from lbpstudio.models.settings import PRESETS
from lbpstudio.project.bundled import bundled
from lbpstudio.project.dataset import Dataset
from lbpstudio.workspace.pointing import parts_of
from tests import data_sets
from tests.gui.driver import LEFT

FAST = PRESETS["fast"].settings


@pytest.fixture
def page(app, tmp_path):
    shutil.copytree(bundled("samples", "tissue"), tmp_path / "tiles")
    app.workspace.adopt(FAST)
    app.drop(tmp_path / "tiles")
    return app.window.page


def test_a_dropped_set_is_scored_and_a_click_explains_a_mistake(app, page, qtbot):
    study, grid = page.score.study, page.gallery.grid
    evaluation = study.evaluation
    assert page.score.summary.text().startswith(f"{evaluation.confusion.trace()} of 24 right in 3 folds")
    assert "8 classes from the folders" in page.score.details.text()
    marked = [(s, n) for s, section in enumerate(grid.sections) for n, tile in enumerate(section.tiles) if tile.mark]
    assert len(marked) == len(evaluation.mistakes) > 0
    fold_of = {image.entry.identity: fold for image, fold in zip(study.images, evaluation.folds, strict=True)}
    for place in marked:
        grid.go_to(place)
        qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.area(place).center())
        app.settle()
        shown = page.why.result
        fold = fold_of[shown.image.entry.identity]
        others = tuple(image for image in study.images if fold_of[image.entry.identity] != fold)
        sure = classify(Dataset((shown.image,), others), FAST).predictions[0].probability
        assert page.why.verdict.text() == f"Is {shown.image.label}. Called {shown.outcome.predicted} ({sure:.0%})."
        assert [one.label for one, _ in shown.nearest] == [shown.outcome.predicted, shown.image.label]
        assert fold_of[shown.image.entry.identity] not in {fold_of[one.entry.identity] for one, _ in shown.nearest}
    app.click(page.why.decided)
    assert page.why.result.decided.shape == (150, 150)
    app.click(page.why.explore)
    assert (app.window.page.id, app.workspace.current.identity) == ("explore", shown.image.entry.identity)


def test_every_tab_has_its_content(app, page):
    for position in range(page.tabs.count()):
        page.tabs.setCurrentIndex(position)
        app.settle()
        assert not page.grab().isNull()
    assert len(page.mistakes.grid.entries) == len(page.score.study.evaluation.mistakes)
    assert len(page.curves.roc.listDataItems()) == page.classes.model.rowCount() == 8
    assert "no groups" in page.groups.message
    assert "Drop images" in page.new_images.message
    page.methods.copy.click()
    assert QApplication.clipboard().text() == page.score.study.methods


def test_references_are_chosen_by_keyboard_and_become_the_test(app, page, qtbot):
    grid = page.gallery.grid
    grid.go_to((0, 0))
    for _ in range(4):
        qtbot.keyClick(grid, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    app.click(page.gallery.reference_button)
    assert (len(app.workspace.references), app.workspace.project.splitter.kind) == (5, "test")
    assert "of 19 right, judged by 5 references" in page.score.summary.text()
    app.click(page.gallery.remove_button)
    assert "of 24 right in 3 folds" in page.score.summary.text()


def test_the_slide_becomes_the_group_by_pointing(app, tmp_path):
    app.workspace.adopt(FAST)
    app.drop(data_sets.find("data/kather-more"))
    score = app.window.page.score
    app.click(score.change)
    app.click(next(part for part in score.reading.groups.buttons if part.text().startswith("CRC-Prim-HE-03")))
    assert "never saw its group" in score.summary.text()
    assert not any("\\" in label.text() for label in app.window.findChildren(QLabel))
    assert "\\" not in score.reading.notes.toPlainText()
    app.save_as(tmp_path / "study", lambda: app.command("project.save"))
    for entry, _ in read_dataset(tmp_path / "study.lbpstudio").images:
        assert entry.sample.group == entry.name.split("_", 1)[1][:14]
    app.click(next(part for part in score.reading.classes.buttons if part.text().startswith("CRC-Prim-HE-03")))
    assert app.workspace.class_of(app.workspace.images[0]) == "CRC-Prim-HE-03"


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (["oak_p1_a.png", "red_oak_p22_b.png", "ash_p1_c.png"], ["p1", "p22", "p1"]),
        (["x_slide-1_4.png", "y_z_slide-2.jpg_5.png"], ["slide-1", "slide-2"]),
        (["bark.000.png", "wool.030.png"], ["000", "030"]),
        (["ann/1.png", "bob/1.png"], ["ann", "bob"]),
    ],
)
def test_a_part_is_found_in_names_of_other_shapes(tmp_path, names, values):
    assert values in [part.values for part in parts_of([tmp_path / name for name in names])]


@pytest.mark.parametrize("together", [True, False])
def test_a_saved_model_classifies_a_folder_in_a_fresh_window(app, page, launch, tmp_path, together):
    app.save_as(tmp_path / "tissue", lambda: app.command("model.save"))
    (tmp_path / "new").mkdir()
    for number, name in enumerate(("stroma", "tumor")):
        Image.open(tmp_path / "tiles" / name / f"{name}-1.png").save(tmp_path / "new" / f"IMG_000{number}.png")
    fresh, paths = launch(), (tmp_path / "tissue.lbpmodel", tmp_path / "new")
    for dropped in [paths] if together else zip(paths):
        fresh.drop(*dropped)
    other = fresh.window.page
    assert other.score.number.text() == page.score.number.text()
    assert [row.predicted for row in other.new_images.model.rows] == ["stroma", "tumor"]
    assert [row.label for row in other.new_images.model.rows] == ["", ""]
    assert "No classes" in fresh.window.banner.notice.text()
    assert "No classes" in other.score.notes.text()
    fresh.save_as(tmp_path / "new.csv", fresh.window.exporter.results)
    assert "stroma" in (tmp_path / "new.csv").read_text()
    fresh.click(other.put_away)
    assert not other.new_images.model.rows
    assert other.gallery.isVisible()
    assert "No score yet" in other.score.summary.text()


def test_saving_a_model_does_not_repeat_the_test(app, page, tmp_path, monkeypatch):
    monkeypatch.delattr("lbpstudio.models.evaluation.held_out")
    app.save_as(tmp_path / "tissue", page.save_button.click)
    assert page.score.study.evaluation.summary in app.window.banner.notice.text()


def test_a_damaged_model_gets_its_message(app, tmp_path):
    (tmp_path / "bad.lbpmodel").write_bytes(b"PK not a model")
    app.drop(tmp_path / "bad.lbpmodel")
    assert "bad.lbpmodel: it is damaged" in app.window.banner.notice.text()
    assert app.workspace.model_file is None


def test_new_images_beside_a_grouped_set_are_classified(app, page, tmp_path):
    app.workspace.set_splitter(groups="pattern", pattern=r"-(\d)")
    shutil.copy(tmp_path / "tiles" / "tumor" / "tumor-1.png", tmp_path / "IMG_0001.png")
    app.drop(tmp_path / "IMG_0001.png")
    assert [row.predicted for row in page.new_images.model.rows] == ["tumor"]
    assert "of 24 right" in page.score.summary.text()


def test_improve_offers_only_what_is_better_as_one_step(app, page, monkeypatch):
    tried = [
        Candidate("The present settings", FAST, {}, ""),
        Candidate("Other", replace(FAST, distance="chi2"), {}, ""),
    ]
    monkeypatch.setattr("lbpstudio.experiments.improve._candidates", lambda *_: tried)
    app.click(page.improve_button)
    panel, before = page.search.improve, app.workspace.project
    assert (len(panel.model.rows), panel.adopt.isVisible()) == (2, False)
    panel.channel.finished.emit(replace(panel.result, better=tried[1]._replace(preparation={"channel": "red"})))
    app.click(panel.adopt)
    assert (app.workspace.settings, app.workspace.images[0].sample.channel) == (tried[1].settings, "red")
    assert panel.result is None
    app.command("undo")
    assert app.workspace.project is before


def test_impossible_recipes_are_disabled(app, page):
    recipe = app.chip("recipe", "classify")

    def enabled(chooser, name):
        return chooser.model().item(chooser.findData(name)).isEnabled()

    app.choose(recipe.rule, "svm")
    assert (recipe.k.isEnabled(), enabled(recipe.scale, "adaptive")) == (False, False)
    app.choose(recipe.rule, "neighbors")
    recipe.k.setValue(2)
    assert not enabled(recipe.rule, "logistic")
    assert page.chips["recipe"].words.endswith("1 changed")


def test_a_large_grid_asks_only_for_the_pictures_in_view(page, monkeypatch):
    grid, asked, icon = page.gallery.grid, [], page.services.thumbnails.icon
    tiles = [Tile(page.workspace.images[0])] * 50_000
    monkeypatch.setattr(grid.thumbnails, "icon", lambda entry: asked.append(entry) or icon(entry))
    grid.present([Section("all", "", "", tiles)])
    grid.go_to((0, 49_999))
    grid.viewport().repaint()
    assert 0 < len(asked) < 150
    assert grid.viewport().rect().contains(grid.area((0, 49_999)))


def test_a_labelled_set_that_replaces_the_samples_opens_in_classify(photo_app, tmp_path):
    for name in ("lympho", "stroma"):
        shutil.copytree(bundled("samples", "tissue", name), tmp_path / "tiles" / name)
    assert photo_app.window.page.id == "explore"
    photo_app.drop(tmp_path / "tiles")
    assert photo_app.window.page.score.study is not None


def test_a_group_is_pointed_at_by_keyboard(app, page):
    app.command("classes.point")
    number = page.score.reading.groups.buttons[-1]
    assert number.isVisible()
    app.qtbot.keyClick(number, Qt.Key.Key_Return)
    app.settle()
    assert page.score.reading.group_list.text() == "Now: 1, 2, 3"
    assert page.score.study.evaluation.grouped
    number.window().close()


def test_the_reason_shows_the_whole_of_a_wide_image(app, tmp_path):
    for file in bundled("samples", "tissue").glob("*/*.png"):
        (folder := tmp_path / "tiles" / file.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(file).crop((0, 0, 150, 75)).save(folder / file.name)
    app.workspace.adopt(FAST)
    app.drop(tmp_path / "tiles")
    why = app.window.page.why
    app.click(why.decided)
    assert why.result.picture.shape[:2] == why.result.decided.shape == (75, 150)
    assert why.picture.width() / why.picture.height() == pytest.approx(2, abs=0.05)


def test_an_opened_project_says_how_it_was_read(app, page, tmp_path):
    app.save_as(tmp_path / "study", lambda: app.command("project.save"))
    app.command("project.new")
    app.window.banner.say("")
    app.drop(tmp_path / "study.lbpstudio")
    assert "Images: 24. 8 classes" in app.window.banner.notice.text()
