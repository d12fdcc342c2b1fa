"""Works the window as a user does, through its widgets, and waits for it to settle."""

from operator import attrgetter

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from lbpstudio.gui.self_test import settle

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


VIEWS = {
    **{
        name: ("explore", name)
        for name in ("viewer", "images", "operator", "histogram", "scale", "class_card", "inspector")
    },
    **{name: ("classify", name) for name in ("score", "gallery", "confusion", "methods", "new_images")},
    "sweep": ("classify", "search.sweep"),
    **{name: ("compare", name) for name in ("comparison", "invariance")},
    **{name: ("map", name) for name in ("texture_map", "classes", "areas")},
    "perturb": ("compare", "perturbation.sliders"),
    "measure": ("measure", "table"),
    "lesson": ("learn", "lesson"),
}


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.workspace = window, qtbot, window.workspace

    def __getattr__(self, name):
        """A view, by its name in VIEWS: app.texture_map."""
        page, attribute = VIEWS[name]
        return attrgetter(attribute)(self.window.page_of(page))

    def bring_up(self, *names):
        """Go to each view's workspace, and to its tab."""
        for name in names:
            page, view = self.window.go(VIEWS[name][0]), getattr(self, name)
            if name in ("class_card", "inspector"):
                page.tabs.setCurrentIndex(int(name == "inspector"))
            elif name == "sweep":
                page.open_tab(page.search)
                page.search.open(name)
            elif page.id == "classify" and name != "score":
                page.open_tab(view)
            self.settle()

    def command(self, command_id):
        self.window.commands.run(command_id)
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
        if canvas is None and not self.viewer.isVisible():
            self.bring_up("viewer")
        self.viewer.tool_bar.choices[tool].click()
        self.drag(canvas or self.viewer.image.canvas, *pixels)

    def wait(self, condition):
        self.qtbot.waitUntil(condition, timeout=120_000)

    def settle(self):
        settle(self.window)

    def click(self, widget):
        self.qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        self.settle()

    def choose(self, chooser, choice):
        position = chooser.findData(choice)
        assert position >= 0
        assert chooser.isEnabled()
        chooser.setCurrentIndex(position)
        chooser.activated.emit(position)
        chooser.textActivated.emit(chooser.itemText(position))
        self.settle()

    def chip(self, name, page="explore"):
        """The controls behind a chip."""
        return self.window.page_of(page).chips[name].content

    def control(self, name):
        return self.operator.options[name]

    def set(self, **choices):
        for name, choice in choices.items():
            self.choose(self.control(name).chooser, choice)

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
        self.command("references.choose")
        self.accept()

    def hover(self, canvas, row, column):
        position = canvas.mapFromScene(canvas.box.mapViewToScene(QPointF(column + 0.5, row + 0.5)))
        self.qtbot.mouseMove(canvas.viewport(), position)
        return position
