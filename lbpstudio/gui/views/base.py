"""What views share: the services, a card, a place for messages, and a result that follows the workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from lbpstudio.gui.exporting import Exporter
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.jobs import JobRunner, describe_error
from lbpstudio.gui.opening import Opener
from lbpstudio.gui.thumbnails import Thumbnails
from lbpstudio.gui.widgets import Card, action, button, configured
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.images.pages import Undecided
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.workspace.state import Change, Workspace
from lbpstudio.workspace.views import MapView

if TYPE_CHECKING:
    from lbpstudio.gui.canvas.drawing import Tools

Work = Callable[[], Any]

_REST_MS = 100
_NOTHING = Change(0)

WORKING = "Working this out…"
NO_REFERENCES = "Add examples of each class, and images get the class that they look most like."


class Pointer(QObject):
    """The pixel under the pointer, or the pinned one, and the label map that it is on."""

    moved = Signal()
    scale_estimated = Signal(float)  # σ of what is on show; NaN when no view gives it

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.labels: MapView | None = None
        self.hovered: tuple[int, int] | None = None
        self.pinned: tuple[int, int] | None = None

    @property
    def pixel(self) -> tuple[int, int] | None:
        pixel = self.pinned or self.hovered
        return (
            pixel
            if pixel and self.labels and all(0 <= at < end for at, end in zip(pixel, self.labels.shape, strict=True))
            else None
        )

    def set(self, **values: object) -> None:
        vars(self).update(values)
        self.moved.emit()


@dataclass(frozen=True)
class Services:
    workspace: Workspace
    runner: JobRunner
    thumbnails: Thumbnails
    opener: Opener
    pointer: Pointer
    exporter: Exporter
    go: Callable[[str], object]  # to a workspace, by its id
    run: Callable[[str], object]  # a command, by its id

    @cached_property
    def tools(self) -> "Tools":
        from lbpstudio.gui.canvas.drawing import Tools  # it loads pyqtgraph, which Home does without

        return Tools(self.runner)


class View(Card):
    def __init__(self, services: Services, title: str = "", padded: bool = True) -> None:
        super().__init__(title, padded)
        self.services, self.workspace = services, services.workspace

    def figure(self) -> Figure | None:
        """What copying or saving this view gives."""
        return None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (figure := self.figure()) is not None:
            menu = QMenu(self)
            menu.aboutToHide.connect(menu.deleteLater)
            action(menu, "&Copy view", lambda: self.services.exporter.copy_view(figure))
            action(menu, "&Save view…", lambda: self.services.exporter.save_view(figure))
            menu.popup(event.globalPos())


class LiveView(View):
    """Recomputes when the workspace changes. Meanwhile its last result stays up, marked as stale.

    After a `costly` change it waits for a moving slider to rest, and leaves the cores to the map.
    """

    def __init__(
        self,
        services: Services,
        title: str,
        activity: str,
        follows: Change,
        costly: Change = _NOTHING,
        padded: bool = True,
    ) -> None:
        super().__init__(services, title, padded)
        self.result: Any = None
        self.stale = True
        self._on_show = False
        self._delay = QTimer(self, singleShot=True, interval=_REST_MS)
        self._delay.timeout.connect(self._request)
        self.channel = services.runner.channel(activity)
        self.channel.finished.connect(self._finished)
        self.channel.failed.connect(self._failed)
        self.channel.cancelled.connect(self._cancelled)
        self.retry = button("Compute again", "Start the cancelled computation again", self.refresh, "link")
        self.retry.hide()
        self.header.addWidget(self.retry)
        holder = QWidget(self)  # it has no layout, or each showing of the badge would lay the whole page out again
        holder.setGeometry(3, 13, 6, 6)
        self.badge = configured(
            QFrame(holder), kind="badge", visible=False, toolTip="This result is for earlier settings"
        )
        self.badge.resize(holder.size())
        self.workspace.listen(follows, self.refresh)
        self.workspace.listen(costly, self.refresh_soon)

    def work(self) -> Work | str:
        """The job for the workspace as it is now, or why there is none. The job must not touch the workspace."""
        raise NotImplementedError

    def display(self, result: Any) -> None:
        """Paint a result; None clears the view."""
        raise NotImplementedError

    @property
    def settled(self) -> bool:
        return not self.channel.busy and not self._delay.isActive()

    def refresh(self) -> None:
        self._outdate()
        self._delay.stop()
        if self._on_show:
            self._request()

    def refresh_soon(self) -> None:
        self._outdate()
        self.channel.drop()
        if self._on_show:
            self._delay.start()

    def refresh_at_intervals(self) -> None:
        """Follows a moving slider, but lets the other views go first."""
        self._outdate()
        if self._on_show and not self._delay.isActive():
            self._delay.start()

    def _outdate(self) -> None:
        self._mark(stale=True)
        self.retry.hide()
        if not self._on_show:
            self.channel.drop()

    def set_on_show(self, on_show: bool) -> None:
        was, self._on_show = self._on_show, on_show
        if on_show and not was and self.stale:
            self.refresh()

    def _request(self) -> None:
        work = self.work() if self._on_show else None
        if work is None:
            return
        if isinstance(work, str):
            self.channel.drop()
            self._show(None, work, fault=False)
        else:
            self.channel.request(work)

    def _finished(self, result: Any) -> None:
        self._show(result)
        self._mark(stale=not self.settled)

    def _failed(self, error: Exception) -> None:
        current = self.workspace.current
        if isinstance(error, Undecided) and current is not None and current.where in str(error):
            self._show(None, f"This file holds {error.count} {error.noun}s. Choose above the image.", fault=False)
        elif isinstance(error, NotFitted):
            self._show(None, "This operator learns its bins from references. Add some in Classify.", fault=False)
        else:
            self._show(None, describe_error(error))

    def _cancelled(self) -> None:
        self.show_empty("Cancelled.") if self.message == WORKING else self.notice.say("Cancelled.", fault=False)
        self.retry.show()

    def _show(self, result: Any, message: str = "", fault: bool = True) -> None:
        self.result = result
        self.notice.say("")
        self.show_empty(message, fault, *self.remedies(message))
        self.display(result)
        if result is None:
            self._mark(stale=False)

    def _mark(self, stale: bool) -> None:
        self.stale = stale
        self.badge.setVisible(stale and self.result is not None)

    def showEvent(self, event: QShowEvent) -> None:
        self.set_on_show(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.set_on_show(False)

    def remedies(self, message: str) -> list[Remedy]:
        """The buttons under a message that stands in for the result."""
        return (
            [("Add references…", partial(self.services.run, "references.choose"))] if message == NO_REFERENCES else []
        )
