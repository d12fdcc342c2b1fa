import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from lbpstudio import Descriptor, Perturbation, read_image
from lbpstudio.gui import figures
from lbpstudio.gui.views.working import work_out
from lbpstudio.models.neighbors.distances import distances
from lbpstudio.models.settings import PRESETS
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.inspection import inspect_patch
from lbpstudio.patterns.variants import VARIANTS
from tests.gui.driver import LEFT
from tests.gui.test_lessons import play


def test_hovering_inspects_one_pixel_and_marks_its_bin(photo_app, monkeypatch):
    app = photo_app
    app.bring_up("inspector")
    for name in ("labels", "counts", "means"):
        monkeypatch.setattr(Run, name, None)
    app.viewer.map.canvas.zoom(8)
    for pixel in ((250, 260), (262, 244)):
        app.hover(app.viewer.map.canvas, *pixel)
        app.settle()
        label = app.viewer.map.result.values[pixel]
        assert app.inspector.result.label == label
        assert f"Bin {label}" in app.inspector.outcome.text()
        assert app.histogram.marker.getData()[0] == [label]


def test_a_blank_patch_is_typed_in(photo_app, qtbot):
    app = photo_app
    app.choose(app.operator.preset, "classic")
    app.set(neighborhood="square", mapping="none")
    app.bring_up("inspector")
    app.choose(app.inspector.source, "blank3")
    assert app.inspector.result.code == 255
    patch = app.inspector.patch
    for cell, value in (((1, 1), "100"), ((0, 1), "110")):
        qtbot.mouseClick(patch, LEFT, pos=patch.cell_area(*cell).center().toPoint())
        app.type(patch.field, value, enter=True)
    assert (app.inspector.drawing.working.total, app.inspector.drawing.working.result) == ("4", "4")


def test_a_bin_lights_its_pixels(photo_app, qtbot):
    plot = photo_app.histogram.plot
    qtbot.mouseClick(plot.viewport(), LEFT, pos=plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(4, 0.01))))
    assert photo_app.workspace.bins == {4}
    assert np.array_equal(photo_app.viewer._lights[0][0].image, photo_app.viewer.map.result.values == 4)


def test_everything_follows_a_perturbation(photo_app, qtbot):
    app = photo_app
    app.use_all_as_references()
    original, scale = app.histogram.result.shares, app.scale.result.estimate.scale
    app.type(app.perturb.sliders["zoom"].spin, "0.5", enter=True)
    qtbot.keyClick(app.perturb.sliders["rotation"].slider, Qt.Key.Key_PageUp)
    app.settle()
    assert app.workspace.perturbation == Perturbation(rotation=30, zoom=0.5)
    shown = app.viewer.image.result.pixels.grey
    assert shown.shape == app.viewer.map.result.values.shape == (185, 185)
    assert shown.min() > 40  # no fill
    expected = distances(app.workspace.descriptor.histogram(shown), original, "chi2").item()
    assert app.histogram.result.distance == ("chi2", pytest.approx(expected))
    assert app.scale.result.estimate.scale == pytest.approx(scale / 2, rel=0.25)
    assert app.class_card.result.row.distance > 0
    app.bring_up("invariance")
    assert (app.invariance.kind.current, app.invariance.marker.value()) == ("rotation", 30)
    curve = app.invariance.result
    assert curve.series["lbp, riu2"][curve.x.index(90)] == pytest.approx(0, abs=1e-6)
    assert curve.series["lbp, none"][curve.x.index(90)] > 0.1


def test_compare_two_images_and_two_descriptors(photo_app):
    app = photo_app
    app.choose(app.operator.preset, "classic")
    app.bring_up("comparison")
    app.click(app.window.page.pin)
    app.workspace.show(app.workspace.images[1])
    app.settle()
    first, second = (Descriptor().histogram(read_image(entry.sample.path)) for entry in app.workspace.images[:2])
    assert app.comparison.result.distances["kl"] == pytest.approx(distances(second, first, "kl").item())
    assert app.comparison.measure.count() == 8
    app.set(mapping="u2")
    assert "different bins" in app.comparison.message


def test_views_are_copied_and_saved(photo_app, tmp_path):
    app, exporter = photo_app, photo_app.window.exporter
    app.save_as(tmp_path / "histogram.svg", lambda: exporter.save_view(app.histogram.figure()))
    assert all(word in (tmp_path / "histogram.svg").read_text() for word in ("<svg", "Share", "edge"))
    app.save_as(tmp_path / "map", lambda: exporter.save_view(app.viewer.map.figure()))
    assert min(Image.open(tmp_path / "map.png").size) > 600
    exporter.copy_view(app.scale.figure())
    assert QApplication.clipboard().image().width() == 4 * app.scale.plot.width()
    QApplication.clipboard().clear()


def test_presentation_mode_and_themes_come_and_go(photo_app):
    app, size = photo_app, QApplication.font().pointSizeF()
    app.command("present")
    app.command("theme.dark")
    assert app.histogram.font().pointSizeF() > 1.2 * size
    assert app.histogram.plot.backgroundBrush().color().lightness() < 80
    assert app.window.minimumSizeHint().height() <= 715
    app.command("present")
    app.command("theme.system")
    assert app.histogram.font().pointSizeF() == size
    assert app.images.isVisible()


def test_a_folder_of_ones_own_ends_the_lesson_and_its_settings(app, tmp_path, texture):
    for name in ("oak_1.png", "ash_1.png"):
        Image.fromarray(texture).save(tmp_path / name)
    play(app, 5, 3)
    app.drop(tmp_path)
    assert (len(app.workspace.images), app.workspace.references) == (2, ())
    assert (app.workspace.settings, app.workspace.operator) == (
        PRESETS["default"].settings,
        PRESETS["classic"].settings,
    )
    assert app.lesson.lesson is None
    assert app.viewer.isVisible()


def test_the_digits_never_contradict_a_bit():
    stage, part = Descriptor(mapping="none").find_part(0)
    rng = np.random.default_rng(0)
    for scale in (1, 1e-3, 1e-6):
        for _ in range(50):
            inspection = inspect_patch(100 + scale * rng.integers(-1, 2, (3, 3)), stage, part)
            working = work_out(inspection)
            assert [int(float(value) >= float(working.middle)) for value in working.values] == inspection.bits


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_inspector_draws_every_variant_and_says_when_shades_are_stretched(photo_app, variant):
    app = photo_app
    app.bring_up("inspector")
    app.set(variant=variant)
    for part in range(min(3, len(app.workspace.descriptor.parts))):
        app.workspace.show_part(part)
        app.inspector.type_in(100 + np.arange(9.0).reshape(3, 3))
        app.settle()
        assert "stretched" in app.inspector.caption.text()
        assert app.inspector.drawing.working.result == str(app.inspector.result.code)
        assert not app.inspector.grab().isNull()
        assert not figures.as_image(app.inspector.figure()).isNull()
