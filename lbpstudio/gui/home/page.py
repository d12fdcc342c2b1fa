"""Where a session starts: open, samples, lessons, recent work and the papers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPixmap, QShowEvent, Qt
from PySide6.QtWidgets import QPushButton, QWidget

from lbpstudio.experiments.papers.reproduce import EXPERIMENTS
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.theme import PAD, RADIUS
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.lesson_list import lesson_list
from lbpstudio.gui.widgets import (
    Card,
    PushButton,
    button,
    caption,
    column,
    configured,
    plain_label,
    plain_tip,
    row,
    scrolling,
)
from lbpstudio.project.bundled import bundled

# The workspace that shows each sample best, its title, what it is for, and its pictures.
_SAMPLES = {
    "photographs": ("explore", "Three photographs", "See the pattern at each pixel", "photographs/*.png"),
    "tissue": ("classify", "Eight kinds of tissue", "Classify stained tiles", "tissue/[lms]*/*-1.png"),
    "mosaic.png": ("map", "A mosaic", "Mark examples and map them", "mosaic.png"),
    "generated": ("explore", "Generated textures", "Patterns with known answers", "generated/[bcd]*.png"),
}


class _Sample(PushButton):
    def __init__(self, title: str, purpose: str, pictures: str, pressed: Callable[[], object]) -> None:
        super().__init__()
        configured(self, kind="tile", accessibleName=title, toolTip=purpose, focusPolicy=Qt.FocusPolicy.TabFocus)
        self._pictures = [QPixmap(file) for file in sorted(bundled("samples").glob(pictures))[:3]]
        self.setLayout(text := column(None, plain_label(title, False, "title"), caption(purpose), spacing=2))
        text.setContentsMargins(PAD, 0, PAD, PAD)
        self.setFixedHeight(190)
        self.clicked.connect(lambda: pressed())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        width, height = (self.width() - 2) / len(self._pictures), self.height() - 2 * self.fontMetrics().height() - 26
        rounded = QPainterPath()
        rounded.addRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), RADIUS - 1, RADIUS - 1)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipPath(rounded)
            for position, picture in enumerate(self._pictures):
                zoom = picture.width() / max(width, height, picture.width() / 2)
                painter.drawPixmap(
                    QRectF(1 + position * width, 1, width, height), picture, QRectF(0, 0, width * zoom, height * zoom)
                )


class HomePage(Page):
    id = "home"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        opener = services.opener
        self.samples_shown = {
            name: _Sample(title, purpose, pictures, partial(self._try, name, page))
            for name, (page, title, purpose, pictures) in _SAMPLES.items()
        }
        opening = row(
            button("Open a folder…", "Ctrl+Shift+O", opener.ask_for_folder, "primary", "folder-open"),
            button("Open images…", "Ctrl+O", opener.ask_for_files, icon="image"),
            button("Open a project…", "Ctrl+P", partial(services.run, "project.open"), icon="file-text"),
            plain_label("or drop them anywhere", wrap=False, tone="muted"),
            None,
        )
        self.recent, lessons, papers = Card("Recent"), lesson_list(services), Card("Repeat a paper's experiment")
        self.recent.column.addStretch()
        for name, (title, data_set) in EXPERIMENTS.items():
            papers.column.addWidget(
                button(title, f"On {data_set}", partial(services.run, f"reproduce.{name}"), "row", "flask-conical")
            )
        papers.column.addStretch()
        lists = row()
        for card in (lessons, self.recent, papers):
            card.column.setSpacing(0)
            lists.addWidget(card, 1)
        sheet = column(
            None,
            plain_label("LBP Studio", role="display"),
            plain_label("See, compare and classify textures with Local Binary Patterns.", role="lead", tone="muted"),
            opening,
            QWidget(),
            plain_label("Try a sample", role="title"),
            row(*self.samples_shown.values()),
            lists,
            None,
            spacing=PAD,
        )
        middle = configured(QWidget(), maximumWidth=1120)
        middle.setLayout(sheet)
        centered = row(None, middle, None)
        centered.setStretchFactor(middle, 100)
        self.set_body(scrolling(centered))

    def _try(self, name: str, page: str) -> None:
        self.services.go(page)
        self.services.opener.open_samples(name)

    def showEvent(self, event: QShowEvent) -> None:
        for earlier in self.recent.content.findChildren(QPushButton):
            earlier.hide()
            earlier.deleteLater()
        paths = self.services.opener.recent[:6]
        for position, path in enumerate(paths):
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 240).replace("&", "&&")
            self.recent.column.insertWidget(
                position, button(name, plain_tip(str(path)), partial(self.services.opener.open, [path]), "row", "clock")
            )
        self.recent.show_empty("" if paths else "What you open will be listed here.")
