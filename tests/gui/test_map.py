import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from lbpstudio import read_image
from lbpstudio.images.regions import Brush
from lbpstudio.project.project_file import load_project, save_project
from tests.gui.finish import faults

Y, X = np.mgrid[:512, :512]
TRUTH = np.where(np.hypot(X - 290, Y - 300) < 125, 2, 170 + 40 * np.sin(X / 70) < Y)
STROKES = {
    "brick": ((30, 40), (250, 70), (480, 90)),
    "grass": ((40, 250), (80, 460), (460, 480)),
    "gravel": ((220, 260), (350, 270), (290, 380)),
}


@pytest.fixture
def page(app):
    app.command("samples.mosaic.png")
    app.bring_up("texture_map")
    return app.window.page


def paint(app, name, *pixels):
    app.classes.choose(name)
    app.drag(app.texture_map.canvas, *pixels)


def rename(app, row, name):
    app.classes.model.setData(app.classes.model.index(row, 0), name)
    app.settle()


@pytest.fixture
def painted(app, page):
    rename(app, 0, "brick")
    rename(app, 1, "grass")
    app.click(page.classes.add)
    app.type(page.classes.table.focusWidget(), "gravel", enter=True)
    for name, stroke in STROKES.items():
        paint(app, name, *stroke)
    return page


def labels(app):
    return app.texture_map.result.texture_map.labels


def lines(app):
    return {line.cells[0]: line.cells[1:] for line in app.areas.model.rows}


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_three_strokes_give_a_map_that_is_exported(app, painted, tmp_path):
    assert app.texture_map.result.classes == ("brick", "grass", "gravel")
    assert np.mean(labels(app) == TRUTH) > 0.85
    assert lines(app)["In all"] == ("", "262,144 px")
    assert not faults(app.window)
    app.save_as(tmp_path / "map.tif", painted.export.click)
    assert np.array_equal(read_image(tmp_path / "map.tif"), labels(app) + 1)
    exported = {
        row["class"]: f"{int(row['recognized_pixels']):,} px" for row in rows_of(tmp_path / "map.tif.areas.csv")
    }
    assert exported == {name: lines(app)[name][1] for name in STROKES}


def test_the_last_stroke_on_a_pixel_decides_and_each_is_one_step_to_undo(app, page):
    colors = dict(page.classes._colors)
    paint(app, "Texture 2", (100, 400), (100, 450))
    assert "another class" in app.texture_map.caption.text()
    paint(app, "Texture 1", (100, 50), (300, 50))
    paint(app, "Texture 2", (200, 20), (200, 80))
    assert page.classes._colors == colors
    first, second = (
        entry.sample.load().mask for entry, _ in sorted(app.workspace.references, key=lambda one: one.label)
    )
    assert (first[50, 200], second[50, 200], labels(app)[50, 200], first[50, 120]) == (False, True, 1, True)
    app.command("undo")
    assert labels(app)[50, 200] == 0
    page.brush.set(tool="eraser", radius=30)
    app.drag(app.texture_map.canvas, (100, 400), (100, 450))
    assert [label for _, label in app.workspace.references] == ["Texture 1"]
    assert not page.apply.isEnabled()


def test_a_stroke_corrects_a_rectangle_that_was_drawn_later(app, page):
    paint(app, "Texture 2", (100, 400), (100, 450))
    page.brush.set(tool="rectangle", label="Texture 1")
    app.drag(app.texture_map.canvas, (20, 20), (200, 300))
    page.brush.set(tool="brush")
    paint(app, "Texture 2", (60, 260), (150, 260))
    assert labels(app)[[60, 260], 100].tolist() == [0, 1]
    page.brush.set(tool="eraser")
    app.drag(app.texture_map.canvas, (100, 60), (110, 60))
    assert [label for _, label in app.workspace.references] == ["Texture 2"]


def test_renaming_a_class_does_not_change_the_map(app, painted):
    before = labels(app)
    rename(app, 0, "wall")
    assert np.array_equal(labels(app), np.array([2, 0, 1])[before])


def test_painting_by_keyboard(app, page, qtbot):
    canvas = app.texture_map.canvas
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    assert canvas.hasFocus()
    qtbot.keyClick(canvas, Qt.Key.Key_Space)
    for _ in range(18):
        qtbot.keyClick(canvas, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(canvas, Qt.Key.Key_2)
    qtbot.keyClick(canvas, Qt.Key.Key_Space)
    app.settle()
    assert labels(app)[[256, 76], 256].tolist() == [0, 1]


def test_classes_are_merged_removed_and_saved(app, painted, tmp_path):
    app.click(painted.classes.ignore)
    app.areas.smallest.setValue(300)
    rename(app, 2, " Grass")
    assert painted.classes.model.rows == ["brick", "grass", "ignore"]
    assert app.texture_map.result.classes == ("brick", "grass")
    save_project(app.workspace.project, tmp_path / "p.lbpstudio")
    project = load_project(tmp_path / "p.lbpstudio")
    assert (list(project.colors), project.smallest, project.window) == (["brick", "grass", "ignore"], 300, None)
    painted.classes.menu.actions()[2].trigger()
    assert [(label, type(entry.sample.mask)) for entry, label in app.workspace.references] == [("brick", Brush)]


def test_what_is_ignored_has_no_share_and_a_region_limits_the_areas(app, painted):
    rename(app, 2, "ignore")
    shown = lines(app)
    assert float(shown["brick"][0][:-1]) + float(shown["grass"][0][:-1]) == pytest.approx(100, abs=0.11)
    assert "ignore" not in shown
    assert "Ignored" in shown
    app.choose(app.areas.within, "draw")
    app.drag(app.texture_map.canvas, (20, 10), (220, 110))
    region = app.areas.region
    assert lines(app)["In all"] == ("", f"{region.width * region.height:,} px")
    assert len(app.workspace.references) == 3
    app.areas.smallest.setValue(2000)
    app.click(app.areas.kind.buttons["objects"])
    assert [lines(app)[name][0] for name in ("brick", "grass")] == ["1", "0"]


def test_the_focus_stays_with_the_classes_after_naming_one(app, painted):
    painted.classes.edit_name()
    app.type(painted.classes.table.focusWidget(), "stones", enter=True)
    assert "stones" in painted.classes.model.rows
    assert app.window.focusWidget() is painted.classes.table


def test_the_areas_are_listed_as_the_classes_are(app, painted):
    rename(app, 0, "wall")
    assert list(lines(app))[:3] == app.classes.model.rows == ["wall", "grass", "gravel"]


def test_a_label_image_scores_the_map(app, painted, tmp_path):
    Image.fromarray(np.array([7, 3, 5], np.uint8)[TRUTH]).save(tmp_path / "truth.png")
    app.click(app.areas.kind.buttons["score"])
    app.save_as(tmp_path / "truth.png", app.areas.empty.buttons[0].click)
    assert app.dialog().names == {3: "grass", 5: "gravel", 7: "brick"}
    pictures = [label.pixmap().toImage() for label in app.dialog().findChildren(QLabel) if label.pixmap()]
    assert [picture.pixelColor(picture.rect().center()).value() for picture in pictures] == [40, 255, 40]
    app.accept()
    rename(app, 0, "wall")
    mapped = np.array(app.texture_map.result.classes)[labels(app)] == "wall"
    assert lines(app)["wall"][0] == f"{(mapped & (TRUTH == 0)).sum() / (mapped | (TRUTH == 0)).sum():.1%}"
    assert "learned from this image" in app.areas.summary.text()


def test_a_folder_is_mapped_and_a_bad_file_is_named(app, painted, tmp_path, photographs):
    (tmp_path / "new").mkdir()
    Image.fromarray(photographs["gravel"][:200, :200]).save(tmp_path / "new" / "stones.png")
    (tmp_path / "new" / "torn.png").write_bytes((tmp_path / "new" / "stones.png").read_bytes()[:900])
    app.click(painted.apply)
    app.type(app.dialog().source.text, str(tmp_path / "new"))
    app.accept()
    assert "torn.png" in app.window.banner.notice.text()
    shares = {row["class"]: float(row["share"]) for row in rows_of(tmp_path / "new maps" / "areas.csv")}
    assert shares["gravel"] > 0.6
    assert (tmp_path / "new maps" / "stones.png.overlay.png").exists()


def test_a_saved_model_maps_in_a_new_project(app, painted, tmp_path):
    expected = labels(app)
    app.save_as(tmp_path / "wall.lbpmodel", painted.save.click)
    app.workspace.mark_saved(app.workspace.project, None)
    app.command("project.new")
    app.command("samples.mosaic.png")
    app.bring_up("viewer")
    app.drop(tmp_path / "wall.lbpmodel")
    assert app.window.page is painted
    assert np.mean(labels(app) == expected) > 0.95
    assert "wall.lbpmodel" in painted.classes.message
    app.click(painted.classes.empty.buttons[0])
    assert (app.texture_map.result.texture_map, painted.brush.tool) == (None, "brush")


def test_learning_from_label_images(app, page, tmp_path):
    mosaic = app.workspace.current.sample.load().grey
    for name, part in (("left", np.s_[100:400, :256]), ("right", np.s_[100:400, 256:])):
        for folder, values in (("images", mosaic), ("labels", TRUTH.astype(np.uint8) + 1)):
            (tmp_path / folder).mkdir(exist_ok=True)
            Image.fromarray(values[part]).save(tmp_path / folder / f"{name}.png")
    for _ in range(2):
        page.learn_from(tmp_path)
        app.settle()
    assert len(app.workspace.references) == 6
    assert page.classes.model.rows == ["Label 1", "Label 2", "Label 3"]
    rename(app, 0, "brick")
    app.click(app.areas.kind.buttons["score"])
    assert "brick" in lines(app)
    app.workspace.show(app.workspace.images[0])
    app.settle()
    names = np.array(["brick", "Label 2", "Label 3"])
    assert np.mean(np.array(app.texture_map.result.classes)[labels(app)] == names[TRUTH]) > 0.85


def test_more_like_this_and_clusters_are_exported(app, page, tmp_path):
    app.click(page.mode.buttons["likeness"])
    app.drag(app.texture_map.canvas, (220, 230), (360, 370))
    assert not app.workspace.references
    app.save_as(tmp_path / "like.tif", page.export.click)
    likeness = read_image(tmp_path / "like.tif")
    assert likeness[TRUTH == 2].mean() > 2 * likeness[TRUTH == 0].mean()
    app.click(page.mode.buttons["clusters"])
    page.count.setValue(2)
    app.settle()
    assert labels(app)[50, 450] != labels(app)[480, 300]
    app.save_as(tmp_path / "clusters.tif", page.export.click)
    assert np.array_equal(read_image(tmp_path / "clusters.tif"), labels(app) + 1)


def test_glass_is_hatched_only_while_it_is_left_out(app, tmp_path, photographs, rng):
    image = rng.normal(240, 1, (400, 500)).astype(np.uint8)
    inside = np.hypot(*(np.mgrid[:400, :500] - 200)) < 150
    image[inside] = np.where(X < 200, photographs["grass"], photographs["gravel"])[:400, :500][inside]
    Image.fromarray(image).save(tmp_path / "section.png")
    app.drop(tmp_path / "section.png")
    app.bring_up("texture_map")
    paint(app, "Texture 1", (120, 150), (120, 250))
    paint(app, "Texture 2", (280, 150), (280, 250))
    assert (labels(app)[50, 450], app.texture_map.result.image.pixels.mask[50, 450]) == (-1, False)
    app.click(app.classes.ignore)
    app.drag(app.texture_map.canvas, (440, 200), (440, 300))
    assert (labels(app)[50, 450], app.texture_map.result.image.pixels.mask[50, 450]) == (2, True)
