"""The window starts with no more than Home needs."""

import subprocess
import sys

START = """
import sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from lbpstudio.gui.app import start
application, folder = QApplication([]), Path(sys.argv[1])
window = start([], QSettings(str(folder / "preferences.ini"), QSettings.Format.IniFormat), folder)
print(*sys.modules)
"""


def test_slow_libraries_and_other_pages_are_not_loaded(tmp_path):
    command = [sys.executable, "-c", START, tmp_path]
    loaded = set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())
    assert not loaded & {"pyqtgraph", "scipy", "sklearn", "skimage", "numba", "matplotlib"}
    assert {name for name in loaded if name.endswith(".page") and "shell" not in name} == {"lbpstudio.gui.home.page"}
