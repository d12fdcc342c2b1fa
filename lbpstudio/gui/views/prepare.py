"""How images are read before they are described: channels, crop, background and pixel size."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QGridLayout, QLineEdit

from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import Chooser, button, check_box, configured, row, set_quietly, spin_box
from lbpstudio.images.calibration import parse_length
from lbpstudio.images.channels import CHANNEL_NAMES, COLOR_CHANNELS, STAINS, parse_channels
from lbpstudio.images.reading import as_channels
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change

_ALL, _THIS = "all", "this"
_CHANNELS = (*CHANNEL_NAMES, ", ".join(COLOR_CHANNELS), ", ".join(STAINS), "0", "1", "2", "3")


class Preparation(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Preparation")
        scopes = {_ALL: "The references too, and images opened later", _THIS: "Only the image on show"}
        self.scope = Chooser("Which images a change applies to", scopes, {_ALL: "All images", _THIS: "This image"})
        self.channel = Chooser(
            "One channel, or several whose histograms are concatenated. Numbers can be typed.",
            dict.fromkeys(_CHANNELS, ""),
        )
        self.channel.setEditable(True)
        self.channel.setCompleter(None)  # type: ignore[arg-type]
        self.channel.textActivated.connect(self._set_channel)
        self.background = check_box(
            "Leave out bars and blank areas",
            "They are hatched. Untick this to count them.",
            lambda: self._set(skip_background=self.background.isChecked()),
        )
        self.pixel_size = configured(
            QLineEdit(),
            accessibleName="Pixel size in µm",
            placeholderText="from the file",
            toolTip="Of this image, in µm. Images of different known sizes are compared at a common one.",
        )
        self.pixel_size.editingFinished.connect(self._set_size)
        sides, grid = ("top", "bottom", "left", "right"), QGridLayout()
        self.crop = [
            spin_box(f"Pixels to trim from the {side}", 0, 99999, 0, self._set_crop, prefix=f"{side} ")
            for side in sides
        ]
        for position, spin in enumerate(self.crop):
            grid.addWidget(spin, *divmod(position, 2))
        form = QFormLayout(verticalSpacing=6)
        form.addRow("Apply to", self.scope)
        form.addRow("Channel", self.channel)
        form.addRow("Crop, px", grid)
        form.addRow(self.background)
        self.size_for_all = button(
            "For all", "Give every image this pixel size, whatever its file says", partial(self._set_size, for_all=True)
        )
        form.addRow("µm a pixel", row(self.pixel_size, self.size_for_all, grow=self.pixel_size))
        self.column.addLayout(form)
        self.workspace.listen(Change.CURRENT | Change.HISTORY, self._display)
        self._display()

    def _set(self, **changes: Any) -> None:
        only = self.workspace.current if self.scope.current == _THIS else None
        try:
            edits.prepare(self.workspace, only, **changes)
        except ValueError as error:
            self._display()
            self.notice.say(str(error))

    def _set_channel(self, text: str) -> None:
        try:
            self._set(channel=parse_channels(text))
        except ValueError as error:
            self.notice.say(str(error))

    def _set_crop(self, _: int) -> None:
        crop = tuple(spin.value() for spin in self.crop)
        self._set(crop=crop if any(crop) else None)

    def _set_size(self, for_all: bool = False) -> None:
        if self.pixel_size.isModified() or for_all:
            self.pixel_size.setModified(False)
            try:
                only = None if for_all else self.workspace.current
                edits.prepare(self.workspace, only, pixel_size=parse_length(self.pixel_size.text()))
            except ValueError as error:
                self.notice.say(str(error))

    def _display(self) -> None:
        current = self.workspace.current
        values = vars(current.sample) if current else self.workspace.project.preparation
        self.notice.say("")
        self.channel.setEditText(
            ", ".join(str("grey" if channel is None else channel) for channel in as_channels(values.get("channel")))
        )
        self.background.setChecked(bool(values.get("skip_background")))
        self.pixel_size.setText(f"{size:g}" if (size := values.get("pixel_size")) else "")
        for spin, value in zip(self.crop, values.get("crop") or (0,) * 4, strict=True):
            set_quietly(spin, value)
