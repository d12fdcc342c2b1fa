"""Small pictures of images, made in the background as lists come to need them."""

from collections.abc import Hashable

from cachetools import LRUCache
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap

from lbpstudio.gui import theme
from lbpstudio.gui.jobs import JobRunner, describe_error
from lbpstudio.images.regions import Region
from lbpstudio.project.entries import Entry
from lbpstudio.runtime.tasks import check_cancelled
from lbpstudio.workspace.views import thumbnail

SIDE = 176  # enough for a list at 2× scale
_KEPT = 500  # about 60 MB
_BATCH, _BACKLOG = 8, 200


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, runner: JobRunner) -> None:
        super().__init__(runner)
        self._made: LRUCache[Hashable, tuple[QIcon, str]] = LRUCache(_KEPT)
        self._wanted: dict[Hashable, Entry] = {}
        self._channel = runner.channel()
        self._channel.finished.connect(self._store)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._request)
        blank = QPixmap(SIDE, SIDE)
        blank.fill(Qt.GlobalColor.transparent)
        self._blank = QIcon(blank)

    def icon(self, entry: Entry) -> QIcon:
        if _key(entry) in self._made:
            return self._made[_key(entry)][0]
        self._wanted[_key(entry)] = entry
        if len(self._wanted) > _BACKLOG:  # scrolled past long ago; asked for again if it comes back into view
            del self._wanted[next(iter(self._wanted))]
        self._soon.start()
        return self._blank

    def problem(self, entry: Entry) -> str:
        return self._made[_key(entry)][1] if _key(entry) in self._made else ""

    def forget(self) -> None:
        self._made.clear()

    def _request(self) -> None:
        if self._wanted and not self._channel.busy:
            batch = list(self._wanted.values())[-_BATCH:]
            self._channel.request(lambda: [(entry, _draw(entry)) for entry in batch])

    def _store(self, drawn: list[tuple[Entry, QImage | str]]) -> None:
        for entry, picture in drawn:
            self._wanted.pop(_key(entry), None)
            if isinstance(picture, str):
                warning = theme.icon("triangle-alert", "amber", 32)
                self._made[_key(entry)] = warning, picture
            else:
                icon = QIcon(QPixmap.fromImage(picture))
                icon.addPixmap(icon.pixmap(SIDE), QIcon.Mode.Selected)  # no tint: it would hide the texture
                self._made[_key(entry)] = icon, ""
        self.arrived.emit()
        self._request()


def _key(entry: Entry) -> Hashable:
    sample = entry.sample
    return (
        entry.identity,
        sample.channel,
        sample.stains,
        sample.crop,
        sample.mask if isinstance(sample.mask, Region) else None,
    )


def _draw(entry: Entry) -> QImage | str:
    check_cancelled()
    try:
        shades = thumbnail(entry.amended(skip_background=False).sample, SIDE)
    except (ValueError, OSError, MemoryError) as error:
        return describe_error(error)
    kind = QImage.Format.Format_RGB888 if shades.ndim == 3 else QImage.Format.Format_Grayscale8
    picture = QImage(shades.data, len(shades), len(shades), shades.strides[0], kind).copy()
    return picture.scaled(SIDE, SIDE, mode=Qt.TransformationMode.SmoothTransformation)
