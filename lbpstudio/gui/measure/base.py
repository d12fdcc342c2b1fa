"""What Measure's views share."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from lbpstudio.experiments.measure import OBJECTS
from lbpstudio.experiments.result import check_output
from lbpstudio.gui.views.base import LiveView, Services
from lbpstudio.gui.widgets import Chooser
from lbpstudio.workspace.state import Change

DATA = Change.IMAGES | Change.REGIONS | Change.CLASSES | Change.SPLITTER | Change.REFERENCES

_OBJECTS = {
    "labels": "Each labelled object",
    "connected": "Each piece of a mask",
    "mask": "Each mask as a whole",
    "image": "Each whole image",
}


def follow_choices(view: LiveView, *names: str, refresh: Callable[[], None] | None = None) -> None:
    """Only these of Measure's choices make the view compute again."""

    def chosen() -> Hashable:
        return tuple(getattr(view.workspace.project.measuring, name) for name in names)

    last = chosen()

    def check() -> None:
        nonlocal last
        if last != (last := chosen()):
            (refresh or view.refresh_soon)()

    view.workspace.listen(Change.MEASURING, check)


def objects_chooser(services: Services, quiet: bool) -> Chooser:
    workspace, chooser = services.workspace, Chooser("What the masks mark out", OBJECTS, _OBJECTS, quiet)
    chooser.chosen.connect(lambda name: workspace.set_measuring(objects=name))
    workspace.listen(Change.MEASURING, lambda: chooser.select(workspace.project.measuring.objects))
    chooser.select(workspace.project.measuring.objects)
    return chooser


def opening(path: Path) -> Callable[[], object]:
    return partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path)))


def save(services: Services, title: str, name: str, kinds: dict[str, str], write: Callable[[Path], object]) -> None:
    """Ask where, and write as a job."""
    exporter, project, project_file = services.exporter, services.workspace.project, services.workspace.path
    if (path := exporter.ask(title, name, kinds)) is None:
        return

    def work() -> None:
        check_output(path, [path.suffix.lower()], project.dataset(project_file))
        write(path)

    remedy = ("Open it", opening(path)) if path.suffix == ".html" else ("Show the folder", opening(path.parent))
    exporter.queue.add("Saving", work, lambda _: exporter.say(f"Saved {path}.", False, remedy))
