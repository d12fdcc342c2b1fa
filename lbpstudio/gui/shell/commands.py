"""Commands as data, and the menus that are made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from lbpstudio.gui.widgets import action


@dataclass(frozen=True)
class Command:
    id: str
    title: str | Callable[[], str]
    run: Callable[[], object]
    shortcut: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None


class Menu(NamedTuple):
    """None is a separator. Items that are given as a function are listed anew each time that the menu opens."""

    title: str
    items: "Sequence[Command | Menu | None] | Callable[[], Sequence[Command]]"


class Commands:
    def __init__(self) -> None:
        self.actions: dict[str, QAction] = {}
        self._commands: list[Command] = []

    def add_menu(self, parent: QMenu | QMenuBar, menu: Menu) -> None:
        made = parent.addMenu(menu.title)
        made.aboutToShow.connect(self.refresh)
        if callable(menu.items):
            made.aboutToShow.connect(partial(_list_anew, made, menu.items))
            return
        for item in menu.items:
            if item is None:
                made.addSeparator()
            elif isinstance(item, Menu):
                self.add_menu(made, item)
            else:
                self.actions[item.id] = action(made, _title(item), item.run, item.shortcut)
                self.actions[item.id].setCheckable(item.checked is not None)
                self._commands.append(item)

    def run(self, command_id: str) -> None:
        self.refresh()  # an action that is still greyed out would do nothing
        self.actions[command_id].trigger()

    def refresh(self) -> None:
        for command in self._commands:
            entry = self.actions[command.id]
            entry.setText(_title(command))
            entry.setEnabled(bool(command.enabled()))
            if command.checked is not None:
                entry.setChecked(command.checked())


def _title(command: Command) -> str:
    return command.title() if callable(command.title) else command.title


def _list_anew(menu: QMenu, commands: Callable[[], Sequence[Command]]) -> None:
    menu.clear()
    for command in commands():
        action(menu, _title(command), command.run)
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)
