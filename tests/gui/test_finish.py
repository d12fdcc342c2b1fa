"""Every workspace is swept for clipped or overlapping text, raw identifiers, and unnamed or unreachable controls."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QPushButton, QSlider, QSplitter, QWidget

from lbpstudio import Perturbation
from lbpstudio.gui.widgets import Folded, plain_label
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.gui.window import PAGES
from lbpstudio.models.settings import PRESETS
from tests.gui.finish import faults, on_show, tab_stops

SIZES = (1366, 768), (1920, 1080)


def sweep(app):
    seen = []
    for page in PAGES:
        app.window.go(page.id)
        for size in SIZES:
            app.window.resize(*size)
            app.settle()
            app.qtbot.wait(20)  # layouts follow one another over several rounds of the event loop
            assert app.window.size().toTuple() == size, f"{page.id} does not fit"
            seen += [f"{page.id} at {size}: {fault}" for fault in faults(app.window)]
    return seen


def test_empty_workspaces(app):
    assert sweep(app) == []


def test_workspaces_with_references(tissue_app):
    assert sweep(tissue_app) == []


def test_workspaces_disturbed_and_unfolded(photo_app):
    photo_app.workspace.adopt(PRESETS["fast"].settings)
    photo_app.workspace.adopt_operator(PRESETS["default"].settings)
    photo_app.workspace.perturb(Perturbation(rotation=30, noise=0.1))
    for section in on_show(photo_app.window, Folded):
        section.unfold()
    assert sweep(photo_app) == []


def test_what_the_chips_open(photo_app):
    for chip in photo_app.window.page.chips.values():
        chip.popover.open()
        photo_app.settle()
        assert faults(chip.popover) == []
        chip.popover.hide()


def raw_chooser():
    chooser = QComboBox(accessibleName="Distance")
    chooser.addItems(["Chi-square", "hellinger"])
    return chooser


def nameless_plot():
    plot = Plot("", "")
    plot.setAccessibleName("")
    return plot


@pytest.mark.parametrize(
    ("kind", "make", "area"),
    [
        ("clipped", lambda: QLabel("Too long for its place"), (0, 50, 40, 30)),
        ("clipped", lambda: plain_label("Too long for its place", wrap=False), (0, 50, 40, 30)),
        ("clipped", lambda: plain_label("Too many words for one line"), (0, 50, 80, 20)),
        ("clipped", lambda: QPushButton("Over the edge"), (250, 50, 150, 30)),
        ("overlapping", lambda: QLabel("On top"), (20, 10, 100, 30)),
        ("raw identifier", lambda: QLabel("clbp · 8 points"), (0, 50, 200, 30)),
        ("raw identifier", lambda: QPushButton("riu2"), (0, 50, 200, 30)),
        ("raw identifier", raw_chooser, (0, 50, 200, 30)),
        ("unnamed", QSlider, (0, 50, 30, 100)),
        ("unnamed", nameless_plot, (0, 50, 200, 100)),
        ("unreachable", lambda: QPushButton("Mouse only", focusPolicy=Qt.FocusPolicy.NoFocus), (0, 50, 200, 30)),
    ],
)
def test_the_sweep_catches_a_planted_fault(qtbot, kind, make, area):
    qtbot.addWidget(window := QWidget())
    window.resize(300, 200)
    QPushButton("Sound", window).setGeometry(0, 0, 120, 30)
    window.show()
    assert faults(window) == []
    planted = make()
    planted.setParent(window)
    planted.setGeometry(*area)
    planted.show()
    assert [fault.partition(":")[0] for fault in faults(window)] == [kind]


def test_tab_goes_in_reading_order(photo_app):
    page, stops = photo_app.window.page, tab_stops(photo_app.window)
    expected = [
        page.chips["preparation"],
        page.images.list,
        page.viewer.image.canvas,
        page.viewer.map.canvas,
        page.histogram.plot,
        page.tabs,
        photo_app.control("variant").chooser,
        photo_app.control("radius").slider,
    ]
    assert [stop for stop in stops if stop in expected] == expected


def test_arrow_keys_reach_the_other_segments(photo_app):
    mode = photo_app.viewer.mode
    assert mode.buttons["side"] in tab_stops(photo_app.window)
    mode.buttons["side"].setFocus()
    photo_app.qtbot.keyClick(mode.buttons["side"], Qt.Key.Key_Right)
    assert QApplication.focusWidget() is mode.buttons["overlay"]


def test_splitters_are_remembered(launch):
    def splitter_of(app):
        app.window.opener.open_samples("photographs")
        app.settle()
        return app.window.go("explore").findChild(QSplitter)

    first = splitter_of(launch())
    usual = first.sizes()
    first.moveSplitter(200, 1)
    assert splitter_of(launch()).sizes() == first.sizes() != usual
