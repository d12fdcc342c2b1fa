"""The main window without its menus: it creates the panels, lays them out and connects them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFontMetrics, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QStackedLayout,
    QTabBar,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from lbpstudio.gui.appearance import set_large_type
from lbpstudio.gui.drawing import SELECT, Tools
from lbpstudio.gui.exporting import Exporter
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.gui.opening import Opener, local_paths
from lbpstudio.gui.panels.base import LivePanel, Panel, Pointer, Services
from lbpstudio.gui.panels.classification import ClassificationPanel
from lbpstudio.gui.panels.compare import ComparePanel
from lbpstudio.gui.panels.descriptor import DescriptorPanel
from lbpstudio.gui.panels.evaluate import EvaluatePanel
from lbpstudio.gui.panels.histogram import HistogramPanel
from lbpstudio.gui.panels.images import ImagesPanel
from lbpstudio.gui.panels.inspector import InspectorPanel
from lbpstudio.gui.panels.lesson import LessonPanel
from lbpstudio.gui.panels.perturb import InvariancePanel, PerturbPanel
from lbpstudio.gui.panels.prepare import PreparePanel
from lbpstudio.gui.panels.references import ReferencesPanel
from lbpstudio.gui.panels.regions import RegionsPanel
from lbpstudio.gui.panels.results import ResultsPanel
from lbpstudio.gui.panels.scale import ScalePanel
from lbpstudio.gui.panels.sweep import SweepPanel
from lbpstudio.gui.panels.texture_map import TextureMapPanel
from lbpstudio.gui.panels.viewer import Viewer
from lbpstudio.gui.panels.welcome import Welcome
from lbpstudio.gui.session import Session
from lbpstudio.gui.slots import Slot
from lbpstudio.gui.status import StatusBar
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.tool_bar import ToolBar
from lbpstudio.gui.widgets import Banner, configured, row
from lbpstudio.project.bundled import bundled
from lbpstudio.workspace.state import Change, Workspace

if TYPE_CHECKING:
    from lbpstudio.project.lessons import Lesson

Kind = TypeVar("Kind", bound=Panel)
_Area = Qt.DockWidgetArea

PAGES: dict[str, type[Panel]] = {
    "Explore": Viewer,
    "Compare": ComparePanel,
    "Texture map": TextureMapPanel,
    "Evaluate": EvaluatePanel,
    "Sweep": SweepPanel,
}
# The panels of a stack are tabs, the first on top.
STACKS: list[tuple[_Area, dict[str, type[Panel]]]] = [
    (_Area.LeftDockWidgetArea, {"Images": ImagesPanel, "Lesson": LessonPanel}),
    (_Area.LeftDockWidgetArea, {"References": ReferencesPanel, "Regions": RegionsPanel}),
    (_Area.RightDockWidgetArea, {"Descriptor": DescriptorPanel, "Prepare": PreparePanel, "Perturb": PerturbPanel}),
    (_Area.RightDockWidgetArea, {"Classification": ClassificationPanel}),
    (_Area.BottomDockWidgetArea, {"Histogram": HistogramPanel, "Results": ResultsPanel}),
    (_Area.BottomDockWidgetArea, {"Scale": ScalePanel, "Inspector": InspectorPanel, "Invariance": InvariancePanel}),
]
_KINDS = PAGES | {title: kind for _, stack in STACKS for title, kind in stack.items()}


class Shell(QMainWindow):
    def __init__(self, preferences: QSettings, backups: Path) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(bundled("icons", "lbpstudio.svg"))))
        self.setAcceptDrops(True)
        self.preferences = preferences
        # Python's cycle collector may destroy Qt objects, which is safe only on this thread.
        self.collector = GarbageCollector(interval=0.02)
        self.workspace = workspace = Workspace()
        self.runner, self.banner = JobRunner(workspace.cache, self), Banner()
        self.opener = Opener(self, workspace, self.runner, preferences)
        self.exporter = Exporter(self, workspace, self.runner, self.banner)
        self.session = Session(self, workspace, self.runner, self.opener, self.banner, backups)
        self.services = Services(
            workspace,
            self.runner,
            Thumbnails(self.runner),
            self.opener,
            Tools(self),
            Pointer(self),
            self.exporter,
            self.bring_up,
        )
        self.status = StatusBar(self.runner)
        self.setStatusBar(self.status)
        self.slots = {title: Slot(partial(self._build, kind)) for title, kind in _KINDS.items()}
        self.docks = {
            title: configured(QDockWidget(title, self), objectName=title) for title in _KINDS if title not in PAGES
        }
        for title, dock in self.docks.items():
            dock.setWidget(self.slots[title])
        self._set_aside: list[QDockWidget] = []
        self._on_top: dict[QDockWidget, int] = {}  # the set-aside docks that were visible, with their widths
        self._before_presenting: QByteArray | None = None
        self._build_center()
        self.opener.problem.connect(self.banner.say)
        self.opener.lesson_wanted.connect(self.start_lesson)
        self.services.tools.changed.connect(self._tool_chosen)
        workspace.listen(Change.CURRENT, self._turn_page)

        self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)))
        if self.height() < 1000:  # the title bar would push the status bar off the screen
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset_layout()
        geometry, layout = preferences.value("geometry"), preferences.value("layout")
        if isinstance(geometry, QByteArray) and isinstance(layout, QByteArray):
            self.restoreGeometry(geometry)
            self.restoreState(layout)
        self.docks["Lesson"].hide()
        for title, dock in self.docks.items():
            dock.visibilityChanged.connect(self.slots[title].set_on_show)
        self._turn_page()

    def _build_center(self) -> None:
        self.tabs = configured(
            QTabBar(), expanding=False, drawBase=False, accessibleName="Pages", toolTip="Ctrl+1 to Ctrl+5"
        )
        self.welcome, self.tool_bar, self._pages = Welcome(self.opener), ToolBar(self.services.tools), QStackedLayout()
        for title in PAGES:
            self.tabs.addTab(title)
            self._pages.addWidget(self.slots[title])
        self._pages.addWidget(self.welcome)
        self.tabs.currentChanged.connect(self._turn_page)
        self.setCentralWidget(center := QWidget())
        column = configured(QVBoxLayout(center), spacing=2)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row(self.tabs, self.tool_bar, grow=self.tabs))
        column.addLayout(self._pages, 1)
        column.addWidget(self.session.offer)  # below the page, so that a message moves none of its controls
        column.addWidget(self.banner)

    def _build(self, kind: type[Panel]) -> Panel:
        panel = kind(self.services)
        if isinstance(panel, Viewer):
            panel.readout.connect(self.status.readout.setText)
            panel.image.shown.connect(self.panel(DescriptorPanel).set_grey_units)
            self.panel(ScalePanel).estimated.connect(panel.image.show_scale)
        elif isinstance(panel, LessonPanel):
            panel.stepped.connect(self._follow_lesson)
            panel.ended.connect(self._end_lesson)
        return panel

    def panel(self, kind: type[Kind]) -> Kind:
        panel = next(self.slots[title] for title, candidate in _KINDS.items() if candidate is kind).panel
        assert isinstance(panel, kind)
        return panel

    @property
    def live_panels(self) -> list[LivePanel]:
        return self.findChildren(LivePanel)

    @property
    def page(self) -> str:
        return list(PAGES)[self.tabs.currentIndex()]

    def _turn_page(self) -> None:
        """Show the chosen page. The bottom panels describe one image, so only Explore has them."""
        page, exploring = self.page, self.page == "Explore"
        empty = exploring and self.workspace.current is None
        self._pages.setCurrentWidget(self.welcome if empty else self.slots[page])
        for title in PAGES:
            self.slots[title].set_on_show(title == page and (not empty or self.slots[title].built is not None))
        self.tool_bar.setEnabled(page in ("Explore", "Texture map") and self.workspace.current is not None)
        if exploring:
            for dock in self._set_aside:
                dock.show()
            for dock in self._on_top:
                dock.raise_()
            self.resizeDocks(list(self._on_top), list(self._on_top.values()), Qt.Orientation.Horizontal)
            self._set_aside, self._on_top = [], {}
        elif not self._set_aside:
            self._set_aside = [dock for dock in self._docked_below() if not dock.isHidden()]
            self._on_top = {dock: dock.width() for dock in self._on_show_below()}
            for dock in self._set_aside:
                dock.hide()

    def reset_layout(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        stacks = [[self.docks[title] for title in stack] for _, stack in STACKS]
        for (area, _), docks in zip(STACKS, stacks, strict=True):
            for dock in docks:
                dock.setFloating(False)
                self.removeDockWidget(dock)
            self.addDockWidget(area, docks[0])
        for first, *others in stacks:
            for dock in others:
                self.tabifyDockWidget(first, dock)
            for dock in (first, *others):
                dock.setVisible(dock is not self.docks["Lesson"])
            first.raise_()
        self._share_room()

    def _share_room(self) -> None:
        letter, height = min(QFontMetrics(QApplication.font()).averageCharWidth(), self.width() // 190), self.height()
        for orientation, sizes in (
            (
                Qt.Orientation.Horizontal,
                {"Images": 40 * letter, "Lesson": 40 * letter, "Descriptor": 46 * letter, "Perturb": 46 * letter},
            ),
            (Qt.Orientation.Horizontal, {"Histogram": 400, "Scale": 420}),
            (Qt.Orientation.Vertical, {"Images": height * 3 // 5, "References": height * 2 // 5}),
            (Qt.Orientation.Vertical, {"Descriptor": height * 3 // 5, "Classification": height * 2 // 5}),
            (Qt.Orientation.Vertical, {"Histogram": height * 43 // 100}),
        ):
            shown = {self.docks[title]: size for title, size in sizes.items() if not self.docks[title].isHidden()}
            self.resizeDocks(list(shown), list(shown.values()), orientation)

    def bring_up(self, title: str, focus: bool = False) -> None:
        if title in PAGES:
            self.tabs.setCurrentIndex(list(PAGES).index(title))
            return
        if self.docks[title] in self._set_aside:
            self.tabs.setCurrentIndex(0)
        was_covered = self.docks[title].visibleRegion().isEmpty()
        self.docks[title].show()
        self.docks[title].raise_()
        if title == "Results" and was_covered:
            QTimer.singleShot(0, self, self._widen_results)  # once the layout has taken in the change of tab
        if focus:
            self.slots[title].panel.setFocus()
            self.slots[title].panel.focusNextChild()

    def _widen_results(self) -> None:
        results, beside = (
            self.docks["Results"],
            [dock for dock in self._on_show_below() if dock is not self.docks["Results"]],
        )
        if beside:
            third = sum(dock.width() for dock in (results, *beside)) // 3
            self.resizeDocks([results, beside[0]], [max(2 * third, results.width()), third], Qt.Orientation.Horizontal)

    def _docked_below(self) -> list[QDockWidget]:
        below = (dock for dock in self.docks.values() if self.dockWidgetArea(dock) == _Area.BottomDockWidgetArea)
        return [dock for dock in below if not dock.isFloating()]

    def _on_show_below(self) -> list[QDockWidget]:
        return [dock for dock in self._docked_below() if not dock.visibleRegion().isEmpty()]

    def _tool_chosen(self) -> None:
        if self.services.tools.tool != SELECT:
            self.bring_up("Regions")

    @property
    def figure(self) -> Figure | None:
        """The figure of the panel under the pointer, or else of the focused one, or else of the page."""
        for widget in (
            QApplication.widgetAt(self.cursor().pos()),
            QApplication.focusWidget(),
            self.slots[self.page].built,
        ):
            while widget is not None:
                if isinstance(widget, Panel) and (figure := widget.figure()) is not None:
                    return figure
                widget = widget.parentWidget()
        return None

    def present(self, presenting: bool) -> None:
        """Large type, with the lists put away to make room for it."""
        page, teaching = self.page, not self.docks["Lesson"].isHidden()
        self.bring_up("Explore")
        set_large_type(presenting)
        if presenting:
            self._before_presenting = self.saveState()
            self.docks["References"].hide()
            self.docks["Regions"].hide()
            if not teaching:
                self.docks["Images"].hide()
            if not self.workspace.references:
                self.docks["Classification"].hide()
            self._share_room()
        elif self._before_presenting is not None:
            self.restoreState(self._before_presenting)
            self._before_presenting = None
        if teaching:
            self.bring_up("Lesson")
        self.bring_up(page)

    def start_lesson(self, path: Path) -> None:
        def read() -> "Lesson":
            from lbpstudio.project.lessons import read_lesson

            return read_lesson(path)

        def begin(lesson: "Lesson") -> None:
            if self.session.may_discard():
                self.bring_up("Images")
                self.bring_up("Lesson")
                for title in ("References", "Regions"):
                    self.docks[title].hide()
                self.panel(LessonPanel).begin(lesson)
                self._share_room()

        self.exporter.queue.add("Reading the lesson", read, begin)

    def _end_lesson(self) -> None:
        self.docks["Lesson"].hide()
        for title in ("Images", "Regions", "References", "Descriptor"):
            self.bring_up(title)
        self._share_room()

    def _follow_lesson(self, step: Any) -> None:
        for title in ("Explore", *step.show):
            self.bring_up(title)
        self.panel(InspectorPanel).type_in(None if step.patch is None else np.array(step.patch, float))
        if step.curve:
            self.panel(InvariancePanel).choose(step.curve)

    def reload(self) -> None:
        self.services.thumbnails.forget()
        for panel in self.live_panels:
            panel.refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())) or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.runner.closed and not self.session.may_discard():
            event.ignore()
            return
        self.runner.close()
        self.session.close()
        self.tabs.setCurrentIndex(0)
        if self.docks["Lesson"].isVisible():
            for title in ("References", "Regions"):
                self.docks[title].show()
        self.preferences.setValue("geometry", self.saveGeometry())
        self.preferences.setValue("layout", self._before_presenting or self.saveState())
