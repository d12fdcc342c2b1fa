"""A first session, from an empty window to the paper's figures."""

import numpy as np
from PySide6.QtCore import QPoint

from lbpstudio import Descriptor, estimate_scale, read_image
from tests import data_sets
from tests.gui.driver import LEFT


def test_the_rotation_experiment(app):
    app.drop(data_sets.find("data/sipi-rotated"))
    assert app.images.model.rowCount() == 91
    app.command("operator.to_recipe")
    app.bring_up("viewer")
    app.type(app.images.filter, ".000")
    app.command("references.choose")
    assert "Images: 13. Classes: 13, namely bark, brick" in app.dialog().summary.text()
    app.accept()
    app.choose(app.chip("matching", "classify").distance, "ordinal")
    app.bring_up("results")
    assert app.results.summary.text().startswith("67 of 78 right")
    assert "80 of 91 right" in app.results.summary.text()
    app.choose(app.chip("matching", "classify").distance, "kl")
    assert "82 of 91 right" in app.results.summary.text()
    app.bring_up("class_card")
    assert (app.class_card.verdict.text(), app.class_card.remark.text()) == ("bark", "is a reference")
    assert f"σ = {estimate_scale(app.workspace.current.sample).scale:.2f}" in app.scale.caption.text()


def test_map_and_histogram_follow_the_slider_before_it_is_released(photo_app, qtbot):
    app, _window = photo_app, photo_app.window
    app.choose(app.operator.preset, "classic")
    slider, image, radii = app.control("radius").slider, read_image(app.workspace.current.sample.path), []
    middle = slider.height() // 2
    qtbot.mousePress(slider, LEFT, pos=QPoint(10, middle))
    for x in (25, 40, 55):
        qtbot.mouseMove(slider, QPoint(x, middle))
        assert app.viewer.map.stale
        assert app.viewer.map.badge.isVisible()
        app.settle()
        assert slider.isSliderDown()
        assert not app.viewer.map.badge.isVisible()
        radii.append(app.workspace.descriptor.radius)
        expected = Descriptor(radius=radii[-1])
        assert np.array_equal(app.viewer.map.canvas.picture.image, expected.labels(image))
        assert np.allclose(app.histogram.bars.opts["height"], expected.histogram(image))
    qtbot.mouseRelease(slider, LEFT)
    assert 1 < radii[0] < radii[1] < radii[2]


def test_the_bundled_tissue_is_classified_at_once_and_references_follow_the_descriptor(app):
    window = app.window
    app.click(window.page.samples_shown["tissue"])
    app.choose(app.chip("recipe", "classify").preset, "fast")
    assert app.references.summary.text() == "16 in 8 classes"
    app.bring_up("results")
    before = [row.distance for row in app.results.model.rows]
    assert len(before) == 24
    app.bring_up("class_card")
    assert app.class_card.nearest.rows[0].name == "adipose-1.png"
    app.bring_up("results")
    app.choose(app.chip("recipe", "classify").options["mapping"].chooser, "u2")
    assert [row.distance == 0 for row in app.results.model.rows] == [True, True, False] * 8
    assert [row.distance for row in app.results.model.rows] != before
    app.results.table.selectRow(5)
    assert app.workspace.current.name == "complex-3.png"


def test_the_results_get_room_for_their_columns(tissue_app):
    app = tissue_app
    app.bring_up("results")
    assert app.results.width() > app.window.width() / 2
