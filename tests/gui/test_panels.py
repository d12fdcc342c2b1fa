import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QSlider

from lbpstudio import Descriptor
from lbpstudio.gui.colors import label_colors
from lbpstudio.patterns.variants import VARIANTS


def test_every_variant_shows_its_controls_formula_parts_and_histograms(photo_app):
    app, window = photo_app, photo_app.window
    app.choose(window.descriptor.preset, "classic")
    for name, variant in VARIANTS.items():
        app.set(variant=name)
        descriptor = app.workspace.descriptor
        assert descriptor == Descriptor(name)
        assert app.control("threshold").isVisible() == (variant.threshold is not None)
        assert app.control("mapping").isEnabled() == (len(variant.mappings) > 1)
        assert variant.citation in window.descriptor.citation.text()
        for position in range(len(descriptor.parts)):
            if position:
                app.choose(window.viewer.map.part, window.viewer.map.part.itemText(position))
            expected = descriptor.labels(app.workspace.current.sample, position)
            assert np.array_equal(window.viewer.map.result.values, expected)
        for mode in [window.histogram.mode.itemText(n) for n in range(window.histogram.mode.count())]:
            app.choose(window.histogram.mode, mode)
            assert window.histogram.heat.isVisible() == (mode == "Joint") != window.histogram.bars.isVisible()
        assert not window.grab().isNull()


def test_a_learning_descriptor_asks_for_references(photo_app):
    app, window = photo_app, photo_app.window
    app.set(contrast="var")
    assert "references" in window.histogram.notice.text()
    app.choose(window.viewer.map.part, "contrast, R = 1")
    assert window.viewer.map.result.values.dtype == np.float64
    app.use_all_as_references()
    assert window.viewer.map.result.values.max() == 15
    assert len(window.histogram.result.shares) == 800 * 16


def test_terms_are_added_edited_and_removed(photo_app):
    app, panel = photo_app, photo_app.window.descriptor
    first = app.workspace.descriptor
    app.click(panel.add_button)
    app.set(variant="ltp")
    app.type(app.control("radius").field, "1.5; 3", enter=True)
    app.type(app.control("threshold").spin, "2,5", enter=True)
    assert app.workspace.descriptor == first + Descriptor("ltp", radius=(1.5, 3), threshold=2.5)
    app.type(app.control("radius").field, "99", enter=True)
    assert "0.5 to 64" in panel.notice.text()
    assert app.control("radius").field.text() == "1.5, 3"
    panel.tabs.tabCloseRequested.emit(1)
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
    app.choose(app.window.descriptor.preset, "classic")
    app.drop(tmp_path / "a.tif")
    left, right, readout = app.window.viewer.image.canvas, app.window.viewer.map.canvas, app.window.status.readout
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
    panel = photo_app.window.viewer.map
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
    assert "missing.png does not exist" in window.images.notice.text()
    assert "<b>broken.png: it is not a PNG" in window.viewer.image.notice.text()
    assert window.viewer.map.result is None
    app.click(window.classification.all_button)
    assert window.results.summary.text() == "3 of 3 right (100.0%). All are references. 1 failed."


def test_references_from_a_dropped_folder_can_be_corrected(app, tmp_path, texture):
    for name in ("oak_1.png", "oak_2.png", "Oak_3.png", "ash_1.png"):
        Image.fromarray(texture).save(tmp_path / name)
    app.drop(tmp_path, on=app.window.references)
    dialog = app.dialog()
    assert "namely Oak, ash, oak" in dialog.summary.text()
    dialog.model.setData(dialog.model.index(3, 1), " oak ")
    app.accept()
    assert [label for _, label in app.workspace.references] == ["ash", "oak", "oak", "oak"]
    assert not app.workspace.images
    app.click(app.window.references.remove_button)
    assert not app.workspace.references


def test_a_stack_opens_as_pages(app, tmp_path, texture):
    tifffile.imwrite(tmp_path / "stack.tif", np.stack([texture, ~texture]))
    app.drop(tmp_path / "stack.tif")
    app.click(app.window.viewer.image.pages_button)
    assert [entry.name for entry in app.workspace.images] == ["stack.tif [0]", "stack.tif [1]"]
    assert np.array_equal(app.window.viewer.image.result.pixels.grey, texture)


def test_paste_stretch_and_close(app, texture):
    QApplication.clipboard().setImage(QImage(texture.data, 61, 47, 61, QImage.Format.Format_Grayscale8).copy())
    app.window.opener.paste()
    QApplication.clipboard().clear()
    app.settle()
    shares = app.window.histogram.result.shares
    app.click(app.window.viewer.image.stretch)
    assert np.array_equal(app.window.viewer.image.result.pixels.grey, texture)
    assert app.window.viewer.image.result.shades.max() == 255 > texture.max()
    assert app.window.histogram.result.shares is shares
    app.workspace.remove_images(app.workspace.images)
    assert app.window.welcome.isVisible()


def test_the_window_fits_a_small_screen_and_every_control_has_a_tooltip(photo_app):
    window = photo_app.window
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700
    for panel in (window.viewer, *window.docks):
        for kind in (QAbstractButton, QComboBox, QSlider, QAbstractSpinBox):
            for widget in panel.findChildren(kind):
                assert not widget.isVisible() or widget.toolTip() or widget.parent().toolTip(), widget
