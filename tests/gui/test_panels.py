import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QSlider

from lbpstudio import Descriptor, Perturbation
from lbpstudio.gui.theme.palettes import label_colors
from lbpstudio.gui.widgets import Chip
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.reports.colors import color_each


def test_every_variant_shows_its_controls_formula_parts_and_histograms(photo_app):
    app, window = photo_app, photo_app.window
    app.choose(app.operator.preset, "classic")
    for name, variant in VARIANTS.items():
        app.set(variant=name)
        descriptor = app.workspace.descriptor
        assert descriptor == Descriptor(name)
        assert app.control("threshold").isVisible() == (variant.threshold is not None)
        assert app.control("mapping").isEnabled() == (len(variant.mappings) > 1)
        assert variant.citation in app.operator.citation.text()
        for position in range(len(descriptor.parts)):
            if position != app.workspace.part:
                app.choose(app.viewer.map.part, app.viewer.map.part.itemData(position))
            expected = descriptor.labels(app.workspace.current.sample, position)
            assert np.array_equal(app.viewer.map.result.values, expected)
        for mode in [app.histogram.mode.itemData(n) for n in range(app.histogram.mode.count())]:
            app.choose(app.histogram.mode, mode)
            assert app.histogram.heat.isVisible() == (mode == "joint") != app.histogram.bars.isVisible()
        assert not window.grab().isNull()


def test_a_learning_descriptor_asks_for_references(photo_app):
    app, _window = photo_app, photo_app.window
    app.choose(app.operator.preset, "fast")
    app.set(contrast="var")
    assert "references" in app.histogram.message
    app.choose(app.viewer.map.part, "3")
    assert app.viewer.map.result.values.dtype == np.float64
    app.use_all_as_references()
    assert app.viewer.map.result.values.max() == 15
    assert len(app.histogram.result.shares) == 800 * 16


def test_terms_are_added_edited_and_removed(photo_app):
    app, panel = photo_app, photo_app.operator
    first = app.workspace.descriptor
    panel.add_term.trigger()
    app.set(variant="ltp")
    app.type(app.control("radius").field, "1.5; 3", enter=True)
    app.type(app.control("threshold").spin, "2,5", enter=True)
    assert app.workspace.descriptor == first + Descriptor("ltp", radius=(1.5, 3), threshold=2.5)
    app.type(app.control("radius").field, "99", enter=True)
    assert "0.5 to 64" in panel.problem.text()
    assert app.control("radius").field.text() == "1.5, 3"
    panel.remove_term.trigger()
    assert app.workspace.descriptor == first


def test_the_threshold_range_follows_the_image(app, tmp_path, texture):
    app.set(variant="ltp")
    for name, image in (("deep.tif", texture * np.uint16(257)), ("unit.tif", texture / 255)):
        tifffile.imwrite(tmp_path / name, image)
        app.drop(tmp_path / name)
        app.qtbot.keyClick(app.control("threshold").slider, Qt.Key.Key_End)
        assert app.workspace.descriptor.threshold == pytest.approx(np.ptp(image), rel=0.05)
        app.qtbot.keyClick(app.control("threshold").slider, Qt.Key.Key_Home)


def test_zoom_is_linked_and_the_readout_explains_a_pixel(app, tmp_path, texture):
    image = texture / 1
    image[20, 30] = np.nan
    tifffile.imwrite(tmp_path / "a.tif", image)
    app.choose(app.operator.preset, "classic")
    app.drop(tmp_path / "a.tif")
    left, right, readout = app.viewer.image.canvas, app.viewer.map.canvas, app.viewer.image.facts
    row, column = np.argwhere(Descriptor().labels(texture)[1:, 1:] == 9)[0] + 1
    app.hover(right, row, column)
    assert readout.text() == f"x {column}   y {row}   value {image[row, column]}   label 9 non-uniform"
    app.hover(left, 20, 29)
    app.qtbot.keyClick(left, Qt.Key.Key_Up)
    assert right.cursor_at == (19, 29)
    assert "not counted: masked or NaN" in readout.text()
    before = right.box.viewRect().width()
    left.zoom(4)
    assert right.box.viewRect().width() == pytest.approx(before / 4, rel=0.02)


@pytest.mark.parametrize("zoom", [0.5, 1, 7.3])
def test_no_zoom_invents_label_colors(photo_app, zoom):
    panel = photo_app.viewer.map
    panel.canvas.zoom(zoom)
    center = panel.canvas.rect().center()
    shot = panel.canvas.grab().toImage().copy(center.x() - 30, center.y() - 30, 60, 60)
    seen = {shot.pixelColor(x, y).toTuple()[:3] for x in range(60) for y in range(60)}
    assert len(seen) > 3
    assert seen <= set(map(tuple, label_colors(panel.result.part, True)[:10].tolist()))


def test_one_bad_file_is_reported_and_the_rest_go_on(photo_app, tmp_path):
    app, window = photo_app, photo_app.window
    app.use_all_as_references()
    (tmp_path / "<b>broken.png").write_text("not a picture")
    app.drop(tmp_path / "<b>broken.png", tmp_path / "missing.png")
    assert "missing.png does not exist" in window.banner.notice.text()
    assert "<b>broken.png: it is not a PNG" in app.viewer.image.message
    assert app.viewer.map.result is None
    app.bring_up("score")
    assert app.score.details.text() == "3 classified. Not scored: 3 × is also a reference. 1 failed."


def test_references_from_a_dropped_folder_can_be_corrected(app, tmp_path, texture):
    for name in ("oak_1.png", "oak_2.png", "Oak_3.png", "ash_1.png"):
        Image.fromarray(texture).save(tmp_path / name)
    app.window.opener.open_references([tmp_path])
    app.settle()
    dialog = app.dialog()
    assert "namely ash, oak" in dialog.summary.text()
    dialog.model.setData(dialog.model.index(3, 1), " oak ")
    app.accept()
    assert [label for _, label in app.workspace.references] == ["ash", "oak", "oak", "oak"]
    assert not app.workspace.images
    app.bring_up("gallery")
    app.click(app.gallery.remove_button)
    assert not app.workspace.references


def test_a_stack_opens_as_pages(app, tmp_path, texture):
    tifffile.imwrite(tmp_path / "stack.tif", np.stack([texture, ~texture]))
    app.drop(tmp_path / "stack.tif")
    app.click(app.viewer.stack.all_pages)
    assert [entry.name for entry in app.workspace.images] == ["stack.tif [0]", "stack.tif [1]"]
    assert np.array_equal(app.viewer.image.result.pixels.grey, texture)


def test_paste_stretch_and_close(app, texture):
    QApplication.clipboard().setImage(QImage(texture.data, 61, 47, 61, QImage.Format.Format_Grayscale8).copy())
    app.window.opener.paste()
    QApplication.clipboard().clear()
    app.settle()
    shares = app.histogram.result.shares
    app.click(app.viewer.image.stretch)
    assert np.array_equal(app.viewer.image.result.pixels.grey, texture)
    assert app.viewer.image.result.shades.max() == 255 > texture.max()
    assert app.histogram.result.shares is shares
    app.command("images.close")
    assert not app.viewer.isVisible()


def test_every_panel_fits_a_small_screen_and_every_control_has_a_tooltip(tissue_app):
    window = tissue_app.window
    for title in window.page_kinds:
        slot = window.go(title)
        tissue_app.settle()
        assert window.minimumSizeHint().width() <= 1366
        assert window.minimumSizeHint().height() <= 715, title
        for kind in (QAbstractButton, QComboBox, QSlider, QAbstractSpinBox):
            for widget in slot.findChildren(kind):
                assert (
                    not widget.isVisible()
                    or widget.toolTip()
                    or widget.parent().toolTip()
                    or widget.parent().parent().toolTip()
                ), (title, widget)


def test_the_scale_panel_and_the_map_follow_adaptive_radii(photo_app):
    app = photo_app
    app.choose(app.operator.preset, "classic")
    app.use_all_as_references()
    app.choose(app.chip("matching").scale, "adaptive")
    assert sorted(app.scale.result.base_scales) == ["brick", "grass", "gravel"]
    assert app.viewer.image.circle.rect().width() == pytest.approx(2 * app.scale.result.estimate.scale)
    app.workspace.perturb(Perturbation(zoom=2))
    app.click(app.viewer.map.adapted)
    radius = float(app.class_card.classes.rows[0].scale)
    assert radius == pytest.approx(6, rel=0.25)
    assert app.viewer.map.result.stage.radius == pytest.approx(radius, rel=0.01)
    app.choose(app.viewer.map.part, "scale")
    assert app.viewer.map.result.values.max() <= 34
    app.images.list.selectAll()
    app.settle()
    assert len(app.scale.result.others) == 2


def test_a_flat_image_has_a_plainly_unreliable_scale(app, tmp_path):
    np.save(tmp_path / "flat.npy", np.full((64, 64), 7))
    app.drop(tmp_path / "flat.npy")
    assert app.scale.message == "Unreliable. The image is flat, so it has no scale."
    assert not app.viewer.image.circle.isVisible()


def test_only_the_part_in_view_of_a_large_image_is_labelled(app, tmp_path, photographs):
    image = np.tile(photographs["gravel"], (9, 8))
    np.save(tmp_path / "large.npy", image)
    app.scale.hide()
    app.drop(tmp_path / "large.npy")
    expected, view = app.workspace.descriptor.labels(image), app.viewer.map.result
    assert np.array_equal(view.values, expected[::3, ::3])
    app.viewer.image.canvas.zoom(16)
    app.settle()
    view = app.viewer.map.result
    assert view.values.size < image.size / 50
    assert np.array_equal(view.values, expected[view.box.slices])
    assert app.viewer.image.canvas.picture.image.size < image.size / 50


def test_image_and_map_cover_a_third_of_a_small_screen(photo_app):
    app = photo_app
    areas = [card.canvas.picture_area for card in (app.viewer.image, app.viewer.map)]
    assert areas[0].size() == areas[1].size()
    assert sum(area.width() * area.height() for area in areas) >= 1366 * 768 / 3
    for widget in (app.histogram, app.scale, *map(app.control, ("variant", "points", "radius", "threshold"))):
        assert widget.visibleRegion().boundingRect() == widget.rect()


def test_tissue_keeps_its_colors_whatever_is_analyzed(tissue_app):
    app, card = tissue_app, tissue_app.viewer.image
    app.choose(app.chip("preparation").channel, "hematoxylin, eosin")
    assert np.array_equal(card.result.shades, np.asarray(Image.open(app.workspace.current.sample.path))[..., :3])
    app.click(card.channels.buttons["analyzed"])
    assert card.result.shades.ndim == 2
    assert card.result.shades.max() > 200


def test_a_swipe_shows_the_image_on_the_left_and_the_map_on_the_right(photo_app):
    app, canvas = photo_app, photo_app.viewer.map.canvas
    app.click(app.viewer.mode.buttons["swipe"])
    app.workspace.show(app.workspace.images[1])
    app.settle()
    shot, middle = canvas.grab().toImage(), canvas.rect().center()
    left, right = ([shot.pixelColor(middle.x() + by, y).saturation() for y in range(50, 90)] for by in (-40, 40))
    assert max(left) == 0 < min(right)
    assert app.viewer.image.result.entry is app.workspace.current


def test_the_operator_and_the_recipe_are_apart_until_one_is_sent(photo_app):
    app, recipe = photo_app, photo_app.workspace.settings
    app.set(variant="ltp")
    assert app.workspace.settings == recipe
    app.command("operator.to_recipe")
    assert app.workspace.settings.patterns == Descriptor("ltp")
    app.command("undo")
    app.command("recipe.to_operator")
    assert app.workspace.operator == recipe


def test_a_perturbation_has_its_chip_only_where_it_acts(photo_app):
    app = photo_app
    app.workspace.perturb(Perturbation(rotation=30))
    chips = {name: app.window.go(name).findChildren(Chip) for name in app.window.page_kinds}
    showing = {name for name in chips if any(chip.text() == "Rotation 30°" for chip in chips[name])}
    assert showing == {"explore", "compare", "learn"}
    chip = app.window.go("explore").chips["perturbation"]
    assert (chip.isVisible(), chip.text()) == (True, "Rotation 30°")
    app.click(chip.clear_button)
    assert not app.workspace.perturbation
    assert not chip.isVisible()


def test_measure_has_a_row_for_each_image_and_region(photo_app):
    app = photo_app
    app.draw("rectangle", (20, 20), (220, 220))
    app.bring_up("measure")
    assert app.measure.model.rowCount() == 4
    app.measure.select(1)
    app.settle()
    assert app.window.page.picture.result.places.sum() == app.measure.result.measurements.rows[1].area_px


def test_many_classes_have_distinct_colors():
    colors = color_each(map(str, range(60)))
    assert len(set(colors.values())) == 60
    assert color_each(["0", "1"]).items() <= colors.items()
