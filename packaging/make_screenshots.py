"""Take the manual's screenshots, on the bundled samples: xvfb-run python packaging/make_screenshots.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lbpstudio.gui.self_test import settle
from lbpstudio.gui.window import MainWindow
from lbpstudio.images.regions import Brush, Stroke
from lbpstudio.project.bundled import bundled, bundled_lessons
from lbpstudio.project.project import Project
from lbpstudio.workspace import edits

PICTURES = Path(__file__).resolve().parent.parent / "docs" / "pictures"


def take(window, name, page):
    window.go(page)
    for _ in range(3):  # painting asks for thumbnails
        settle(window)
        QTest.qWait(300)  # for the progress bar to go
        picture = window.grab()
    picture.save(str(PICTURES / f"{name}.png"))


def main(folder):
    window = MainWindow(QSettings(str(folder / "preferences.ini"), QSettings.Format.IniFormat), folder)
    window.showNormal()
    window.resize(1366, 768)
    settle(window)
    workspace = window.workspace
    window.opener.open_samples("tissue")
    settle(window)
    take(window, "classify", "classify")
    window.page_of("measure").show_view("compare")
    take(window, "measure", "measure")
    edits.add_references(workspace, workspace.project.dataset().images[::3])
    workspace.show(next(entry for entry in workspace.images if entry.name == "lympho-3.png"))
    take(window, "explore", "explore")

    workspace.start(Project())
    window.opener.open([bundled("samples", "mosaic.png")])
    settle(window)
    strokes = {
        "brick": ((40, 70), (240, 50), (470, 90)),
        "grass": ((50, 280), (70, 440), (250, 480)),
        "gravel": ((230, 250), (340, 270), (300, 370)),
    }
    shapes = {name: Brush((Stroke(points, 6),)) for name, points in strokes.items()}
    edits.add_regions(workspace, [edits.region_of(workspace.current, shape, name) for name, shape in shapes.items()])
    workspace.show(workspace.current)
    take(window, "texture-map", "map")

    workspace.start(Project())
    window.start_lesson(bundled_lessons()[0])
    settle(window)
    window.page.lesson.go(1)
    take(window, "lesson", "learn")
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    PICTURES.mkdir(exist_ok=True)
    with TemporaryDirectory() as name:
        main(Path(name))
