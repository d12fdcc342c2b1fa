"""What the window shows while no image is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from lbpstudio.gui.opening import Opener
from lbpstudio.gui.widgets import button, configured
from lbpstudio.project.bundled import bundled, bundled_lessons


class Welcome(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(bundled("icons", "lbpstudio.svg"))).pixmap(56))
        self.photographs = button(
            "Try three photographs", "Brick, grass and gravel", lambda: opener.open_samples("photographs")
        )
        self.tissue = button(
            "Try tissue classification",
            "Eight tissue classes, with references (Kather et al. 2016)",
            lambda: opener.open_samples("tissue"),
        )
        choices = QGridLayout()
        choices.addWidget(button("Open images…", "Ctrl+O", opener.ask_for_files), 0, 0)
        choices.addWidget(button("Open a folder…", "Ctrl+Shift+O", opener.ask_for_folder), 0, 1)
        choices.addWidget(self.photographs, 1, 0)
        choices.addWidget(self.tissue, 1, 1)
        self.lesson = button(
            "Learn LBP: the first lesson",
            "Six guided lessons are in the Learn menu",
            lambda: opener.lesson_wanted.emit(bundled_lessons()[0]),
        )
        choices.addWidget(self.lesson, 2, 0, 1, 2)
        layout = configured(QVBoxLayout(self), spacing=12)
        layout.addStretch()
        for widget in (logo, QLabel("<h2>Drop images or a folder anywhere</h2>")):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(choices)
        layout.setAlignment(choices, Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()
