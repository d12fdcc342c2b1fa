"""The bundled lessons, as buttons."""

from functools import partial

from lbpstudio.gui import names
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import Card, button
from lbpstudio.project.bundled import bundled_lessons


def lesson_list(services: Services) -> Card:
    card = Card("Learn LBP")
    for path in bundled_lessons():
        start = partial(services.run, f"lesson.{path.stem}")
        card.column.addWidget(button(names.of_lesson(path), "Start this lesson", start, "row", "graduation-cap"))
    card.column.addStretch()
    return card
