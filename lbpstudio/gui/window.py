"""The main window: it creates the panels and lays them out."""

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabWidget

from lbpstudio.files.bundled import bundled
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.gui.menus import build_menus
from lbpstudio.gui.opening import Opener, local_paths
from lbpstudio.gui.panels.base import LivePanel, Panel, Services
from lbpstudio.gui.panels.classification import ClassificationPanel
from lbpstudio.gui.panels.descriptor import DescriptorPanel
from lbpstudio.gui.panels.histogram import HistogramPanel
from lbpstudio.gui.panels.images import ImagesPanel
from lbpstudio.gui.panels.references import ReferencesPanel
from lbpstudio.gui.panels.results import ResultsPanel
from lbpstudio.gui.panels.scale import ScalePanel
from lbpstudio.gui.panels.viewer import Viewer
from lbpstudio.gui.panels.welcome import Welcome
from lbpstudio.gui.status import StatusBar
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.widgets import configured
from lbpstudio.workspace.state import Change, Workspace

_Area = Qt.DockWidgetArea


class MainWindow(QMainWindow):
    def __init__(self, preferences: QSettings) -> None:
        super().__init__()
        self.setWindowTitle("LBP Studio")
        self.setWindowIcon(QIcon(str(bundled("icons", "lbpstudio.svg"))))
        self.setAcceptDrops(True)
        self._preferences = preferences
        # Python's cycle collector may destroy Qt objects, which is safe only on this thread.
        self._collector = GarbageCollector(interval=0.02)
        self.workspace = Workspace()
        self.runner = JobRunner(self.workspace.cache, self)
        self.opener = Opener(self, self.workspace, self.runner, preferences)
        self.services = services = Services(self.workspace, self.runner, Thumbnails(self.runner), self.opener)

        self.welcome, self.viewer = Welcome(self.opener), Viewer(services)
        self._center = QStackedWidget()
        self._center.addWidget(self.welcome)
        self._center.addWidget(self.viewer)
        self.setCentralWidget(self._center)
        self.status = StatusBar(self.runner)
        self.setStatusBar(self.status)
        self.images, self.references = ImagesPanel(services), ReferencesPanel(services)
        self.descriptor, self.classification = DescriptorPanel(services), ClassificationPanel(services)
        self.histogram, self.scale, self.results = (
            HistogramPanel(services),
            ScalePanel(services),
            ResultsPanel(services),
        )
        self.docks: dict[Panel, QDockWidget] = {}
        for title, panel in (
            ("Images", self.images),
            ("References", self.references),
            ("Descriptor", self.descriptor),
            ("Classification", self.classification),
            ("Histogram", self.histogram),
            ("Results", self.results),
            ("Scale", self.scale),
        ):
            self.docks[panel] = dock = configured(QDockWidget(title, self), objectName=title)
            dock.setWidget(panel)
            dock.visibilityChanged.connect(panel.set_on_show)

        self.viewer.readout.connect(self.status.readout.setText)
        self.viewer.image.shown.connect(self.descriptor.set_grey_span)
        self.classification.classify_all.connect(self.classify_all)
        self.workspace.listen(Change.CURRENT, self._choose_center)
        build_menus(self)
        self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)))
        if self.height() < 1000:  # the title bar would push the status bar off the screen
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset_layout()
        geometry, layout = preferences.value("geometry"), preferences.value("layout")
        if isinstance(geometry, QByteArray) and isinstance(layout, QByteArray):
            self.restoreGeometry(geometry)
            self.restoreState(layout)
        self.reload()

    @property
    def live_panels(self) -> list[LivePanel]:
        return [self.viewer.image, self.viewer.map, *(panel for panel in self.docks if isinstance(panel, LivePanel))]

    def reset_layout(self) -> None:
        docks = self.docks
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        for area, panels in (
            (_Area.LeftDockWidgetArea, (self.images, self.references)),
            (_Area.RightDockWidgetArea, (self.descriptor, self.classification)),
            (_Area.BottomDockWidgetArea, (self.histogram, self.scale, self.results)),
        ):
            for panel in panels:
                docks[panel].setFloating(False)
                self.addDockWidget(area, docks[panel])
                docks[panel].show()
        self.tabifyDockWidget(docks[self.histogram], docks[self.results])
        docks[self.histogram].raise_()
        letter, height = self.fontMetrics().averageCharWidth(), self.height()
        for orientation, sizes in (
            (Qt.Orientation.Horizontal, {self.images: 34 * letter, self.descriptor: 48 * letter}),
            (Qt.Orientation.Horizontal, {self.histogram: 480, self.scale: 360}),
            (Qt.Orientation.Vertical, {self.images: height * 3 // 5, self.references: height * 2 // 5}),
            (Qt.Orientation.Vertical, {self.descriptor: height * 3 // 5, self.classification: height * 2 // 5}),
            (Qt.Orientation.Vertical, {self.histogram: height * 2 // 5}),
        ):
            self.resizeDocks([docks[panel] for panel in sizes], list(sizes.values()), orientation)

    def bring_up(self, panel: Panel) -> None:
        self.docks[panel].show()
        self.docks[panel].raise_()
        panel.setFocus()
        panel.focusNextChild()

    def classify_all(self) -> None:
        self.bring_up(self.results)
        self.results.refresh()

    def reload(self) -> None:
        self.services.thumbnails.forget()
        for panel in self.live_panels:
            panel.refresh()

    def _choose_center(self) -> None:
        self._center.setCurrentWidget(self.viewer if self.workspace.current else self.welcome)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())) or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self._preferences.setValue("geometry", self.saveGeometry())
        self._preferences.setValue("layout", self.saveState())
        self.runner.close()
