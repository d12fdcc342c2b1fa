"""Copying and saving a view: widgets stacked and painted at print resolution, or a chart drawn afresh.

Canvases and plots are imported where they are needed, since this module loads at the start and pyqtgraph is slow to.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QLabel, QWidget

from lbpstudio.reports.charts import Chart, render
from lbpstudio.runtime.storage import replacing

Figure = Chart | list[QWidget]

_MAGNIFICATION = 4


def is_vector(figure: Figure) -> bool:
    from lbpstudio.gui.canvas.canvas import Canvas

    return not isinstance(figure, list) or not any(isinstance(widget, Canvas) for widget in figure)


def as_image(figure: Figure) -> QImage:
    if not isinstance(figure, list):
        return QImage.fromData(*render(figure, "png"))
    picture = QImage(_size(figure) * _MAGNIFICATION, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(_MAGNIFICATION)
    with QPainter(picture) as painter:
        _paint(figure, painter)
    picture.setDevicePixelRatio(1)
    return picture


def save(figure: Figure, path: Path) -> None:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() != ".svg":
        as_image(figure).save(buffer, "PNG")  # type: ignore[call-overload]
    elif isinstance(figure, list):  # pyqtgraph's own SVG exporter fails on bars
        generator, size = QSvgGenerator(), _size(figure)
        generator.setOutputDevice(buffer)
        generator.setResolution(figure[0].logicalDpiX())
        generator.setSize(size)
        generator.setViewBox(QRect(QPoint(), size))
        with QPainter(generator) as painter:
            _paint(figure, painter)
    else:
        buffer.write(*render(figure, "svg"))
    with replacing(path) as file:
        file.write(buffer.data().data())


def _source(widget: QWidget) -> QRect:
    from lbpstudio.gui.canvas.canvas import Canvas

    return widget.picture_area.toRect() if isinstance(widget, Canvas) else widget.rect()


def _magnification(widget: QWidget, width: int) -> float:
    """A picture fills the figure's width; a caption keeps its size."""
    return 1 if isinstance(widget, QLabel) else width / max(_source(widget).width(), 1)


def _heights(widgets: Sequence[QWidget]) -> list[float]:
    width = max(_source(widget).width() for widget in widgets)
    return [_source(widget).height() * _magnification(widget, width) for widget in widgets]


def _size(widgets: Sequence[QWidget]) -> QSize:
    return QSize(max(_source(widget).width() for widget in widgets) or 1, round(sum(_heights(widgets))) or 1)


@contextmanager
def _on_paper(widget: QWidget, magnification: float) -> Iterator[None]:
    """Black on white, with no pointer."""
    from lbpstudio.gui.canvas.canvas import Canvas
    from lbpstudio.gui.widgets.plots import Plot

    def dress(on_paper: bool) -> None:
        widget.setProperty("onPaper", on_paper)
        if isinstance(widget, Canvas):
            widget.show_marks(not on_paper)
        elif not isinstance(widget, Plot):
            widget.setPalette(QPalette(QColor("white"), QColor("white")) if on_paper else QPalette())

    dress(True)
    with widget.on_paper(magnification) if isinstance(widget, Plot) else nullcontext():
        yield
    dress(False)


def _paint(widgets: Sequence[QWidget], painter: QPainter) -> None:
    size, top = _size(widgets), 0.0
    painter.fillRect(QRect(QPoint(), size), Qt.GlobalColor.white)
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    for widget, height in zip(widgets, _heights(widgets), strict=True):
        painter.save()
        with _on_paper(widget, painter.device().devicePixelRatioF()):
            if isinstance(widget, QGraphicsView):
                QGraphicsView.render(widget, painter, QRectF(0, top, size.width(), height), _source(widget))
            else:
                painter.translate(0, top)
                painter.scale(*[_magnification(widget, size.width())] * 2)
                widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
        painter.restore()
        top += height
