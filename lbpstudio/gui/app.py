"""Starting the application."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from lbpstudio.gui.window import MainWindow
from lbpstudio.workspace.warm_up import warm_up

# Painting enters Python hundreds of times, and each entry waits this long for a worker that is compiling or importing.
_SWITCH_SECONDS = 1e-4


def start(paths: Sequence[Path], preferences: QSettings) -> MainWindow:
    """Show the window, and only then load what computing needs."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = MainWindow(preferences)
    window.show()
    preparing = window.runner.channel()
    preparing.finished.connect(lambda: gc.freeze())  # later collections then skip the libraries' million objects
    QTimer.singleShot(50, window, lambda: preparing.request(warm_up))
    if paths:
        window.opener.open(paths)
    return window


def run(paths: Sequence[Path]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("LBP Studio")
    window = start(paths, QSettings("lbpstudio", "lbpstudio"))
    status = application.exec()
    window.runner.close()
    return status
