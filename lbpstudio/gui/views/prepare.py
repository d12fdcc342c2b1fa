"""How images are read before they are described: channels, stains, crop, background, pixel size and resolution."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QGridLayout, QLineEdit

from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import Chooser, button, check_box, configured, row, set_quietly, spin_box
from lbpstudio.images.calibration import parse_length
from lbpstudio.images.channels import CHANNEL_NAMES, COLOR_CHANNELS, STAINS, parse_channels
from lbpstudio.images.reading import as_channels
from lbpstudio.images.stains import STAIN_NAMES, as_stains
from lbpstudio.workspace import edits
from lbpstudio.workspace.slide_views import resolutions_on_offer
from lbpstudio.workspace.state import Change

_ALL, _THIS = "all", "this"
_CHANNELS = (*CHANNEL_NAMES, ", ".join(COLOR_CHANNELS), ", ".join(STAINS), "hematoxylin, dab", "0", "1", "2", "3")
_STANDARD = "standard"
_STAINS = {
    _STANDARD: "The usual colors of hematoxylin, eosin and DAB",
    "h&e": "Hematoxylin and eosin alone",
    "h-dab": "Hematoxylin and DAB alone",
    "estimate": "Find the stains' colors in each image",
}
_STAIN_TITLES = {_STANDARD: "Standard", "h&e": "H&E", "h-dab": "H-DAB", "estimate": "Estimate"}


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
        vectors = "hematoxylin=0.65,0.70,0.29 dab=0.27,0.57,0.78"
        tip = f"The colors of the stain channels. Vectors can be typed: {vectors}"
        self.stains = Chooser(tip, _STAINS, _STAIN_TITLES)
        self.resolution = Chooser("The pixel size at which all slides are analyzed, in µm. Any other can be typed.")
        for chooser, use in ((self.stains, self._set_stains), (self.resolution, self._set_resolution)):
            chooser.setEditable(True)
            chooser.setCompleter(None)  # type: ignore[arg-type]
            chooser.textActivated.connect(use)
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
            spin_box(f"Pixels to trim from the {side}", 0, 999999, 0, self._set_crop, prefix=f"{side} ")
            for side in sides
        ]
        for position, spin in enumerate(self.crop):
            grid.addWidget(spin, *divmod(position, 2))
        form = self._form = QFormLayout(verticalSpacing=6)
        form.addRow("Apply to", self.scope)
        form.addRow("Channel", self.channel)
        form.addRow("Stains", self.stains)
        form.addRow("Analyze at, µm", self.resolution)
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

    def _set_stains(self, text: str) -> None:
        self._set(stains=None if text.strip().lower() in ("", _STANDARD) else text)

    def _set_resolution(self, text: str) -> None:
        """For all slides, since textures at different resolutions cannot be compared."""
        try:
            size = parse_length(text.partition("(")[0])
            if size:
                offered = resolutions_on_offer(self.workspace.current.sample) if self.workspace.current else {}
                size = next((exact for exact in offered if f"{exact:.3g}" == f"{size:g}"), size)
                edits.prepare(self.workspace, None, resolution=size)
            self._display()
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
        stains = values.get("stains") and as_stains(values["stains"])
        named = (
            title for name, title in _STAIN_TITLES.items() if stains == (as_stains(name) if name != _STANDARD else None)
        )
        self.stains.setEditText(next(named, str(stains)))
        self.stains.setEnabled(any(channel in STAIN_NAMES for channel in as_channels(values.get("channel"))))
        offered = resolutions_on_offer(current.sample) if current else {}
        self._form.setRowVisible(self.resolution, bool(offered))
        if offered:
            self.resolution.offer({f"{size:.3g} ({pixels})": "" for size, pixels in offered.items()}, "")
            self.resolution.setEditText(f"{max(values.get('resolution') or 0, min(offered)):.3g}")
        self.background.setChecked(bool(values.get("skip_background")))
        self.pixel_size.setText(f"{size:g}" if (size := values.get("pixel_size")) else "")
        for spin, value in zip(self.crop, values.get("crop") or (0,) * 4, strict=True):
            set_quietly(spin, value)
