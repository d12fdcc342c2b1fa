"""The buttons that choose a drawing tool."""

from functools import partial

from PySide6.QtWidgets import QWidget

from lbpstudio.gui.canvas.drawing import BRUSH, ERASER, SELECT, TOOLS, Tools
from lbpstudio.gui.widgets import configured, icon_button, row

_ICONS = {
    SELECT: "mouse-pointer-2",
    "rectangle": "square",
    "ellipse": "circle",
    "polygon": "pentagon",
    BRUSH: "brush",
    ERASER: "eraser",
}
_KEYS = {SELECT: "V", "rectangle": "R", "ellipse": "E", "polygon": "P", BRUSH: "B", ERASER: "X"}


class ToolBar(QWidget):
    def __init__(self, tools: Tools, eraser: bool = False) -> None:
        super().__init__()
        self.choices = {
            name: icon_button(_ICONS[name], tip, partial(tools.set, tool=name))
            for name, tip in TOOLS.items()
            if eraser or name != ERASER
        }
        for name, choice in self.choices.items():
            configured(choice, checkable=True, autoExclusive=True, checked=name == tools.tool)
            choice.setShortcut(_KEYS[name])
        self.setLayout(row(*self.choices.values(), spacing=0))
        tools.changed.connect(lambda: self.choices[tools.tool].setChecked(True))
