"""What is being computed, with its progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from lbpstudio.gui.jobs import Channel, JobRunner
from lbpstudio.gui.widgets import button, caption, row

_QUIET_SECONDS = 0.25  # quicker jobs come and go unannounced


class Status(QWidget):
    def __init__(self, runner: JobRunner) -> None:
        super().__init__()
        self._runner = runner
        self.activity = caption()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(90, 5)
        self.cancel_button = button("Cancel", "Stop what is being computed (Esc)", self.cancel, "link")
        self.setLayout(row(self.activity, self.progress, self.cancel_button))
        self._ticker = QTimer(self, interval=100)
        self._ticker.timeout.connect(self._report)
        runner.busy_changed.connect(self._wake)
        self._report()

    def cancel(self) -> None:
        for channel in self._announced():
            channel.cancel()

    def _announced(self) -> list[Channel]:
        return [channel for channel in self._runner.channels if channel.title and channel.busy]

    def _wake(self) -> None:
        if not self._ticker.isActive():
            self._ticker.start()

    def _report(self) -> None:
        slow = [channel for channel in self._announced() if channel.seconds > _QUIET_SECONDS]
        if slow:
            channel = max(slow, key=lambda channel: channel.progress[1])
            done, due = channel.progress if channel.progress[0] < channel.progress[1] else (0, 0)
            self.activity.setText(f"{channel.title}… {done:,} of {due:,}" if due else f"{channel.title}…")
            self.progress.setMaximum(due)
            self.progress.setValue(done)
        for widget in (self.activity, self.progress, self.cancel_button):
            widget.setVisible(bool(slow))
        if not self._runner.busy:
            self._ticker.stop()
