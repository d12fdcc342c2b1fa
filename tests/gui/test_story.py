"""A first session, from an empty window to the paper's figures."""

import numpy as np
from PySide6.QtCore import QPoint

from lbpstudio import Descriptor, estimate_scale, read_image
from lbpstudio.models.settings import PRESETS
from tests import data_sets
from tests.gui.driver import LEFT


def test_the_rotation_experiment(app):
    app.workspace.adopt(PRESETS["fast"].settings)
    app.drop(data_sets.find("data/sipi-rotated"))
    recipe, score = app.chip("recipe", "classify"), app.score
    app.type(app.gallery.filter, ".000")
    assert app.gallery.reference_button.text() == "Use these 13 as references"
    app.click(app.gallery.reference_button)
    app.click(recipe.presets["classic"])
    app.choose(recipe.distance, "ordinal")
    assert score.summary.text().startswith("67 of 78 right")
    assert "80 of 91" in score.details.text()
    app.choose(recipe.distance, "kl")
    assert "82 of 91" in score.details.text()
    app.workspace.show(app.workspace.images[0])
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


def test_the_bundled_tissue_is_classified_at_once_and_the_score_follows_the_recipe(app):
    window = app.window
    app.click(window.page.samples_shown["tissue"])
    assert app.score.summary.text().startswith("17 of 24 right in 3 folds")
    before = app.score.study.evaluation.distances
    app.click(app.chip("recipe", "classify").presets["classic"])
    assert not np.array_equal(app.score.study.evaluation.distances, before)
    app.gallery.grid.go_to((1, 0))
    assert app.workspace.current.name.startswith("complex")
