"""The main window: the shell with its workspaces and menus."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSettings

from lbpstudio.gui.shell.menus import menus
from lbpstudio.gui.shell.page import Page, PageKind
from lbpstudio.gui.shell.shell import Shell
from lbpstudio.images.regions import Brush
from lbpstudio.workspace.conditions import is_experiment
from lbpstudio.workspace.state import Change

if TYPE_CHECKING:
    from lbpstudio.gui.learn.page import LearnPage
    from lbpstudio.project.lessons import Lesson

PAGES = (
    PageKind("home", "Home", "house", "HomePage"),
    PageKind("explore", "Explore", "search", "ExplorePage"),
    PageKind("compare", "Compare", "columns-2", "ComparePage"),
    PageKind("classify", "Classify", "layout-grid", "ClassifyPage"),
    PageKind("map", "Map", "paintbrush", "MapPage"),
    PageKind("measure", "Measure", "chart-column", "MeasurePage"),
    PageKind("learn", "Learn", "graduation-cap", "LearnPage"),
)


class MainWindow(Shell):
    def __init__(self, preferences: QSettings, backups: Path) -> None:
        super().__init__(preferences, backups, PAGES)
        for menu in menus(self):
            self.commands.add_menu(self.menu_bar, menu)
        self.commands.refresh()
        self.opener.model_opened.connect(self._use_model)
        self.opener.lesson_wanted.connect(self.start_lesson)
        self._is_empty = True
        self.workspace.listen(Change.IMAGES, self._leave_home)

    @property
    def _learn(self) -> "LearnPage":
        return cast("LearnPage", self.page_of("learn"))

    @property
    def _lists_lessons(self) -> bool:
        return self.page.id == "learn" and self._learn.lesson.lesson is None

    def _use_model(self) -> None:
        model_file = self.workspace.model_file
        self.go("map" if self.page.id == "map" or (model_file and model_file.model.for_maps) else "classify")

    def _leave_home(self) -> None:
        """Images with several of each class are a study. Others are to be looked at."""
        images = self.workspace.images
        page, was_empty, self._is_empty = self.page, self._is_empty, not images
        is_start = page.id == "home" or (page.id == "explore" and was_empty)
        if images and (is_start or self._lists_lessons):
            classes = set(map(self.workspace.class_of, images)) - {""}
            usual = "classify" if 1 < len(classes) <= len(images) / 2 else "explore"
            is_painted = any(isinstance(entry.sample.mask, Brush) for entry, _ in self.workspace.references)
            self.go("map" if is_painted else "measure" if is_experiment(self.workspace.project) else usual)

    def present(self, presenting: bool) -> None:
        """In Learn, the lesson gets the whole screen, and the first one starts if none is playing."""
        super().present(presenting)
        self.rail.setVisible(not (presenting and self.page.id == "learn"))
        if presenting and self._lists_lessons:
            self._learn.advance()

    def go(self, page_id: str) -> Page:
        self.rail.setVisible(not (self.presenting and page_id == "learn"))
        return super().go(page_id)

    def start_lesson(self, path: Path) -> None:
        def read() -> "Lesson":
            from lbpstudio.project.lessons import read_lesson

            return read_lesson(path)

        def begin(lesson: "Lesson") -> None:
            if self.session.may_discard():
                self.go("learn")
                self._learn.lesson.begin(lesson)

        self.exporter.queue.add("Reading the lesson", read, begin)
