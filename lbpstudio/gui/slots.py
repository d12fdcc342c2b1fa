"""A place for a panel that is built only when it is first wanted, so that the window opens quickly."""

from collections.abc import Callable

from PySide6.QtWidgets import QVBoxLayout, QWidget

from lbpstudio.gui.panels.base import Panel


class Slot(QWidget):
    def __init__(self, build: Callable[[], Panel]) -> None:
        super().__init__()
        self._build = build
        self.built: Panel | None = None
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    @property
    def panel(self) -> Panel:
        if self.built is None:
            self.built = self._build()
            self._layout.addWidget(self.built)
        return self.built

    def set_on_show(self, on_show: bool) -> None:
        if on_show or self.built is not None:
            self.panel.set_on_show(on_show)
