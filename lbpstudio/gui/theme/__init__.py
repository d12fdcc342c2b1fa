"""The design: colors, spacing, type sizes and icons, in light and dark."""

from lbpstudio.gui.theme.appearance import THEMES, set_large_type, set_theme
from lbpstudio.gui.theme.icons import icon, set_icon
from lbpstudio.gui.theme.tokens import GAP, PAD, RADIUS, colors, font

__all__ = [
    "GAP",
    "PAD",
    "RADIUS",
    "THEMES",
    "colors",
    "font",
    "icon",
    "set_icon",
    "set_large_type",
    "set_theme",
]
