"""What Measure's views share."""

from collections.abc import Callable, Hashable

from lbpstudio.experiments.measure import OBJECTS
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
