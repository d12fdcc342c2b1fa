"""What the window shows while no image is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from lbpstudio.files.bundled import bundled
from lbpstudio.gui.opening import Opener
from lbpstudio.gui.widgets import button, configured


class Welcome(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(bundled("icons", "lbpstudio.svg"))).pixmap(72))
        self.photographs = button("Try three photographs", "Brick, grass and gravel", opener.open_photographs)
        self.tissue = button(
            "Try tissue classification",
            "Eight tissue classes, with references (Kather et al. 2016)",
            opener.open_tissue,
        )
        choices = QGridLayout()
        choices.addWidget(button("Open images…", "Ctrl+O", opener.ask_for_files), 0, 0)
        choices.addWidget(button("Open a folder…", "Ctrl+Shift+O", opener.ask_for_folder), 0, 1)
        choices.addWidget(self.photographs, 1, 0)
        choices.addWidget(self.tissue, 1, 1)
        layout = configured(QVBoxLayout(self), spacing=12)
        layout.addStretch()
        for widget in (logo, QLabel("<h2>Drop images or a folder anywhere</h2>")):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(choices)
        layout.setAlignment(choices, Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()
