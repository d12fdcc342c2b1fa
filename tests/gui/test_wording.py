"""Chips, cards and axes say what is really computed."""

import pytest

from lbpstudio import Perturbation
from lbpstudio.models.settings import PRESETS


def test_the_class_card_gives_probabilities_and_says_what_it_saw(tissue_app):
    app = tissue_app
    card = app.class_card
    app.bring_up("class_card")
    probabilities = [ranked.probability for ranked in card.classes.rows]
    assert sum(probabilities) == pytest.approx(1)
    assert probabilities == sorted(probabilities, reverse=True)
    assert probabilities[0] == pytest.approx(card.result.row.probability)
    assert card.classes.index(0, 2).data().endswith("%")
    assert card.source.currentText() == "Operator: Textbook LBP"
    app.workspace.perturb(Perturbation(rotation=30))
    app.choose(card.source, "recipe")
    assert card.source.currentText() == "Classify: Fast recipe"
    assert card.remark.text().startswith("As disturbed.")


def test_chips_name_the_color_and_the_recipe_in_use(app):
    explore, texture_map, measure = (app.window.page_of(name).chips for name in ("explore", "map", "measure"))
    assert (explore["preparation"].words, texture_map["preparation"].words) == ("Grey", "Color, if any")
    assert (measure["preparation"].words, measure["features"].words) == ("Grey", "LBP + GLCM, 32 bins")
    assert texture_map["sizes"].words == "Texture of all sizes"
    classify = app.window.page_of("classify").chips
    assert classify["preparation"].words == "Color, if any"
    app.workspace.adopt(PRESETS["classic"].settings)
    assert classify["preparation"].words == "Grey"


def test_fourier_terms_are_no_labels(photo_app):
    app, plot = photo_app, photo_app.histogram.plot
    app.set(mapping="hf")
    assert plot.getAxis("bottom").labelText == "Fourier term"
    assert app.histogram.glyphs.isHidden()
    plot.actions()[1].trigger()
    app.hover(app.viewer.map.canvas, 50, 50)
    assert not app.workspace.bins
    assert not app.histogram.marker.isVisible()
    app.bring_up("comparison")
    assert app.comparison.plot.getAxis("bottom").labelText == "Fourier term"
    assert app.comparison.result.distances["chi2"] == 0


def test_mrelbp_opens_on_a_pattern_and_not_on_its_center_bit(photo_app):
    photo_app.set(variant="mrelbp")
    assert photo_app.viewer.map.result.part.bins > 2


def test_compare_starts_on_the_distance_of_its_curve(app):
    assert app.comparison.measure.currentText() in app.invariance.plot.getAxis("left").labelText
