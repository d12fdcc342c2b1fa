"""The field's terms in plain words, and a lesson's text with each term linked to its meaning."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QEvent, QRegularExpression, Qt, QUrl
from PySide6.QtGui import QColor, QResizeEvent, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QDialog, QFrame, QTextBrowser, QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.widgets import button, column, configured, plain_label, row

GLOSSARY = {
    "bin": "One bar of a histogram. It counts the pixels with one code, or with one group of codes.",
    "bit": "A digit that is 0 or 1. Each neighbor gives one.",
    "channel": "One number for each pixel, such as its brightness, its redness or its amount of a stain.",
    "class": "A kind of texture that has a name, such as grass or tumor.",
    "clipping": "The loss of detail where a picture would be brighter than white or darker than black.",
    "code": "The sum of the weights of the bits that are 1. With eight neighbors it lies between 0 and 255.",
    "contrast": "How much the bright and the dark pixels differ.",
    "cross-validation": "A test in which each part of the images is held back in turn and classified by the rest.",
    "distance": "A number for how much two histograms differ. It is 0 when they are the same.",
    "eosin": "A pink stain that colors cytoplasm and connective tissue.",
    "fold": "One of the parts into which cross-validation divides the images.",
    "grain size": "The width σ of the blur at which an image responds most. Coarse textures have a large one.",
    "grey value": "A pixel's brightness. In most images 0 is black and 255 is white.",
    "hematoxylin": "A blue-purple stain that colors the nuclei of cells.",
    "histogram": "A bar chart of how often each code occurs, wherever it is in the image.",
    "interpolated": "Estimated as a weighted mean of the four pixels around a point that lies between them.",
    "invariant": "Unchanged when the image changes in a certain way, such as by turning.",
    "LBP": "Local binary pattern: the ring of bits that says which neighbors are at least as bright as a pixel.",
    "LTP": "Local ternary pattern: it marks the neighbors that are brighter, or darker, by more than a threshold.",
    "MRELBP": "Median robust extended LBP: it compares the medians of small areas in place of single pixels.",
    "neighbor": "One of the points around a pixel that are compared with it.",
    "noise": "Small random errors in the grey values, as a camera makes in dim light.",
    "operator": "The rule that gives each pixel its code, with its settings.",
    "opponent": "A channel that is a difference of colors: red against green, or blue against yellow.",
    "pixel": "One of the small squares that a picture is made of.",
    "radius": "How far the neighbors are from the center, in pixels. It is written R.",
    "recipe": "All the settings by which images are described and classified.",
    "reference": "An image or region whose class is known, with which others are compared.",
    "stroma": "The connective tissue that supports an organ or a tumor.",
    "texture": "The look of a surface that comes from its small, repeated details.",
    "threshold": "The difference from the center that a neighbor must have to count. It is written t.",
    "uniform": "Said of a pattern whose ring of bits changes between 0 and 1 at most twice.",
    "variance": "The mean squared difference of some values from their mean. It measures contrast.",
    "weight": "What a bit is worth: 1 for the neighbor on the right, doubling at each step counterclockwise.",
    "window": "The square around a place whose histogram decides that place's class in a texture map.",
}
_MOST_LINES = 7  # longer texts scroll


class Prose(QTextBrowser):
    """Markdown, as high as its text. The first use of each term opens its meaning."""

    def __init__(self, name: str) -> None:
        super().__init__()
        configured(self, openLinks=False, accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
        self._markdown = ""
        self._room_for: Sequence[str] = ()
        self.setStyleSheet("QTextBrowser { background: transparent }")
        self.document().setDocumentMargin(0)
        self.anchorClicked.connect(self._explain)

    def say(self, markdown: str, room_for: Sequence[str] = ()) -> None:
        """It is at least as high as the texts in `room_for`, so that nothing moves when one of them follows."""
        self._markdown, self._room_for, document = markdown, room_for, self.document()
        document.setDefaultFont(theme.font("lead"))
        document.setMarkdown(markdown, QTextDocument.MarkdownFeature.MarkdownNoHTML)
        for term in GLOSSARY:
            if not (cursor := document.find(QRegularExpression(rf"\b{term}(e?s)?\b"))).isNull():
                link = QTextCharFormat()
                link.setAnchor(True)
                link.setAnchorHref(term)
                link.setForeground(QColor(theme.colors().accent))
                cursor.mergeCharFormat(link)
        self._fit()

    def _fit(self) -> None:
        document = self.document()
        document.setTextWidth(self.viewport().width())
        heights, other = [document.size().height()], QTextDocument()
        other.setDefaultFont(document.defaultFont())
        other.setDocumentMargin(0)
        other.setTextWidth(document.textWidth())
        for markdown in self._room_for:
            other.setMarkdown(markdown, QTextDocument.MarkdownFeature.MarkdownNoHTML)
            heights.append(other.size().height())
        most = _MOST_LINES * 1.6 * theme.font("lead").pointSizeF()
        self.setFixedHeight(round(min(max(heights), most)) + 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and vars(self).get("_markdown"):
            self.say(self._markdown, self._room_for)

    def _explain(self, link: QUrl) -> None:
        if (term := link.path()) not in GLOSSARY:
            return
        popup = configured(QFrame(self, Qt.WindowType.Popup), kind="popover", accessibleName=term)
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popup.setLayout(column(plain_label(term, role="heading"), plain_label(GLOSSARY[term], role="lead")))
        popup.setContentsMargins(*[theme.PAD] * 4)
        popup.resize(width := min(420, self.width()), popup.heightForWidth(width))
        pointed = self.mapFromGlobal(self.cursor().pos())
        corner = pointed if self.rect().contains(pointed) else self.cursorRect().bottomLeft()
        corner.setX(min(corner.x(), self.width() - width))
        corner.setY(min(corner.y() + theme.PAD, self.window().height() - self.mapTo(self.window(), self.pos()).y()))
        popup.move(self.mapToGlobal(corner))
        popup.show()


def show_glossary(parent: QWidget) -> None:
    dialog = configured(QDialog(parent), windowTitle="Glossary")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    entries = configured(QTextBrowser(), accessibleName="Glossary", font=theme.font("lead"))
    entries.document().setDocumentMargin(theme.PAD)
    entries.setHtml("".join(f"<p><b>{term}</b><br>{escape(meaning)}</p>" for term, meaning in GLOSSARY.items()))
    dialog.setLayout(column(entries, row(None, button("Close", "Close the glossary (Esc)", dialog.accept))))
    dialog.setContentsMargins(*[theme.GAP] * 4)
    dialog.resize(620, 560)
    dialog.open()
