"""Images in a card for each class. Only what is in view is painted, so the count costs nothing."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from lbpstudio.gui import theme
from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.theme.tokens import RADIUS
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.widgets import ARROWS, configured, plain_tip
from lbpstudio.project.entries import Entry

_SMALLEST, _LARGEST, _BETWEEN, _MARGIN = 58, 104, 6, 6
Place = tuple[int, int]  # a section, and a position in it


class Tile(NamedTuple):
    entry: Entry
    is_reference: bool = False
    mark: str = ""  # written across its foot
    tone: str = "danger"


class Section(NamedTuple):
    title: str
    caption: str
    color: str
    tiles: list[Tile]


class Grid(QAbstractScrollArea):
    """With `folding`, a class shows what fits its share of the view, and its last tile unfolds the rest."""

    picked = Signal(object)  # an entry
    selection_changed = Signal()
    ground = "window"  # the theme's color behind the cards

    def __init__(self, thumbnails: Thumbnails, name: str, folding: bool = False) -> None:
        super().__init__()
        configured(self, accessibleName=name, frameShape=QFrame.Shape.NoFrame, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(30)
        self.thumbnails, self.folding = thumbnails, folding
        self.sections: list[Section] = []
        self.selected: dict[Hashable, Entry] = {}
        self.current: Hashable = None  # the identity of the image on show
        self._unfolded: set[str] = set()
        self._cards: list[tuple[QRect, int]] = []  # with the number of places in each
        self._side, self._across, self._head = _LARGEST, 1, 0
        self._cursor: Place = (0, 0)
        self._anchor: Place = (0, 0)
        thumbnails.arrived.connect(self.viewport().update)

    @property
    def entries(self) -> list[Entry]:
        return [tile.entry for section in self.sections for tile in section.tiles]

    def present(self, sections: list[Section]) -> None:
        self.sections = sections
        if self.selected:
            self.selected = {entry.identity: entry for entry in self.entries if entry.identity in self.selected}
        self._arrange()
        places = ((s, n) for s, (_, count) in enumerate(self._cards) for n in range(count))
        here = (place for place in places if sections[place[0]].tiles[place[1]].entry.identity == self.current)
        self._cursor = self._anchor = next(here, (0, 0))
        self.selection_changed.emit()

    def mark_current(self, entry: Entry | None) -> None:
        self.current = entry.identity if entry else None
        self.viewport().update()

    def _arrange(self) -> None:
        bar, metrics = self.verticalScrollBar(), self.fontMetrics()
        width, height = self.width() - bar.sizeHint().width(), self.viewport().height() + GAP
        widest = max((metrics.horizontalAdvance(section.title) for section in self.sections), default=0)
        self._head = min(max(int(1.2 * widest) + 44, 8 * metrics.height()), width // 4)
        largest = max((len(section.tiles) for section in self.sections), default=1)
        fit_in_half = (width // 2 - self._head - 2 * _MARGIN) // largest - _BETWEEN
        columns = 2 if len(self.sections) > 3 and fit_in_half >= _SMALLEST else 1
        card_width, bands = (width + GAP) // columns - GAP, math.ceil(len(self.sections) / columns) or 1
        room = height // bands - GAP - 2 * _MARGIN
        self._side = max(_SMALLEST, min(_LARGEST, room, fit_in_half if columns == 2 else _LARGEST))
        pitch = self._side + _BETWEEN
        self._across = max(2, (card_width - self._head - _MARGIN + _BETWEEN) // pitch)
        limit, top, self._cards = self._across * max(1, (room + _BETWEEN) // pitch), 0, []
        folding = self.folding and len(self.sections) > 1
        for first in range(0, len(self.sections), columns):
            counts = [
                min(len(section.tiles), limit)
                if folding and section.title not in self._unfolded
                else len(section.tiles)
                for section in self.sections[first : first + columns]
            ]
            tall = math.ceil(max(counts) / self._across) * pitch - _BETWEEN + 2 * _MARGIN
            self._cards += [
                (QRect(n * (card_width + GAP), top, card_width, tall), count) for n, count in enumerate(counts)
            ]
            top += tall + GAP
        bar.setRange(0, max(0, top - height))
        bar.setPageStep(height)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def area(self, place: Place) -> QRect:
        """In the viewport."""
        (card, _), pitch = self._cards[place[0]], self._side + _BETWEEN
        line, column = divmod(place[1], self._across)
        top = card.top() + _MARGIN + line * pitch - self.verticalScrollBar().value()
        return QRect(card.left() + self._head + column * pitch, top, self._side, self._side)

    def _in_view(self) -> Iterator[tuple[int, QRect, range]]:
        top, height, pitch = self.verticalScrollBar().value(), self.viewport().height(), self._side + _BETWEEN
        for number, (card, count) in enumerate(self._cards):
            if card.bottom() >= top and card.top() <= top + height:
                first, last = max(0, (top - card.top()) // pitch - 1), (top + height - card.top()) // pitch + 1
                yield number, card.translated(0, -top), range(first * self._across, min(count, last * self._across))

    def _place_at(self, point: QPoint) -> Place | None:
        places = ((number, n) for number, _, positions in self._in_view() for n in positions)
        return next((place for place in places if self.area(place).contains(point)), None)

    def _hidden_behind(self, place: Place) -> int:
        count, total = self._cards[place[0]][1], len(self.sections[place[0]].tiles)
        return total - place[1] if count < total and place[1] == count - 1 else 0

    def _tile(self, place: Place) -> Tile:
        return self.sections[place[0]].tiles[place[1]]

    def paintEvent(self, event: QPaintEvent) -> None:
        tones, line = theme.colors(), self.fontMetrics().height()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(event.rect(), QColor(getattr(tones, self.ground)))
            for number, card, positions in self._in_view():
                section = self.sections[number]
                top = max(card.top(), min(0, card.bottom() - 5 * line))  # the title stays in view
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(tones.card))
                painter.drawRoundedRect(
                    card.intersected(self.viewport().rect().adjusted(0, -20, 0, 20)), RADIUS, RADIUS
                )
                painter.setBrush(QColor(section.color or tones.disabled))
                painter.drawEllipse(QRectF(card.left() + PAD, top + PAD + line / 2 - 5, 10, 10))
                title = QRect(card.left() + PAD + 17, top + PAD, self._head - PAD - 21, line)
                _write(painter, title, section.title, "title", tones.text)
                for n, words in enumerate(section.caption.splitlines()):
                    below = title.adjusted(-17, 0, 0, 0).translated(0, (n + 1) * (line + 1) + 4)
                    _write(painter, below, words, "small", tones.muted)
                for position in positions:
                    self._paint_tile(painter, (number, position))

    def _paint_tile(self, painter: QPainter, place: Place) -> None:
        tones, area, tile, center = theme.colors(), self.area(place), self._tile(place), Qt.AlignmentFlag.AlignCenter
        line, hidden = self.fontMetrics().height() + 3, self._hidden_behind(place)
        if hidden:
            painter.fillRect(area, QColor(tones.hover))
            _write(painter, area, f"+{hidden:,}", "title", tones.accent, center)
        else:
            self.thumbnails.icon(tile.entry).paint(painter, area)
            if tile.mark:
                painter.fillRect(
                    foot := area.adjusted(0, area.height() - line, 0, 0), QColor(getattr(tones, tile.tone))
                )
                fits = QFontMetrics(theme.font("small")).horizontalAdvance(tile.mark) < foot.width() - 2
                _write(
                    painter, foot, tile.mark if fits else tile.mark.removeprefix("× "), "small", tones.on_accent, center
                )
            if tile.is_reference:
                painter.fillRect(corner := QRect(area.left(), area.top(), line, line), QColor(tones.accent))
                _write(painter, corner, "R", "title", tones.on_accent, center)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if not hidden and tile.entry.identity in self.selected:
            painter.setPen(QPen(QColor(tones.accent), 3))
        elif self.hasFocus() and place == self._cursor:
            painter.setPen(QPen(QColor(tones.text), 2))
        elif not hidden and tile.entry.identity == self.current:
            painter.setPen(QPen(QColor(tones.accent), 1.5))
        else:
            return
        painter.drawRoundedRect(area.adjusted(-2, -2, 2, 2), 4, 4)

    def reveal_cursor(self) -> None:
        if self.sections:
            area, bar = self.area(self._cursor), self.verticalScrollBar()
            beyond = max(0, area.bottom() + _MARGIN - self.viewport().height())
            bar.setValue(bar.value() + min(beyond, area.top() - _MARGIN))

    def go_to(self, place: Place, keys: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        """Shift extends the selection, and Ctrl leaves it as it is."""
        self._cursor = place
        self.reveal_cursor()
        if not self._hidden_behind(place):
            entry = self._tile(place).entry
            if keys & Qt.KeyboardModifier.ShiftModifier:
                first, last = sorted((self._anchor, place))
                between = (
                    tile.entry
                    for number in range(first[0], last[0] + 1)
                    for n, tile in enumerate(self.sections[number].tiles[: self._cards[number][1]])
                    if first <= (number, n) <= last and not self._hidden_behind((number, n))
                )
                self.selected = {entry.identity: entry for entry in between}
            elif not keys & Qt.KeyboardModifier.ControlModifier:
                self.selected, self._anchor = {entry.identity: entry}, place
            self.setAccessibleDescription(self._describe(place))
            self.picked.emit(entry)
        self.selection_changed.emit()
        self.viewport().update()

    def _toggle(self, place: Place) -> None:
        if self._hidden_behind(place):
            self._unfolded.add(self.sections[place[0]].title)
            self._arrange()
        elif self.selected.pop((entry := self._tile(place).entry).identity, None) is None:
            self.selected[entry.identity] = entry

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position().toPoint())) is None:
            self.select([])
        elif event.button() == Qt.MouseButton.LeftButton or self._tile(place).entry.identity not in self.selected:
            if self._hidden_behind(place) or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                self._toggle(place)
            self.go_to(place, event.modifiers())

    def select(self, entries: list[Entry]) -> None:
        self.selected = {entry.identity: entry for entry in entries}
        self.selection_changed.emit()
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.select(self.entries)
        elif self.sections and key in ARROWS:
            self.go_to(self._step(*ARROWS[key]), event.modifiers())
        elif self.sections and key in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self._toggle(self._step(0, 0))
            self.go_to(self._step(0, 0), Qt.KeyboardModifier.ControlModifier)
        else:
            super().keyPressEvent(event)

    def _step(self, down: int, right: int) -> Place:
        number, position = self._cursor
        count = self._cards[number][1]
        position = min(position, count - 1)
        moved = position + right + down * self._across
        if 0 <= moved < count:
            return number, moved
        if down > 0 and position // self._across < (count - 1) // self._across:
            return number, count - 1
        columns = sum(card.top() == 0 for card, _ in self._cards[:2])
        if not 0 <= (other := number + right + down * columns) < len(self._cards):
            return number, position
        last = self._cards[other][1] - 1
        line = 0 if down > 0 else last - last % self._across
        return other, min(last, line + position % self._across) if down else 0 if right > 0 else last

    def _describe(self, place: Place) -> str:
        tile = self._tile(place)
        facts = (
            tile.entry.caption,
            tile.mark,
            "A reference" if tile.is_reference else "",
            self.thumbnails.problem(tile.entry),
        )
        return "Show the rest of this class" if self._hidden_behind(place) else "\n".join(filter(None, facts))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos())):
            QToolTip.showText(event.globalPos(), plain_tip(self._describe(place)), self)
            return True
        return super().viewportEvent(event)


def _write(
    painter: QPainter,
    area: QRect,
    text: str,
    role: str,
    color: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignVCenter,
) -> None:
    painter.setFont(theme.font(role))
    painter.setPen(QColor(color))
    painter.drawText(area, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width()))
