"""The main window without its workspaces and menus: the services, the rail and the line of messages."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, Qt
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QMenuBar,
    QSizePolicy,
    QSplitter,
    QStackedLayout,
    QToolButton,
    QWidget,
)

from lbpstudio.gui.exporting import Exporter
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.gui.opening import Opener, local_paths
from lbpstudio.gui.session import Session
from lbpstudio.gui.shell.collector import Collector
from lbpstudio.gui.shell.commands import Commands
from lbpstudio.gui.shell.page import Page, PageKind
from lbpstudio.gui.shell.status import Status
from lbpstudio.gui.theme import GAP, THEMES, set_icon, set_large_type, set_theme
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.views.base import LiveView, Pointer, Services, View
from lbpstudio.gui.widgets import Banner, column, configured, icon_button, row
from lbpstudio.gui.widgets.reading_order import order_tab_stops
from lbpstudio.project.bundled import bundled
from lbpstudio.workspace.state import Change, Workspace

if TYPE_CHECKING:
    from lbpstudio.gui.learn.page import LearnPage


class Rail(QFrame):
    def __init__(self, pages: Iterable[PageKind], go: Callable[[str], object]) -> None:
        super().__init__()
        configured(self, kind="rail", accessibleName="Workspaces")
        self.buttons: dict[str, QToolButton] = {}
        for number, page in enumerate(pages, 1):
            entry = self.buttons[page.id] = icon_button(page.icon, page.title, partial(go, page.id))
            configured(
                entry, kind="rail", text=page.title, toolTip=f"Ctrl+{number}", checkable=True, autoExclusive=True
            )
            entry.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            entry.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            set_icon(entry, page.icon, side=20)
        self.setLayout(layout := column(*self.buttons.values(), None, spacing=6))
        layout.setContentsMargins(4, GAP, 5, GAP)


class Shell(QWidget):
    def __init__(self, preferences: QSettings, backups: Path, pages: Sequence[PageKind]) -> None:
        super().__init__()
        self.preferences, self.presenting = preferences, False
        set_theme(self.theme)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.setWindowIcon(QIcon(str(bundled("icons", "lbpstudio.svg"))))
        self.setAcceptDrops(True)
        self.collector = Collector(self)
        self.workspace = workspace = Workspace()
        self.runner, self.banner = JobRunner(workspace.cache, self), Banner()
        self.opener = Opener(self, workspace, self.runner, preferences)
        self.exporter = Exporter(self, workspace, self.runner, self.banner)
        self.session = Session(self, workspace, self.runner, self.opener, self.banner, backups)
        self.commands = Commands()
        self.services = Services(
            workspace,
            self.runner,
            Thumbnails(self.runner),
            self.opener,
            Pointer(self),
            self.exporter,
            self.go,
            self.commands.run,
        )
        self.page_kinds = {page.id: page for page in pages}
        self._built: dict[str, Page] = {}
        self.status, self.rail, self.menu_bar = Status(self.runner), Rail(pages, self.go), QMenuBar()
        self.menu_bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        # Messages share the menus' line, so that they take no room from the pictures and move nothing.
        top, self._pages = configured(QFrame(), kind="top"), QStackedLayout()
        top.setLayout(line := row(self.menu_bar, QWidget(), self.session.offer, self.banner, self.status))
        line.setContentsMargins(0, 0, GAP, 1)
        line.setAlignment(self.menu_bar, Qt.AlignmentFlag.AlignVCenter)
        line.addStrut(self.fontMetrics().height() + 12)
        for position, stretch in ((1, 1), (2, 100), (3, 100)):
            line.setStretch(position, stretch)
        below = row(self.rail, self._pages, grow=self._pages, spacing=0)
        self.setLayout(column(top, below, grow=below, spacing=0))
        self.opener.problem.connect(self.banner.say)
        workspace.listen(Change.HISTORY | Change.CURRENT | Change.MODEL_FILE, self.commands.refresh)
        self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)))
        if self.height() < 1000:  # the title bar would push the window's foot off the screen
            self.setWindowState(Qt.WindowState.WindowMaximized)
        if isinstance(geometry := preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.go(pages[0].id)
        self.setFocus()  # or the first button would start with a focus ring

    @property
    def theme(self) -> str:
        name = str(self.preferences.value("theme")).lower()
        return name if name in THEMES else "system"

    def _follow_system(self) -> None:
        if self.theme == "system":
            set_theme(self.theme)

    @property
    def page(self) -> Page:
        page = self._pages.currentWidget()
        assert isinstance(page, Page)
        return page

    @property
    def plays_lesson(self) -> bool:
        return "learn" in self._built and cast("LearnPage", self._built["learn"]).lesson.lesson is not None

    def page_of(self, page_id: str) -> Page:
        if page_id not in self._built:
            self._built[page_id] = self.page_kinds[page_id].build(self.services)
            self._pages.addWidget(self._built[page_id])
            for position, splitter in enumerate(self._built[page_id].findChildren(QSplitter)):
                self._remember_sizes(splitter, f"splitters/{page_id}-{position}-{splitter.orientation().name}")
        return self._built[page_id]

    def _remember_sizes(self, splitter: QSplitter, key: str) -> None:
        if isinstance(state := self.preferences.value(key), QByteArray):
            splitter.restoreState(state)
        splitter.splitterMoved.connect(lambda: self.preferences.setValue(key, splitter.saveState()))

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)

    def go(self, page_id: str) -> Page:
        self._pages.setCurrentWidget(self.page_of(page_id))
        self.rail.buttons[page_id].setChecked(True)
        return self.page

    @property
    def live_views(self) -> list[LiveView]:
        return self.findChildren(LiveView)

    @property
    def figure(self) -> Figure | None:
        """The figure of the view under the pointer, or else of the focused one, or else the first on show."""
        on_show = (view for view in self.page.findChildren(View) if view.isVisible())
        widget: QWidget | None
        for widget in (QApplication.widgetAt(self.cursor().pos()), QApplication.focusWidget(), *on_show):
            while widget is not None:
                if isinstance(widget, View) and (figure := widget.figure()) is not None:
                    return figure
                widget = widget.parentWidget()
        return None

    def present(self, presenting: bool) -> None:
        """Full screen, in large type."""
        self.presenting = presenting
        set_large_type(presenting)
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if presenting else self.windowState() & ~full)

    def reload(self) -> None:
        self.services.thumbnails.forget()
        for view in self.live_views:
            view.refresh()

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
        if not self.presenting:
            self.preferences.setValue("geometry", self.saveGeometry())
