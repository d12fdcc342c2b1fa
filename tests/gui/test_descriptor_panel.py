import pyqtgraph as pg
import pytest
import tifffile
from PySide6.QtCore import Qt

from lbpstudio import Descriptor
from lbpstudio.patterns.variants import VARIANTS


def test_a_default_threshold_is_shown_in_the_units_of_the_image_and_stays_a_default(app, tmp_path, texture):
    app.choose(app.operator.preset, "classic")
    app.set(variant="ltp")
    spin = app.control("threshold").spin
    for name, image, shown in (("bytes.tif", texture, 5), ("fractions.tif", texture / 255, 5 / 255)):
        tifffile.imwrite(tmp_path / name, image)
        app.drop(tmp_path / name)
        app.qtbot.keyClick(spin, Qt.Key.Key_Return)
        assert spin.value() == pytest.approx(shown, rel=1e-5)
        assert app.workspace.descriptor == Descriptor("ltp")
        assert not app.operator.problem.text()
    app.type(spin, "0.5", enter=True)
    assert app.workspace.descriptor == Descriptor("ltp", threshold=0.5)
    app.click(app.operator.default_threshold)
    assert app.workspace.descriptor == Descriptor("ltp")


def test_normalize_is_disabled_where_it_has_no_effect(app):
    for settings, enabled in (
        ({}, False),
        ({"threshold": 2}, True),
        ({"contrast": "var"}, True),
        ({"variant": "ltp"}, True),
    ):
        app.workspace.configure_operator(descriptor=Descriptor(**settings))
        assert app.control("normalize").isEnabled() == enabled


@pytest.mark.parametrize(
    "start",
    [
        Descriptor("clbp", radius=(1, 2, 4, 7), smooth=True),
        Descriptor(points=16, radius=2.5, mapping="min", neighborhood="ellipse"),
        Descriptor("rank", radius=2, grid=(64, 64)),
    ],
    ids=repr,
)
def test_every_variant_can_be_chosen_and_going_back_restores_the_settings(app, start):
    app.workspace.configure_operator(descriptor=start)
    for name in VARIANTS:
        app.set(variant=name)
        assert app.workspace.descriptor.variant == name
        assert app.workspace.descriptor.plan.fits
    app.set(variant="census")
    app.set(denoise="median")
    app.set(variant=start.variant)
    assert app.workspace.descriptor == start.replace(denoise="median")


def test_compare_draws_a_difference_only_where_the_bins_agree(photo_app):
    app = photo_app
    app.bring_up("comparison")
    app.settle()
    panel = app.comparison

    def curve_count():
        return sum(isinstance(item, pg.PlotCurveItem) for item in panel.plot.getPlotItem().items)

    assert (curve_count(), panel.message) == (3, "")
    app.choose(app.window.page.operator_a.content.preset, "default")
    assert curve_count() == 2
    assert "different bins" in panel.message
