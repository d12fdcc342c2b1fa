"""What a lecturer takes from the window: a lesson step, or a figure for a slide."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QPlainTextEdit

from lbpstudio.gui.learn.slide import save_slide, usual_caption
from lbpstudio.gui.learn.stage import views_on_show
from lbpstudio.gui.shell.shell import Shell
from lbpstudio.gui.theme import PAD
from lbpstudio.gui.views.inspector import Inspector
from lbpstudio.gui.views.perturb import InvarianceCurve
from lbpstudio.gui.widgets import button, caption, check_box, column, configured, labelled, plain_label, row
from lbpstudio.images.regions import Rectangle
from lbpstudio.models.settings_json import settings_to_json
from lbpstudio.project.entries import Entry
from lbpstudio.project.lessons import add_step, name_in_lesson

_TITLES = {
    "image": "Image",
    "map": "Pattern map",
    "histogram": "Histogram",
    "inspector": "Pixel",
    "grain": "Grain size",
    "curve": "Distance curve",
    "nearest": "Nearest references",
    "score": "Score",
    "texture map": "Texture map",
    "colors": "Colors",
}
_BY_RECIPE = ("classify", "map")  # the workspaces that show the recipe, and not the operator


def _finish(dialog: QDialog, verb: str, accepted: Callable[[], object], *parts: Any) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    buttons.accepted.connect(accepted)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(*parts, buttons, spacing=PAD))
    dialog.setContentsMargins(PAD, PAD, PAD, PAD)
    dialog.setMinimumWidth(620)
    dialog.finished.connect(dialog.deleteLater)
    return buttons


class StepDialog(QDialog):
    """It stays open if the step cannot be added, so that the text is not lost."""

    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self.setWindowTitle("Add this as a step")
        self._window, self._workspace = window, window.workspace
        self.title = configured(QLineEdit(), placeholderText="What the step shows")
        self.text = configured(
            QPlainTextEdit(), tabChangesFocus=True, placeholderText="What to look at, and what to try"
        )
        usual = Path(window.opener.last_folder or Path.home()) / "My lesson.toml"
        self.file = QLineEdit(str(window.preferences.value("lesson", str(usual))))
        shown = [name for name in views_on_show(window.page) if name in _TITLES][:3]
        shown = shown or ["score" if window.page.id == "classify" else "histogram"]
        self.views = {name: check_box(title, "Show this in the step", lambda: None) for name, title in _TITLES.items()}
        for name in shown:
            self.views[name].setChecked(True)
        boxes, self.problem = list(self.views.values()), plain_label(tone="amber")
        place = row(labelled("Lesson file. A new one is started, or the step goes at its end.", self.file))
        place.addLayout(column(None, button("Choose…", "Choose the lesson file", self._choose)))
        ticks = column(
            caption("Views. Up to three fill the screen well."), row(*boxes[:5], None), row(*boxes[5:], None)
        )
        fields = labelled("Title", self.title), labelled("Text, in Markdown", self.text)
        self.buttons = _finish(self, "Add the step", self.add, *fields, ticks, place, self.problem)

    def _choose(self) -> None:
        option = QFileDialog.Option.DontConfirmOverwrite  # nothing is overwritten
        if name := QFileDialog.getSaveFileName(self, "The lesson", self.file.text(), "Lessons (*.toml)", "", option)[0]:
            self.file.setText(name)

    def add(self) -> None:
        path = Path(self.file.text().strip().removesuffix(".toml") + ".toml").expanduser().absolute()
        try:
            count = len(add_step(path, self._step(path)).steps)
        except (ValueError, OSError) as error:
            self.problem.setText(str(error))
            return
        window = self._window
        window.preferences.setValue("lesson", str(path))
        play = "Play it", partial(window.opener.lesson_wanted.emit, path)
        window.banner.say(f"Added step {count} to {path.name}.", False, play)
        self.accept()

    def _step(self, path: Path) -> dict[str, Any]:
        workspace, page = self._workspace, self._window.page
        current, show = workspace.current, [name for name, box in self.views.items() if box.isChecked()]
        assert current is not None

        def name(entry: Entry) -> str:
            if entry.sample.path is None or entry.sample.page:
                raise ValueError(f"A lesson names whole files. Save {entry.name} as a file of its own, and open that.")
            return name_in_lesson(Path(entry.sample.path), path)

        references = [entry for entry, _ in workspace.references if not entry.region]
        entries = [current, *references, *(workspace.images if "score" in show else ())]
        by_recipe = page.id in _BY_RECIPE
        settings = settings_to_json(workspace.settings if by_recipe else workspace.operator)
        changes = {} if by_recipe else dict(workspace.perturbation.changes)
        typed = next((view.typed for view in page.findChildren(Inspector) if view.isVisible()), None)
        curves = (view.kind.current for view in page.findChildren(InvarianceCurve) if view.isVisible())
        pinned, channels = self._window.services.pointer.pinned, current.sample.channels
        optional = {
            "classes": {name(entry): label for entry in entries if (label := workspace.class_of(entry))},
            "channel": ", ".join(str(channel) for channel in channels if channel is not None),
            "crop": current.sample.crop,
            "references": [name(entry) for entry in references],
            "examples": self._examples(current),
            "window": workspace.project.window if "texture map" in show else 0,
            "perturbation": changes and {**changes, "seed": workspace.perturbation.seed},
            "part": 0 if by_recipe else workspace.part,
            "bins": [] if by_recipe else sorted(map(int, workspace.bins)),
            "pixel": pinned and pinned[::-1],
            "patch": None if typed is None else typed.tolist(),
            "curve": next(curves, ""),
            "controls": [kind for kind in changes if kind != "seed"],
        }
        return {
            "title": self.title.text().strip() or current.name,
            "text": self.text.toPlainText(),
            "show": show or ["image", "map"],
            "images": list(dict.fromkeys(map(name, entries))),
            "image": name(current),
            "preset": "classic",  # so that nothing carries over from the step before
            "descriptor": settings.pop("descriptor"),
            "classifier": settings,
            **{key: value for key, value in optional.items() if value},
        }

    def _examples(self, current: Entry) -> list[dict[str, object]]:
        examples: list[dict[str, object]] = []
        for entry, label in self._workspace.references:
            if entry.region:
                if not isinstance(box := entry.sample.mask, Rectangle) or entry.image != current.image:
                    raise ValueError(f"A step's regions must be rectangles on its own image. {entry.caption} is not.")
                examples.append({"class": label, "box": [int(n) for n in (box.x, box.y, box.width, box.height)]})
        return examples


class SlideDialog(QDialog):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self.setWindowTitle("Figure for a slide")
        workspace, self._window = window.workspace, window
        assert workspace.shown is not None
        self._subject = workspace.shown, workspace.operator, workspace.part
        self.caption = configured(QPlainTextEdit(usual_caption(*self._subject)), tabChangesFocus=True)
        note = plain_label("The image, its pattern map and its histogram, side by side on white, 1920 pixels wide.")
        self.buttons = _finish(self, "Save…", self.save, note, labelled("Caption", self.caption))

    def save(self) -> None:
        window = self._window
        if (path := window.exporter.ask("Save the figure", "figure", {".png": "PNG"})) is None:
            return
        if any(file.resolve() == path.resolve() for entry in window.workspace.project.entries for file in entry.files):
            window.banner.say(f"{path.name} is one of the open images. Choose another name.")
            return
        write = partial(save_slide, path, *self._subject, window.workspace.references, self.caption.toPlainText())
        window.exporter.queue.add("Drawing the figure", write, lambda _: window.banner.say(f"Saved {path}.", False))
        self.accept()
