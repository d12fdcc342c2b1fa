"""Putting a theme and a type size into effect."""

from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from lbpstudio.gui.theme.icons import redraw_icons
from lbpstudio.gui.theme.tokens import DARK, LIGHT, RADIUS, TYPE, Colors, colors

THEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}

_FOLDER = Path(__file__).parent
_LARGE_TYPE = 1.25
_Role = QPalette.ColorRole


def set_theme(name: str) -> None:
    hints = QApplication.styleHints()
    hints.setColorScheme(THEMES[name])
    # A bare X11 desktop ignores the hint, so only "system" is read back from it.
    scheme = hints.colorScheme() if name == "system" else THEMES[name]
    QApplication.setPalette(_palette(DARK if scheme == Qt.ColorScheme.Dark else LIGHT))
    if _restyle():
        redraw_icons()


def set_large_type(large: bool) -> None:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    font.setPointSizeF(font.pointSizeF() * (_LARGE_TYPE if large else 1))
    QApplication.setFont(font)
    _restyle()


def _palette(theme: Colors) -> QPalette:
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    for color, roles in (
        (theme.card, (_Role.Base, _Role.ToolTipBase)),
        (theme.field, (_Role.AlternateBase,)),
        (theme.text, (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText)),
        (theme.muted, (_Role.PlaceholderText,)),
        (theme.accent, (_Role.Link, _Role.Accent)),
        (theme.accent_soft, (_Role.Highlight,)),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in (_Role.Text, _Role.WindowText, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.disabled))
    return palette


def _restyle() -> bool:
    """Returns whether anything changed."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    sizes = {role: f"{size * application.font().pointSizeF():.1f}pt" for role, (size, _) in TYPE.items()}
    sheet = Template((_FOLDER / "style.qss").read_text("utf-8")).substitute(
        colors()._asdict() | sizes, radius=f"{RADIUS}px", icons=_FOLDER.as_posix()
    )
    if sheet == application.styleSheet():
        return False
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setStyleSheet(sheet)
    return True
