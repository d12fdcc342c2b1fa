"""The menu bar: every command, with its shortcut."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QMessageBox

from lbpstudio import __version__
from lbpstudio.gui.widgets import action

if TYPE_CHECKING:
    from lbpstudio.gui.window import MainWindow

Command = tuple[str, Callable[[], object], str]  # its text, what it does, and its shortcut

_ABOUT = f"""<h3>LBP Studio {__version__}</h3>
<p>Texture analysis with Local Binary Patterns. BSD 3-Clause licence.</p>
<p>Sample photographs: CC0, as distributed with scikit-image.<br>
Tissue tiles: Kather et al. 2016, doi:10.5281/zenodo.53169, CC BY 4.0.</p>"""


def build_menus(window: "MainWindow") -> None:
    workspace, _, _, opener = window.services
    recent = QMenu("Open &recent", window)
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    canvas = window.viewer.image.canvas
    menus: dict[str, list[Command | QMenu | None]] = {
        "&File": [
            ("&Open images…", opener.ask_for_files, "Ctrl+O"),
            ("Open &folder…", opener.ask_for_folder, "Ctrl+Shift+O"),
            recent,
            ("&Paste image or files", opener.paste, "Ctrl+V"),
            None,
            ("Sample p&hotographs", opener.open_photographs, ""),
            ("Sample &tissue classes", opener.open_tissue, ""),
            None,
            ("Re&load from disk", window.reload, "F5"),
            ("&Close all images", lambda: workspace.remove_images(workspace.images), "Ctrl+Shift+W"),
            ("&Quit", window.close, "Ctrl+Q"),
        ],
        "&Classify": [
            ("Use images as &references…", window.images.use_as_references, "Ctrl+R"),
            ("Add a &folder of references…", opener.ask_for_references, "Ctrl+Shift+R"),
            ("&Set the images' classes…", window.images.correct_classes, ""),
            None,
            ("Classify &all", window.classify_all, "Ctrl+Return"),
            ("&Cancel computing", window.status.cancel, "Esc"),
        ],
        "&View": [
            ("Zoom &in", partial(canvas.zoom, 2), "Ctrl+="),
            ("Zoom &out", partial(canvas.zoom, 0.5), "Ctrl+-"),
            ("&Fit image", window.viewer.fit, "Ctrl+0"),
            ("Filter i&mages", window.images.filter.setFocus, "Ctrl+F"),
            None,
            *(
                (dock.windowTitle(), partial(window.bring_up, panel), f"Alt+{number}" if number < 10 else "")
                for number, (panel, dock) in enumerate(window.docks.items(), 1)
            ),
            None,
            ("&Reset layout", window.reset_layout, ""),
        ],
        "&Help": [("&About LBP Studio", lambda: QMessageBox.about(window, "About LBP Studio", _ABOUT), "")],
    }
    for title, entries in menus.items():
        menu = window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, QMenu):
                menu.addMenu(entry)
            else:
                action(menu, *entry)


def _list_recent(window: "MainWindow", menu: QMenu) -> None:
    menu.clear()
    for path in window.services.opener.recent:
        action(menu, str(path).replace("&", "&&"), partial(window.services.opener.open, [path]))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)
