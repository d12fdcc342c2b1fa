"""The main window: the shell with its menus."""

from pathlib import Path

from PySide6.QtCore import QSettings

from lbpstudio.gui.menus import build_menus
from lbpstudio.gui.shell import Shell


class MainWindow(Shell):
    def __init__(self, preferences: QSettings, backups: Path) -> None:
        super().__init__(preferences, backups)
        build_menus(self)
