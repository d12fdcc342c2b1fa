"""Works the window as a user does, through its widgets, and waits for it to settle."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu

from lbpstudio.gui.self_test import settle

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.workspace = window, qtbot, window.workspace

    def __getattr__(self, name):
        """A panel, by its title: app.texture_map."""
        return self.window.slots["Explore" if name == "viewer" else name.replace("_", " ").capitalize()].panel

    def bring_up(self, *titles):
        for title in titles:
            self.window.bring_up(title)
        self.settle()

    def command(self, name, menu=None):
        within = self.window.menuBar().findChild(QMenu, menu) if menu else self.window.menuBar()
        within.findChild(QAction, name).trigger()
        self.settle()

    def save_as(self, path, start):
        """Answer the file dialog that `start` opens."""

        def answer():
            dialog = QApplication.activeModalWidget()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        QTimer.singleShot(0, answer)
        start()
        self.settle()

    def answering(self, button, start):
        """Press a button of the question that `start` asks."""
        QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(button).click())
        start()
        self.settle()

    def drag(self, canvas, *pixels, keys=NO_KEYS, release=True):
        first, *rest = (canvas.mapFromScene(canvas.box.mapViewToScene(QPointF(*at))) for at in pixels)
        self.qtbot.mousePress(canvas.viewport(), LEFT, keys, first)
        for position in rest:
            self.qtbot.mouseMove(canvas.viewport(), position)
        if release:
            self.qtbot.mouseRelease(canvas.viewport(), LEFT, keys, (rest or [first])[-1])
        self.settle()

    def draw(self, tool, *pixels, canvas=None):
        self.window.tool_bar.choices[tool].trigger()
        self.drag(canvas or self.viewer.image.canvas, *pixels)

    def wait(self, condition):
        self.qtbot.waitUntil(condition, timeout=120_000)

    def settle(self):
        settle(self.window)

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
        return self.descriptor.controls[name]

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
        self.click(self.images.reference_button)
        self.accept()

    def hover(self, canvas, row, column):
        position = canvas.mapFromScene(canvas.box.mapViewToScene(QPointF(column + 0.5, row + 0.5)))
        self.qtbot.mouseMove(canvas.viewport(), position)
        return position
