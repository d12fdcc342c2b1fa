"""A first session, from an empty window to the paper's figures."""

import numpy as np
from PySide6.QtCore import QPoint

from lbpstudio import Descriptor, estimate_scale, read_image
from tests import data_sets
from tests.gui.driver import LEFT


def test_the_rotation_experiment(app):
    window = app.window
    app.drop(data_sets.find("data/sipi-rotated"))
    assert window.images.model.rowCount() == 91
    app.choose(window.descriptor.preset, "classic")
    app.type(window.images.filter, ".000")
    app.click(window.images.reference_button)
    assert "Images: 13. Classes: 13, namely bark, brick" in app.dialog().summary.text()
    app.accept()
    app.choose(window.classification.distance, "ordinal")
    app.click(window.classification.all_button)
    assert window.results.summary.text().startswith("80 of 91 right")
    assert "67 of 78" in window.results.summary.text()
    app.choose(window.classification.distance, "kl")
    assert window.results.summary.text().startswith("82 of 91 right")
    assert window.classification.verdict.text() == "bark (is a reference)"
    assert f"σ = {estimate_scale(app.workspace.current.sample).scale:.2f}" in window.scale.caption.text()


def test_map_and_histogram_follow_the_slider_before_it_is_released(photo_app, qtbot):
    app, window = photo_app, photo_app.window
    app.choose(window.descriptor.preset, "classic")
    slider, image, radii = app.control("radius").slider, read_image(app.workspace.current.sample.path), []
    middle = slider.height() // 2
    qtbot.mousePress(slider, LEFT, pos=QPoint(10, middle))
    for x in (25, 40, 55):
        qtbot.mouseMove(slider, QPoint(x, middle))
        assert window.viewer.map.stale
        assert window.viewer.map.badge.isVisible()
        app.settle()
        assert slider.isSliderDown()
        assert not window.viewer.map.badge.isVisible()
        radii.append(app.workspace.descriptor.radius)
        expected = Descriptor(radius=radii[-1])
        assert np.array_equal(window.viewer.map.canvas.picture.image, expected.labels(image))
        assert np.allclose(window.histogram.bars.opts["height"], expected.histogram(image))
    qtbot.mouseRelease(slider, LEFT)
    assert 1 < radii[0] < radii[1] < radii[2]


def test_the_bundled_tissue_is_classified_at_once_and_references_follow_the_descriptor(app):
    window = app.window
    app.click(window.welcome.tissue)
    assert window.references.summary.text() == "16 in 8 classes"
    app.click(window.classification.all_button)
    before = [row.distance for row in window.results.model.rows]
    assert len(before) == 24
    assert window.classification.nearest.rows[0].reference.entry.name == "adipose-1.png"
    app.set(mapping="u2")
    assert [row.distance == 0 for row in window.results.model.rows] == [True, True, False] * 8
    assert [row.distance for row in window.results.model.rows] != before
    window.results.table.selectRow(5)
    assert app.workspace.current.name == "complex-3.png"
