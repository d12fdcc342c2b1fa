"""The colors, distances and type sizes that everything in the window is drawn with."""

from typing import NamedTuple

from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QApplication

GAP = 8  # between cards, and between controls
PAD = 12  # inside a card
RADIUS = 8

# Each role's size as a multiple of the system's, and whether it is bold.
TYPE = {
    "small": (0.92, False),
    "body": (1.0, False),
    "title": (1.0, True),
    "lead": (1.25, False),
    "heading": (1.5, True),
    "display": (2.4, True),
}


class Colors(NamedTuple):
    window: str
    card: str
    field: str  # behind what can be typed or chosen
    hover: str
    line: str
    text: str
    muted: str
    disabled: str
    accent: str
    accent_soft: str
    on_accent: str
    amber: str  # a perturbation or a doubt
    amber_soft: str
    danger: str


DARK = Colors(
    window="#17181c",
    card="#212329",
    field="#17181c",
    hover="#2c2f37",
    line="#373a44",
    text="#e8e9ec",
    muted="#9ca1ad",
    disabled="#62666f",
    accent="#6aa5ff",
    accent_soft="#23324d",
    on_accent="#0f1623",
    amber="#f5b63f",
    amber_soft="#3b3019",
    danger="#ff7b72",
)
LIGHT = Colors(
    window="#eef0f4",
    card="#ffffff",
    field="#f7f8fa",
    hover="#e3e7ee",
    line="#d3d7df",
    text="#1b1e24",
    muted="#5c6370",
    disabled="#a3a8b2",
    accent="#1f63d6",
    accent_soft="#dbe7fc",
    on_accent="#ffffff",
    amber="#925a00",
    amber_soft="#fdeec9",
    danger="#c4312a",
)


def colors() -> Colors:
    """Those of the theme in use. Ask while painting, since the theme can change."""
    return DARK if QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128 else LIGHT


def font(role: str) -> QFont:
    """For text that is painted. A label takes its role from `plain_label`."""
    result, (size, bold) = QApplication.font(), TYPE[role]
    result.setPointSizeF(size * result.pointSizeF())
    result.setBold(bold)
    return result
