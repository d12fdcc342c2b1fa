"""The ways that images come in: dialogs, drops, the clipboard, recent paths and the samples."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QObject, QSettings, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from lbpstudio.files.bundled import bundled
from lbpstudio.files.folders import IMAGE_SUFFIXES
from lbpstudio.gui.class_dialog import ClassDialog
from lbpstudio.gui.jobs import JobRunner, describe_error
from lbpstudio.images.sample import Sample
from lbpstudio.workspace.opening import Opened, open_paths
from lbpstudio.workspace.state import Entry, Reference, Workspace

_RECENT_KEPT = 10
_PROBLEMS_SHOWN = 3
_Request = tuple[Sequence[Path], Callable[[Opened], None]]


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Opener(QObject):
    problem = Signal(str)  # empty when the last attempt had none

    def __init__(self, window: QWidget, workspace: Workspace, runner: JobRunner, preferences: QSettings) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._queue: list[_Request] = []  # unlike a slider's values, every one of these is wanted
        self._pasted = count(1)
        self._channel = runner.channel("Looking for images")
        self._channel.finished.connect(self._listed)
        self._channel.failed.connect(self._failed)
        self._channel.cancelled.connect(self._queue.clear)

    @property
    def recent(self) -> list[Path]:
        stored = self._preferences.value("recent", [], list)
        return [Path(path) for path in stored] if isinstance(stored, list) else []

    def open(self, paths: Sequence[Path]) -> None:
        recent = dict.fromkeys([*(path.absolute() for path in paths[:_RECENT_KEPT]), *self.recent])
        self._preferences.setValue("recent", [str(path) for path in recent][:_RECENT_KEPT])
        self._list(paths, self._add_images)

    def open_references(self, paths: Sequence[Path]) -> None:
        self._list(paths, lambda opened: self.offer_references(list(map(Reference, opened.entries, opened.classes))))

    def offer_references(self, labelled: Sequence[Reference]) -> None:
        def add(chosen: list[Reference]) -> None:
            self._workspace.add_references([reference for reference in chosen if reference.label])

        if labelled:
            ClassDialog(self._window, "Add references", labelled, add).open()

    def correct_classes(self, labelled: Sequence[Reference]) -> None:
        if labelled:
            ClassDialog(self._window, "Classes", labelled, self._workspace.set_classes).open()

    def open_photographs(self) -> None:
        self._list([bundled("samples", "photographs")], self._add_images)

    def open_tissue(self) -> None:
        """All tiles are opened, and each class's first two become references."""

        def add(opened: Opened) -> None:
            self._add_images(opened)
            labelled = map(Reference, opened.entries, opened.classes)
            self._workspace.add_references([tile for tile in labelled if not tile.entry.name.endswith("-3.png")])

        self._list([bundled("samples", "tissue")], add)

    def ask_for_files(self) -> None:
        kinds = f"Images ({' '.join(f'*{suffix}' for suffix in IMAGE_SUFFIXES)});;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open images", self._last_folder(), kinds)
        if names:
            self.open([Path(name) for name in names])

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of images", self._last_folder()):
            self.open([Path(name)])

    def ask_for_references(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Add a folder of references", self._last_folder()):
            self.open_references([Path(name)])

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData())

    def take(self, data: QMimeData | None) -> None:
        """Open what was dropped or pasted."""
        if data is not None and local_paths(data):
            self.open(local_paths(data))
        elif data is not None and data.hasImage():
            self._workspace.add_images([Entry(Sample(_as_array(data.imageData())), f"Pasted {next(self._pasted)}")])
        else:
            self.problem.emit("The clipboard holds no image and no files.")

    def _last_folder(self) -> str:
        return str(self.recent[0].parent) if self.recent else ""

    def _add_images(self, opened: Opened) -> None:
        self._workspace.add_images(opened.entries, opened.classes)

    def _list(self, paths: Sequence[Path], use: Callable[[Opened], None]) -> None:
        self._queue.append((paths, use))
        if len(self._queue) == 1:
            self._start_next()

    def _start_next(self) -> None:
        if self._queue:
            paths, _ = self._queue[0]
            self._channel.request(lambda: open_paths(paths))

    def _listed(self, opened: Opened) -> None:
        _, use = self._queue.pop(0)
        self._start_next()
        more = len(opened.problems) - _PROBLEMS_SHOWN
        self.problem.emit("\n".join(opened.problems[:_PROBLEMS_SHOWN] + [f"And {more} more."] * (more > 0)))
        use(opened)

    def _failed(self, error: Exception) -> None:
        self._listed(Opened([], [], [describe_error(error)]))


def _as_array(picture: QImage) -> np.ndarray:
    deep = picture.depth() > 32 or picture.format() == QImage.Format.Format_Grayscale16
    picture = picture.convertToFormat(QImage.Format.Format_RGBA64 if deep else QImage.Format.Format_RGBA8888)
    values = np.frombuffer(picture.constBits(), np.uint16 if deep else np.uint8)
    return values.reshape(picture.height(), picture.width(), 4).copy()
