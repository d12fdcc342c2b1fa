"""Lessons play, and each number and claim in the bundled ones is what the views show."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLabel
from scipy.ndimage import label

from lbpstudio import Perturbation
from lbpstudio.gui.learn.color import color_shares
from lbpstudio.gui.learn.glossary import GLOSSARY
from lbpstudio.models.settings import PRESETS
from lbpstudio.project.bundled import bundled, bundled_lessons
from lbpstudio.project.lessons import add_step, read_lesson

RELEASED = sorted((Path(__file__).parents[1] / "released_lessons").glob("*.toml"))
Key = Qt.Key


class Screen:
    """One step on show."""

    def __init__(self, app):
        self.app, self.view, self.controls = app, app.lesson.stage.view, app.lesson.stage.controls

    def go(self, step):
        self.app.lesson.go(step - 1)
        self.app.settle()
        self.given = self.app.lesson.lesson.steps[step - 1].given

    def reveal(self):
        self.app.click(self.app.lesson.next)
        return self.given.predict.answer

    def says(self, *phrases):
        text = f"{self.app.lesson.text.toPlainText()} {self.app.lesson.question.explanation.toPlainText()}"
        return all(phrase in text for phrase in phrases)

    def result(self, name):
        assert self.view(name).isVisible()
        return self.view(name).result

    def slide(self, name, value):
        assert self.controls[name].isVisible()
        self.app.type(self.controls[name].spin, str(value), enter=True)

    def choose(self, name, text):
        assert self.controls[name].isVisible()
        self.app.choose(
            self.controls[name],
            self.controls[name].itemData(self.controls[name].findText(text, Qt.MatchFlag.MatchEndsWith)),
        )

    @property
    def working(self):
        return self.view("inspector").drawing.working

    @property
    def shares(self):
        return self.result("histogram").of_part(self.app.workspace.part)

    @property
    def original(self):
        return self.result("histogram").of_part(self.app.workspace.part, self.result("histogram").original)

    @property
    def distance(self):
        return self.result("histogram").distance[1]

    def captions(self, name):
        return [tile.caption for tiles in self.result(name).columns for tile in tiles]


def play(app, lesson, step=1):
    app.window.start_lesson(bundled_lessons()[lesson - 1])
    app.settle()
    screen = Screen(app)
    screen.go(step)
    return screen


def press(app, key):
    app.qtbot.keyClick(QApplication.focusWidget(), key)
    app.settle()


@pytest.mark.parametrize("path", [*bundled_lessons(), *RELEASED], ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_lesson_plays_through(app, path):
    app.window.start_lesson(path)
    app.settle()
    for position, step in enumerate(app.lesson.lesson.steps):
        if position:
            app.click(app.lesson.next)
        if step.given.predict:
            app.click(app.lesson.next)
        assert app.lesson.title.text() == step.given.title
        assert (app.workspace.current.name, app.workspace.operator) == (step.image.name, step.settings)
        for name in step.views:
            view = app.lesson.stage.view(name)
            assert not view.visibleRegion().isEmpty()
            assert name == "search" or getattr(view, "result", True) is not None, (step.given.title, name)
        assert app.window.size().toTuple() == (1366, 768)
    assert not app.workspace.unsaved


def test_default_means_fast_only_in_a_released_lesson():
    assert len(RELEASED) == 6
    assert read_lesson(RELEASED[5]).steps[2].settings == PRESETS["fast"].settings
    assert read_lesson(bundled_lessons()[5]).steps[2].settings == PRESETS["default"].settings


def test_keys_play_the_lessons_full_screen(app):
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    app.window.go("learn")
    press(app, Key.Key_F11)
    assert app.window.isFullScreen()
    assert app.window.rail.isHidden()
    assert app.lesson.full_screen.text().startswith("Leave")
    press(app, Key.Key_Right)
    press(app, Key.Key_A)
    assert app.lesson.question.verdict.text() == "Not A. The answer is B."
    press(app, Key.Key_PageUp)
    assert app.lesson.position == 0
    for _ in range(9):
        press(app, Key.Key_PageDown)
    assert "Next lesson" in app.lesson.next.text()
    press(app, Key.Key_PageDown)
    assert app.lesson.lesson.path == bundled_lessons()[1]
    press(app, Key.Key_F11)
    assert app.window.rail.isVisible()
    app.wait(lambda: app.lesson.full_screen.text().startswith("Full"))


def test_the_arrows_still_turn_steps_after_a_value_is_typed(app):
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    screen = play(app, 1, 2)
    patch = screen.view("inspector").patch
    app.qtbot.mouseClick(patch, Qt.MouseButton.LeftButton, pos=patch.cell_area(0, 0).center().toPoint())
    app.type(patch.field, "101", enter=True)
    assert screen.working.result == "139"
    press(app, Key.Key_Right)
    assert screen.working.result == "135"


def test_the_page_keys_turn_steps_while_shortcuts_are_off(app):
    play(app, 1)
    for key, position in ((Key.Key_PageDown, 1), (Key.Key_PageUp, 0)):
        app.window.page.keyPressEvent(QKeyEvent(QKeyEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier))
        assert app.lesson.position == position
    app.window.page.keyPressEvent(QKeyEvent(QKeyEvent.Type.KeyPress, Key.Key_F11, Qt.KeyboardModifier.NoModifier))
    assert app.window.presenting
    app.command("present")


def test_a_step_never_shows_the_result_of_another(app):
    nearest = play(app, 5, 2).view("nearest")
    app.lesson.advance()
    assert not nearest.gallery.isVisible()
    app.settle()
    assert nearest.gallery.isVisible()


def test_the_figure_stays_put_from_step_to_step(app):
    screen, places = play(app, 1), set()
    for step in (2, 3, 4):
        for move in (partial(screen.go, step), screen.reveal):
            move()
            QApplication.processEvents()
            figure = screen.view("inspector").drawing
            places.add((figure.mapTo(app.window, figure.rect().topLeft()).toTuple(), figure.size().toTuple()))
    assert len(places) == 1


def test_a_term_opens_its_meaning(app):
    play(app, 1)
    assert 'href="grey value"' in app.lesson.text.toHtml()
    app.lesson.text.anchorClicked.emit(QUrl("grey value"))
    popup = QApplication.activePopupWidget()
    assert GLOSSARY["grey value"] in [label.text() for label in popup.findChildren(QLabel)]
    popup.close()


def test_what_a_pattern_is(app):
    screen = play(app, 1, 2)
    assert (screen.working.total, screen.working.result) == ("1 + 2 + 128", "131")
    assert screen.reveal() == screen.working.result == "135"
    screen.go(3)
    assert screen.view("inspector").drawing.covered
    assert "84" not in screen.view("inspector").drawing.toolTip()
    assert screen.reveal() == screen.working.result
    assert screen.says(screen.working.total)
    screen.go(4)
    before = screen.result("inspector").patch
    assert screen.says(screen.working.result)
    assert screen.reveal() == screen.working.result == "131"
    assert np.array_equal(screen.result("inspector").patch, before + 100)
    screen.go(5)
    app.hover(screen.view("image").canvas, 100, 100)
    assert "label" in screen.view("image").facts.text()
    screen.go(6)
    assert screen.result("inspector").stage.radius == 2
    assert any("." in value for value in screen.working.values)
    screen.go(7)
    assert screen.says(f"is {screen.shares.argmax()}, at {screen.shares.max():.0%}")
    assert app.lesson.stage.viewer._lights[0][0].image.mean() == pytest.approx(screen.shares.max(), abs=0.01)


def test_rotation(app):
    screen = play(app, 2)
    before = screen.result("inspector").patch
    assert screen.says(screen.working.result)
    assert screen.reveal() == screen.working.result
    assert screen.says(screen.working.total)
    assert np.array_equal(screen.result("inspector").patch, np.rot90(before))
    screen.go(2)
    assert screen.says(f"is {screen.distance:.2f}.")
    screen.go(3)
    screen.reveal()
    assert (len(screen.shares), screen.distance) == (36, pytest.approx(0, abs=1e-12))
    screen.slide("rotation", 45)
    assert screen.says(f"it is {screen.distance:.2f},")
    screen.go(4)
    assert screen.says(f"only {screen.shares[9]:.0%}", f"in bin {screen.shares.argmax()}")
    screen.go(5)
    curve = screen.result("curve")
    assert max(curve.series["lbp, riu2"]) < 0.1 < 0.25 < max(curve.series["lbp, none"])
    assert all(y < 1e-6 for x, y in zip(curve.x, curve.series["lbp, riu2"], strict=True) if x % 90 == 0)
    screen.choose("image", "gravel.png")
    assert max(screen.result("curve").series["lbp, none"]) < 0.1


def test_noise(app):
    screen = play(app, 3)
    assert screen.says(f"{screen.shares[8]:.0%} of the pixels in bin 8")
    screen.reveal()
    assert screen.says(f"falls to {screen.shares[8]:.0%}")
    screen.go(2)
    assert screen.controls["operator.threshold"].spin.value() == 10
    assert screen.shares.argmax() == 0
    assert np.abs(screen.shares - screen.original).max() < 0.01
    noise = screen.result("image").pixels.grey - app.workspace.current.sample.load().grey.astype(float)
    assert noise.std() == pytest.approx(2.5, abs=0.1)
    screen.slide("noise", 0.04)
    assert screen.shares[0] / screen.original[0] == pytest.approx(0.5, abs=0.05)
    screen.go(3)
    for image, winner in (("gravel.png", "mrelbp"), ("brick.png", "lbp, riu2")):
        screen.choose("image", image)
        series = screen.result("curve").series
        assert len(series) == 4
        assert np.array_equal(series[winner], np.min(list(series.values()), axis=0))


def test_lighting(app):
    screen = play(app, 4)
    screen.reveal()
    assert screen.distance == 0
    for step in (2, 3):
        screen.go(step)
        assert screen.says(f"from {screen.original[8]:.0%} to {screen.shares[8]:.0%}")
        assert (screen.result("image").shades.max() == 255) == (step == 2)
    screen.go(4)
    screen.reveal()
    assert screen.shares @ np.arange(8) < screen.original @ np.arange(8) - 1


def test_scale(app):
    screen = play(app, 5)
    assert screen.says(f"σ is {screen.result('grain').estimate.scale:.1f}")
    assert screen.reveal() == f"{screen.result('grain').estimate.scale:.1f}"
    screen.go(2)
    assert screen.result("nearest").sentence == "Taken for gravel, but it is grass."
    screen.go(3)
    assert screen.result("nearest").sentence.endswith("right. The radius used for grass is 7.78 px.")
    assert screen.says("7.78", f"{7.78 / 3:.1f} times")
    screen.slide("zoom", 1)
    assert screen.result("nearest").sentence.endswith("is 3 px.")
    screen.go(4)
    assert screen.result("nearest").sentence.endswith("right. The best match is a copy zoomed 2.00×.")


def test_classification(app):
    screen = play(app, 6)
    assert screen.result("nearest").sentence == "Taken for lympho, which is right."
    assert all(caption.startswith("lympho") for caption in screen.captions("nearest")[:3])
    screen.go(2)
    assert screen.captions("nearest")[1] == "tumor-1, distance 0"
    screen.go(3)
    score = screen.result("score")
    assert screen.says(score.sentence.partition(",")[0])
    assert [len(tiles) for tiles in score.columns] == [3] * 8
    mistakes = {
        name: {tile.caption for tile in tiles} for name, tiles in zip(score.headings, score.columns, strict=True)
    }
    assert "taken for empty" in mistakes["adipose"]
    assert "taken for stroma" in mistakes["complex"]
    assert {"taken for mucosa", "taken for complex"} <= mistakes["stroma"]
    screen.go(4)
    assert screen.result("nearest").sentence == "Taken for mucosa, but it is stroma."
    assert screen.captions("nearest")[1].startswith("mucosa-1")
    screen.go(5)
    assert screen.says(screen.result("score").sentence.partition(" right")[0])


def test_color(app):
    screen = play(app, 7)
    assert screen.result("opponents").headings == ["Image", "Grey", "Red-green", "Blue-yellow"]
    screen.go(2)
    image, hematoxylin, _ = (tiles[0].shades for tiles in screen.result("stains").columns)
    darkest = image.mean(axis=2) < np.percentile(image.mean(axis=2), 5)
    assert hematoxylin[darkest].mean() > 2 * np.median(hematoxylin)
    screen.go(3)
    image, labels = screen.result("image").shades, screen.result("map").values
    assert screen.controls["channel"].current == "hematoxylin"
    screen.choose("channel", "Eosin")
    assert np.array_equal(screen.result("image").shades, image)
    assert not np.array_equal(screen.result("map").values, labels)
    screen.go(4)
    peaks = []
    for name in ("stroma-1.png", "lympho-1.png", "adipose-1.png"):
        screen.choose("image", name)
        peaks.append(divmod(color_shares(app.workspace.current).argmax(), 7))
    assert peaks == [(6, 1), (5, 5), (3, 3)]
    screen.go(5)
    assert screen.says(screen.result("score").sentence.partition(" right")[0])
    screen.choose("preset", "Best general recipe")
    assert screen.says(f"it gets {screen.result('score').sentence.split()[0]}.")
    assert not app.workspace.unsaved


def test_texture_maps(app):
    screen, (y, x) = play(app, 8), np.mgrid[:512, :512]
    truth = np.where(np.hypot(x - 290, y - 300) < 125, 2, y > 170 + 40 * np.sin(x / 70))
    assert all(len(np.unique(screen.result("map").values[truth == part])) == 10 for part in range(3))
    maps = {}
    for step in (2, 3, 4):
        screen.go(step)
        maps[step] = screen.result("texture map").texture_map
    assert maps[2].classes == ("brick", "grass", "gravel")
    assert np.mean(maps[2].labels == truth) > 0.95
    usual, small = (sum(label(maps[step].labels == part)[1] for part in range(3)) for step in (2, 3))
    assert small > 5 * usual
    assert np.mean(maps[4].labels[truth == 2] == maps[4].classes.index("grass")) > 0.9
    assert maps[4].unlike[truth[::4, ::4] == 2].mean() > 0.5


def test_the_present_view_becomes_a_step(photo_app, tmp_path):
    app, path = photo_app, tmp_path / "mine.toml"
    app.set(mapping="min")
    app.use_all_as_references()
    app.workspace.show(app.workspace.images[1])
    app.workspace.perturb(Perturbation(rotation=30, noise=0.02, seed=3))
    app.workspace.light([4])
    app.settle()
    shares, settings = app.histogram.result.shares, app.workspace.operator
    for text in ('He said "turn" \\ it.\n\nσ 🙂', "Again"):
        app.command("lesson.add")
        dialog = app.dialog()
        dialog.text.setPlainText(text)
        dialog.file.setText(str(path))
        dialog.add()
    first, second = read_lesson(path).steps
    assert (first.given.text, second.given.text) == ('He said "turn" \\ it.\n\nσ 🙂', "Again")
    assert (first.settings, first.views, len(first.references)) == (settings, ["image", "map", "histogram"], 3)
    app.workspace.mark_saved(app.workspace.project, None)
    app.drop(path)
    assert np.array_equal(app.lesson.stage.view("histogram").result.shares, shares)
    assert app.workspace.bins == {4}


def test_a_step_from_classify_keeps_its_recipe(tissue_app, tmp_path):
    app = tissue_app
    app.workspace.adopt(PRESETS["default"].settings)
    app.window.go("classify")
    app.command("lesson.add")
    app.dialog().file.setText(str(tmp_path / "mine"))
    app.dialog().add()
    lesson = read_lesson(tmp_path / "mine.toml")
    assert (lesson.steps[0].settings, lesson.steps[0].views) == (PRESETS["default"].settings, ["score"])
    assert (len(lesson.images), len({image.label for image in lesson.images})) == (24, 8)


def test_adding_a_step_loses_nothing(tmp_path):
    path, step = (
        tmp_path / "old.toml",
        {"title": "New", "text": "", "images": ["mine [1].png"], "image": "mine [1].png"},
    )
    shutil.copy(bundled("samples", "mosaic.png"), tmp_path / "mine [1].png")
    before = f"# My notes\n{RELEASED[5].read_text('utf-8')}# No line end"
    path.write_text(before, "utf-8")
    lesson = add_step(path, step | {"show": ["image"]})
    assert path.read_text("utf-8").startswith(before)
    assert (lesson.steps[2].settings, lesson.steps[4].image.name) == (PRESETS["fast"].settings, "mine [1].png")
    for other in ("[project]\nname = 'not a lesson'\n", "title = "):
        path.write_text(other)
        with pytest.raises(ValueError, match="Cannot use the lesson"):
            add_step(path, step)
        assert path.read_text() == other


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('show = ["histgram"]', "step 1.*view"),
        ('controls = ["size"]', "step 1.*control"),
        ('predict = { question = "?", choices = ["a", "b"], answer = "c" }', "step 1.*answer"),
        ("patch = [[1, 2], [3, 4]]", "odd number"),
    ],
)
def test_a_faulty_step_is_named(tmp_path, line, cause):
    path = tmp_path / "lesson.toml"
    path.write_text(f'title = "T"\nversion = 2\nimages = ["mosaic.png"]\n[[step]]\ntitle = "S"\ntext = ""\n{line}')
    with pytest.raises(ValueError, match=cause):
        read_lesson(path)


def test_a_figure_grows_with_its_caption(photo_app, tmp_path):
    app, sizes = photo_app, []
    for name, more in (("short.png", ""), ("long.png", " More words." * 40)):
        app.command("lesson.slide")
        dialog = app.dialog()
        assert "brick.png" in dialog.caption.toPlainText()
        dialog.caption.appendPlainText(more)
        app.save_as(tmp_path / name, dialog.save)
        sizes.append(Image.open(tmp_path / name).size)
    assert sizes[0][0] == sizes[1][0] == 1920
    assert sizes[0][1] < sizes[1][1]


def test_the_caption_names_what_was_changed(photo_app):
    photo_app.set(mapping="u2")
    photo_app.type(photo_app.control("threshold").spin, "2.5", enter=True)
    photo_app.command("lesson.slide")
    assert "radius 1, threshold 2.5, mapping u2. (c)" in photo_app.dialog().caption.toPlainText()


def test_with_no_lesson_to_end_the_project_stays_open(photo_app):
    images = list(photo_app.workspace.images)
    photo_app.command("lesson.end")
    assert list(photo_app.workspace.images) == images != []
