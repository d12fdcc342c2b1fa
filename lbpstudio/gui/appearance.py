"""Light and dark themes, and large type."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

THEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}

_LARGE_TYPE = 1.35
_Role = QPalette.ColorRole


def set_theme(name: str) -> None:
    hints = QApplication.styleHints()
    hints.setColorScheme(THEMES[name])
    QApplication.setPalette(QPalette())
    is_dark = QApplication.palette().color(_Role.Window).lightness() < 128
    if name != "System" and is_dark != (name == "Dark"):  # a bare X11 desktop ignores the hint
        dark = name == "Dark"
        palette = QPalette(QColor("#48484e" if dark else "#efefef"), QColor("#3a3a3f" if dark else "#efefef"))
        shades = ("#19191c", "#232327", "#9a9a9a", "#7ab8f0") if dark else ("#ffffff", "#f7f7f7", "#777777", "#1a5fb4")
        for role, color in zip(
            (_Role.Base, _Role.AlternateBase, _Role.PlaceholderText, _Role.Link), shades, strict=True
        ):
            palette.setColor(role, QColor(color))
        palette.setColor(_Role.Highlight, QColor("#2f74b5"))
        palette.setColor(_Role.HighlightedText, QColor("white"))
        for role in (_Role.Text, _Role.WindowText, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8a8a8a"))
        QApplication.setPalette(palette)


def set_large_type(large: bool) -> None:
    font = QFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont))
    font.setPointSizeF(font.pointSizeF() * (_LARGE_TYPE if large else 1))
    QApplication.setFont(font)
