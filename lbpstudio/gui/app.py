"""Starting the application."""

import gc
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_state_path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from lbpstudio.gui.window import MainWindow
from lbpstudio.workspace.warm_up import warm_up

# The GIL's switch interval. A repaint takes the GIL hundreds of times, and may wait this long for it each time.
_SWITCH_SECONDS = 1e-4
_log = logging.getLogger("lbpstudio")


def start(paths: Sequence[Path], preferences: QSettings, state: Path) -> MainWindow:
    """Show the window, and only then load what computing needs. `state` is the folder for backups and the log."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = MainWindow(preferences, state / "recovery")
    window.show()
    window.session.offer_recovery()
    preparing = window.runner.channel()
    # A full collection of the libraries' million objects stalls the window: wait until they are loaded and frozen.
    window.collector.loaded = False

    def prepared() -> None:
        gc.freeze()
        window.collector.loaded = True

    preparing.finished.connect(prepared)
    QTimer.singleShot(50, window, lambda: preparing.request(warm_up))
    if paths:
        window.opener.open(paths)
    return window


def catch_exceptions(window: MainWindow, state: Path) -> None:
    """An unexpected exception is logged and shown, and the project is backed up at once."""
    where = ""
    with suppress(OSError):
        state.mkdir(0o700, parents=True, exist_ok=True)
        _log.addHandler(RotatingFileHandler(state / "errors.log", maxBytes=1 << 20, backupCount=1, encoding="utf-8"))
        where = f" Details are in {state / 'errors.log'}."
    if sys.stderr is not None:
        _log.addHandler(logging.StreamHandler())

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        _log.error("Unexpected failure", exc_info=(kind, error, traceback))
        window.banner.say(
            f"Unexpected {kind.__name__}: {error}. Your work is kept.{where}", True, ("Save it", window.session.save)
        )
        window.session.back_up()

    sys.excepthook = report


def run(paths: Sequence[Path]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("LBP Studio")
    application.setDesktopFileName("lbpstudio")
    state = user_state_path("lbpstudio", appauthor=False)
    window = start(paths, QSettings("lbpstudio", "lbpstudio"), state)
    catch_exceptions(window, state)
    status = application.exec()
    window.runner.close()
    return status
