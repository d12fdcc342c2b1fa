"""Windows for reading: the manual, and an experiment's report."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

from lbpstudio.gui.widgets import button, configured, row
from lbpstudio.project.bundled import manual

_PICTURE_WIDTH = 800


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Pictures are scaled to the page here, as Qt would do it coarsely."""
        resource = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or not isinstance(resource, QByteArray):
            return resource
        ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        picture = QImage.fromData(resource).scaledToWidth(round(_PICTURE_WIDTH * ratio), smooth)
        picture.setDevicePixelRatio(ratio)
        return picture


class Reader(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(900, min(parent.height() - 60, 900))
        self.browser = configured(_Browser(), openExternalLinks=True)
        self.browser.document().setDocumentMargin(16)
        self.column = QVBoxLayout(self)
        self.column.addWidget(self.browser)


def show_manual(parent: QWidget, page: str = "index.md") -> Reader:
    reader = Reader(parent, "LBP Studio manual")
    browser = reader.browser

    def contents() -> None:
        browser.setSource(QUrl.fromLocalFile(manual("index.md")))

    reader.column.insertLayout(
        0,
        row(
            button("Back", "The page before", browser.backward),
            button("Contents", "All pages", contents),
            spacer := QWidget(),
            grow=spacer,
        ),
    )
    browser.setSource(QUrl.fromLocalFile(manual(page)))
    reader.show()
    return reader


def show_report(parent: QWidget, folder: Path, page: str) -> None:
    reader = Reader(parent, f"Saved in {folder}")
    reader.browser.setHtml(page)
    reader.show()
