"""Works the window as a user does, through its widgets, and waits for it to settle."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.workspace = window, qtbot, window.workspace

    def wait(self, condition):
        self.qtbot.waitUntil(condition, timeout=120_000)

    def settle(self):
        self.wait(lambda: not self.window.runner.busy and all(panel.settled for panel in self.window.live_panels))

    def click(self, widget):
        self.qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        self.settle()

    def choose(self, chooser, text):
        position = chooser.findText(text)
        assert position >= 0
        assert chooser.isEnabled()
        chooser.setCurrentIndex(position)
        chooser.activated.emit(position)
        chooser.textActivated.emit(text)
        self.settle()

    def control(self, name):
        return self.window.descriptor.controls[name]

    def set(self, **choices):
        for name, text in choices.items():
            self.choose(self.control(name).chooser, text)

    def type(self, field, text, enter=False):
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)
        if enter:
            self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def drop(self, *paths, on=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(
                on or self.window, kind(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            )
        self.settle()

    def dialog(self):
        return next(dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible())

    def accept(self):
        self.dialog().accept()
        self.settle()

    def use_all_as_references(self):
        self.click(self.window.images.reference_button)
        self.accept()

    def hover(self, canvas, row, column):
        position = canvas.mapFromScene(canvas.box.mapViewToScene(QPointF(column + 0.5, row + 0.5)))
        self.qtbot.mouseMove(canvas.viewport(), position)
        return position
