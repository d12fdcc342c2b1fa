"""The window's part of `lbpstudio --self-test`."""

import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings
from PySide6.QtWidgets import QApplication

from lbpstudio.gui import figures
from lbpstudio.gui.classify.page import ClassifyPage
from lbpstudio.gui.help_viewer import show_manual
from lbpstudio.gui.learn.page import LearnPage
from lbpstudio.gui.window import MainWindow
from lbpstudio.project.bundled import bundled_lessons

_TIMEOUT_SECONDS = 300


def settle(window: MainWindow) -> None:
    """Run the event loop until no job is running or due."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while True:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
        if not window.runner.busy and all(panel.settled for panel in window.live_views):
            return
        if time.monotonic() > deadline:
            raise TimeoutError("The window is still computing.")
        time.sleep(0.002)


def try_window(folder: Path) -> str:
    application = QApplication.instance() or QApplication([])
    window = MainWindow(QSettings(str(folder / "preferences.ini"), QSettings.Format.IniFormat), folder)
    try:
        window.show()
        window.opener.open_samples("tissue")
        page = window.go("classify")
        assert isinstance(page, ClassifyPage)
        settle(window)
        summary = page.score.summary.text()
        if page.score.study is None or page.score.result.dataset.problems:
            raise RuntimeError(f"The samples were not classified. {summary}")
        for page_id in window.page_kinds:
            window.go(page_id)
            settle(window)
        window.start_lesson(bundled_lessons()[2])  # it opens on a histogram
        settle(window)
        learn = window.page
        assert isinstance(learn, LearnPage)
        figures.save(learn.lesson.stage.view("histogram").figure() or [], folder / "histogram.svg")
        if learn.lesson.lesson is None or "LBP Studio" not in show_manual(window).browser.toPlainText():
            raise RuntimeError("The lessons or the manual are missing.")
        if window.windowIcon().pixmap(32).isNull():
            raise RuntimeError("Qt cannot draw the icon.")
    finally:
        window.close()
        application.processEvents()
    return f"{QApplication.platformName()}; {summary}"
