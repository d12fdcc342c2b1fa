"""The status bar: the pixel under the pointer, and what is being computed."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QStatusBar

from lbpstudio.gui.jobs import Channel, JobRunner
from lbpstudio.gui.widgets import button, plain_label

_QUIET_SECONDS = 0.25  # quicker jobs come and go unannounced


class StatusBar(QStatusBar):
    def __init__(self, runner: JobRunner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runner = runner
        self.readout = plain_label(wrap=False)
        self.activity = QLabel()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 12)
        self.cancel_button = button("Cancel", "Stop what is being computed (Esc)", self.cancel)
        self.addWidget(self.readout, 1)
        for widget in (self.activity, self.progress, self.cancel_button):
            self.addPermanentWidget(widget)
        self.setMinimumHeight(self.sizeHint().height())  # so that the window's panels stay put when they appear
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
