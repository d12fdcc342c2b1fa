"""The plain widgets that every workspace is made of. They know nothing of images or projects."""

from lbpstudio.gui.widgets.basics import (
    ARROWS,
    PushButton,
    action,
    button,
    check_box,
    column,
    configured,
    icon_button,
    menu_button,
    row,
    rule,
    scrolling,
    set_quietly,
    spin_box,
    splitter,
)
from lbpstudio.gui.widgets.cards import Card, EmptyState, Folded
from lbpstudio.gui.widgets.chips import Chip, Popover
from lbpstudio.gui.widgets.choices import Chooser, Segmented
from lbpstudio.gui.widgets.notices import Banner, Notice
from lbpstudio.gui.widgets.sliders import LabelledSlider
from lbpstudio.gui.widgets.text import caption, labelled, plain_label, plain_tip, set_tone

__all__ = [
    "ARROWS", "Banner", "Card", "Chip", "Chooser", "EmptyState", "Folded", "LabelledSlider", "Notice", "Popover",
    "PushButton", "Segmented", "action", "button", "caption", "check_box", "column", "configured", "icon_button",
    "labelled", "menu_button", "plain_label", "plain_tip", "row", "rule", "scrolling", "set_quietly", "set_tone",
    "spin_box", "splitter",
]  # fmt: skip
