"""The main window: the shell with its workspaces and menus."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings

from lbpstudio.gui.classify.page import ClassifyPage
from lbpstudio.gui.compare.page import ComparePage
from lbpstudio.gui.explore.page import ExplorePage
from lbpstudio.gui.home.page import HomePage
from lbpstudio.gui.learn.page import LearnPage
from lbpstudio.gui.map.page import MapPage
from lbpstudio.gui.measure.page import MeasurePage
from lbpstudio.gui.shell.menus import menus
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.shell.shell import Shell
from lbpstudio.workspace.state import Change

if TYPE_CHECKING:
    from lbpstudio.project.lessons import Lesson

PAGES = (HomePage, ExplorePage, ComparePage, ClassifyPage, MapPage, MeasurePage, LearnPage)


class MainWindow(Shell):
    def __init__(self, preferences: QSettings, backups: Path) -> None:
        super().__init__(preferences, backups, PAGES)
        for menu in menus(self):
            self.commands.add_menu(self.menu_bar, menu)
        self.commands.refresh()
        self.opener.model_opened.connect(lambda: self.page.id == "map" or self.go(ClassifyPage.id))
        self.opener.lesson_wanted.connect(self.start_lesson)
        self._is_empty = True
        self.workspace.listen(Change.IMAGES, self._leave_home)

    def _leave_home(self) -> None:
        """Images with several of each class are a study. Others are to be looked at."""
        images = self.workspace.images
        page, was_empty, self._is_empty = self.page, self._is_empty, not images
        is_start = page.id == HomePage.id or (page.id == ExplorePage.id and was_empty)
        if images and (is_start or (isinstance(page, LearnPage) and page.lesson.lesson is None)):
            classes = set(map(self.workspace.class_of, images)) - {""}
            self.go(ClassifyPage.id if 1 < len(classes) <= len(images) / 2 else ExplorePage.id)

    def present(self, presenting: bool) -> None:
        """In Learn, the lesson gets the whole screen, and the first one starts if none is playing."""
        super().present(presenting)
        page = self.page
        self.rail.setVisible(not (presenting and isinstance(page, LearnPage)))
        if presenting and isinstance(page, LearnPage) and page.lesson.lesson is None:
            page.advance()

    def go(self, page_id: str) -> Page:
        self.rail.setVisible(not (self.presenting and page_id == LearnPage.id))
        return super().go(page_id)

    def start_lesson(self, path: Path) -> None:
        def read() -> "Lesson":
            from lbpstudio.project.lessons import read_lesson

            return read_lesson(path)

        def begin(lesson: "Lesson") -> None:
            if self.session.may_discard():
                page = self.go(LearnPage.id)
                assert isinstance(page, LearnPage)
                page.lesson.begin(lesson)

        self.exporter.queue.add("Reading the lesson", read, begin)
