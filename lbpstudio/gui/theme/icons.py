"""Lucide's icons (lucide.dev), in the theme's colors."""

from functools import cache
from importlib.resources import files
from zipfile import ZipFile

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QPixmapCache
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from lbpstudio.gui.theme.tokens import colors


@cache
def _archive() -> ZipFile:
    return ZipFile(str(files("lucide") / "lucide.zip"))


def _drawn(name: str, color: str, side: int) -> QPixmap:
    ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
    if QPixmapCache.find(key := f"{name} {color} {side} {ratio}", picture := QPixmap()):
        return picture
    source = _archive().read(f"{name}.svg").replace(b"currentColor", color.encode())
    picture = QPixmap(QSize(side, side) * ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(source.replace(b'stroke-width="2"', b'stroke-width="1.75"')).render(painter)
    picture.setDevicePixelRatio(ratio)
    QPixmapCache.insert(key, picture)
    return picture


def icon(name: str, tone: str = "muted", side: int = 16) -> QIcon:
    """`tone` names one of the theme's colors. On a checked button the icon takes the accent."""
    result = QIcon(_drawn(name, getattr(colors(), tone), side))
    result.addPixmap(_drawn(name, colors().accent, side), state=QIcon.State.On)
    return result


def set_icon(button: QAbstractButton, name: str, tone: str = "muted", side: int = 16) -> None:
    """An icon that is drawn again when the theme changes."""
    button.setProperty("themedIcon", f"{name} {tone}")
    button.setIconSize(QSize(side, side))
    button.setIcon(icon(name, tone, side))


def redraw_icons() -> None:
    for widget in QApplication.allWidgets():
        if isinstance(widget, QAbstractButton) and (described := widget.property("themedIcon")):
            name, tone = described.split()
            widget.setIcon(icon(name, tone, widget.iconSize().width()))
