"""One captioned figure of an image, its label map and its histogram, in black on white."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter

from lbpstudio.gui import names
from lbpstudio.gui.learn.gallery import as_picture
from lbpstudio.gui.theme.palettes import is_colored, label_colors
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.storage import replacing
from lbpstudio.workspace.views import histogram_view, image_view, map_view

_WIDTH, _HEIGHT, _SIDE, _MARGIN, _TOP = 1920, 720, 560, 40, 90
_MOST_BARS = 256
_Align = Qt.AlignmentFlag


def _changed_options(descriptor: Descriptor) -> list[str]:
    """What a reader needs besides the variant, the points and the radius, to get the same map."""
    usual = Descriptor(variant=descriptor.variant).settings
    return [
        name.replace("_", " ") + ("" if value is True else f" {value:g}" if isinstance(value, float) else f" {value}")
        for name, value in descriptor.settings.items()
        if name not in ("points", "radius", "learned") and value != usual[name]
    ]


def usual_caption(entry: Entry, settings: Settings, part: int) -> str:
    changes = entry.sample.perturbation
    subject = f"{entry.name} ({names.of_perturbation(changes).lower()})" if changes else entry.name
    if (channel := entry.sample.channels[0]) is not None:
        subject += (
            f", analyzed in channel {channel}" if isinstance(channel, int) else f", analyzed in its {channel} channel"
        )
    parts = names.of_parts(settings.patterns)
    operator = names.of_descriptor(settings.patterns).replace(" · ", ", ")
    if isinstance(patterns := settings.patterns, Descriptor):
        operator = ", ".join([operator, *_changed_options(patterns)])
    operator += f" ({parts[str(part)]})" if len(parts) > 1 else ""
    return f"(a) {subject}. (b) The pattern at each pixel, by {operator}. (c) How often each pattern occurs."


def save_slide(
    path: Path, entry: Entry, settings: Settings, part: int, references: Sequence[LabelledImage], caption: str
) -> None:
    shares = histogram_view(entry, settings, references).of_part(part)
    labels = map_view(entry, settings.patterns, part, references)
    colors = label_colors(labels.part, is_colored(labels.part))[:, :3]
    picture = QImage(_WIDTH, 4 * _HEIGHT, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.white)
    with QPainter(picture) as painter:
        painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
        titles = ("(a) Image", "(b) Pattern at each pixel", "(c) Histogram")
        for position, title in enumerate(titles):
            _write(painter, QRectF(_MARGIN + position * (_SIDE + _MARGIN), 30, _SIDE, 50), title, 32, _Align.AlignLeft)
        for position, shades in enumerate((image_view(entry, False).shades, colors[labels.shades])):
            shown = as_picture(shades)
            size = QSizeF(shown.size()).scaled(_SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio)
            painter.drawImage(QRectF(_MARGIN + position * (_SIDE + _MARGIN), _TOP, size.width(), size.height()), shown)
        left = _MARGIN + 2 * (_SIDE + _MARGIN) + 110
        _draw_bars(painter, QRectF(left, _TOP + 15, _WIDTH - _MARGIN - left, _SIDE - 95), shares, colors)
        below = QRectF(_MARGIN, _TOP + _SIDE + 30, _WIDTH - 2 * _MARGIN, 3 * _HEIGHT)
        bottom = _write(painter, below, caption, 32, _Align.AlignLeft).bottom()
    buffer = QBuffer()
    picture.copy(0, 0, _WIDTH, round(max(bottom, below.top())) + _MARGIN).save(buffer, "PNG")  # type: ignore[call-overload]
    with replacing(path) as file:
        file.write(buffer.data().data())


def _write(painter: QPainter, area: QRectF, text: str, size: int, alignment: Qt.AlignmentFlag) -> QRectF:
    font = QFont()
    font.setPixelSize(size)
    painter.setFont(font)
    painter.setPen(QColor("black"))
    painter.drawText(area, alignment | Qt.TextFlag.TextWordWrap, text)
    return painter.boundingRect(area, alignment | Qt.TextFlag.TextWordWrap, text)


def _draw_bars(painter: QPainter, area: QRectF, shares: Array, colors: Array) -> None:
    """The bars have the map's colors, so they are its legend too. Past 256 bins, a bar sums several."""
    merged = -(-len(shares) // _MOST_BARS)
    heights = np.add.reduceat(shares, np.arange(0, len(shares), merged))
    tick = next(step for step in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if 5 * step >= heights.max())
    ticks, width = int(np.ceil(heights.max() / tick)), area.width() / len(heights)
    for n in range(ticks + 1):
        y = area.bottom() - n / ticks * area.height()
        painter.fillRect(QRectF(area.left(), y - 1, area.width(), 2), QColor("#dddddd" if n else "black"))
        _write(painter, QRectF(area.left() - 90, y - 15, 80, 30), f"{100 * n * tick:g}%", 24, _Align.AlignRight)
    for n, share in enumerate(heights):
        height, gap = share / (ticks * tick) * area.height(), 0.1 * width if len(heights) <= 64 else 0
        bar = QRectF(area.left() + n * width + gap, area.bottom() - height, width - 2 * gap, height)
        painter.setPen(QColor("#555555"))
        painter.setBrush(QColor(*colors[n].tolist()))
        painter.drawRect(bar)
        if n % (1 if len(heights) <= 12 else -(-len(heights) // 8)) == 0:
            _write(
                painter,
                QRectF(bar.center().x() - 50, area.bottom() + 6, 100, 30),
                str(n * merged),
                24,
                _Align.AlignHCenter,
            )
    _write(painter, QRectF(area.left(), area.bottom() + 44, area.width(), 36), "Pattern label", 26, _Align.AlignHCenter)
    painter.save()
    painter.translate(area.left() - 115, area.bottom())
    painter.rotate(-90)
    _write(painter, QRectF(0, 0, area.height(), 36), "Share of pixels", 26, _Align.AlignHCenter)
    painter.restore()
