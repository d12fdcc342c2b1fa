"""Every command, in its menu."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QFileDialog, QMessageBox

from lbpstudio import __version__
from lbpstudio.experiments.papers.reproduce import EXPERIMENTS
from lbpstudio.gui import names
from lbpstudio.gui.help_viewer import show_manual
from lbpstudio.gui.learn.glossary import show_glossary
from lbpstudio.gui.reproduce_dialog import ReproduceDialog
from lbpstudio.gui.shell.commands import Command, Menu
from lbpstudio.gui.shell.shell import Shell
from lbpstudio.gui.theme import THEMES, set_theme
from lbpstudio.images.readers.formats import is_scan
from lbpstudio.project.bundled import bundled_lessons
from lbpstudio.project.choices import NONE
from lbpstudio.project.project import Project
from lbpstudio.reports.scripts import as_command, as_python
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Step

if TYPE_CHECKING:
    from lbpstudio.gui.classify.gallery import Gallery
    from lbpstudio.gui.classify.page import ClassifyPage
    from lbpstudio.gui.views.images import ImageList

_ABOUT = f"""<h3>LBP Studio {__version__}</h3>
<p>Texture analysis with Local Binary Patterns. BSD 3-Clause licence. Built with Qt for Python (LGPL 3),
with icons by Lucide (ISC).</p>
<p>Sample photographs: CC0, as distributed with scikit-image.<br>
Tissue tiles: Kather et al. 2016, doi:10.5281/zenodo.53169, CC BY 4.0.</p>"""
_TASKS = {"features": "&Features of all images", "classify": "&Classification of all images", "evaluate": "&Evaluation"}


_SAMPLES = {
    "photographs": "&Photographs",
    "tissue": "&Tissue classes",
    "generated": "&Generated textures",
    "mosaic.png": "A &mosaic to map",
}


def menus(window: Shell) -> list[Menu]:
    return [menu(window) for menu in (_file, _edit, _view, _classify, _learn, _help)]


def _file(window: Shell) -> Menu:
    workspace, opener, exporter, session = window.workspace, window.opener, window.exporter, window.session

    def has_images() -> bool:
        return bool(workspace.images)

    def has_volumes() -> bool:
        return workspace.current is not None and workspace.current.sample.dimensions == 3

    def has_stacks() -> bool:
        """Regions and references would be lost."""
        sample = workspace.current.sample if workspace.current else None
        is_page = sample is not None and sample.path is not None and (sample.page is not None or is_scan(sample.path))
        return is_page and not has_volumes() and not (workspace.project.regions or workspace.references)

    def recent() -> list[Command]:
        return [
            Command(str(path), str(path).replace("&", "&&"), partial(opener.open, [path])) for path in opener.recent
        ]

    exports = [
        Command("export.features", "&Features of all images and regions…", exporter.features, "Ctrl+E", has_images),
        Command("export.results", "&Results of classification…", exporter.results, enabled=has_images),
        Command("export.scales", "&Scale estimates…", exporter.scales, enabled=has_images),
        Command("export.labels", "&Label map…", exporter.label_map, enabled=lambda: workspace.current),
        Command("export.view", "&View as a picture…", lambda: exporter.save_view(window.figure), "Ctrl+Shift+E"),
    ]
    return Menu(
        "&File",
        [
            Command("open.images", "&Open images…", opener.ask_for_files, "Ctrl+O"),
            Command("open.folder", "Open &folder…", opener.ask_for_folder, "Ctrl+Shift+O"),
            Command("open.list", "Open class &list…", opener.ask_for_list, "Ctrl+L"),
            Menu("Open &recent", recent),
            Menu(
                "Open sa&mples",
                [
                    Command(f"samples.{name}", title, partial(opener.open_samples, name))
                    for name, title in _SAMPLES.items()
                ],
            ),
            None,
            Command("project.new", "&New project", session.new, "Ctrl+N"),
            Command("project.open", "Open &project…", session.ask_for_project, "Ctrl+P"),
            Command("model.open", "Open a mod&el…", opener.ask_for_model),
            Command("project.save", "&Save project", session.save, "Ctrl+S"),
            Command("project.save_as", "Save project &as…", partial(session.save, ask=True), "Ctrl+Shift+S"),
            Command("project.relink", "Find mo&ved images…", session.ask_to_relink),
            None,
            Menu("&Export", exports),
            None,
            Command(
                "scans.volumes", "Treat scans as vol&umes", partial(opener.read_scans, "planes"), enabled=has_stacks
            ),
            Command(
                "scans.slices", "Show scans slice &by slice", partial(opener.read_scans, NONE), enabled=has_volumes
            ),
            Command("reload", "Reload from &disk", window.reload, "F5"),
            Command(
                "images.close",
                "&Close all images",
                lambda: edits.remove_images(workspace, workspace.images),
                "Ctrl+Shift+W",
                has_images,
            ),
            Command("quit", "&Quit", window.close, "Ctrl+Q"),
        ],
    )


def _edit(window: Shell) -> Menu:
    workspace = window.workspace

    def naming(word: str, steps: Sequence[tuple[Step, Project]]) -> Callable[[], str]:
        return lambda: f"{word} {steps[-1][0].value}" if steps else word

    return Menu(
        "&Edit",
        [
            Command("undo", naming("&Undo", workspace.past), workspace.undo, "Ctrl+Z", lambda: workspace.past),
            Command(
                "redo", naming("&Redo", workspace.future), workspace.redo, "Ctrl+Shift+Z", lambda: workspace.future
            ),
            None,
            Command("paste", "&Paste image or files", window.opener.paste, "Ctrl+V"),
            Command("copy.view", "&Copy view", lambda: window.exporter.copy_view(window.figure), "Ctrl+Shift+C"),
            Menu(
                "Copy as P&ython",
                [Command(f"python.{task}", text, partial(_copy_python, window, task)) for task, text in _TASKS.items()],
            ),
            Menu(
                "Copy as co&mmand",
                [
                    Command(f"command.{task}", text, partial(_copy_command, window, task))
                    for task, text in _TASKS.items()
                ],
            ),
            None,
            Command("cancel", "Cancel com&puting", window.status.cancel, "Esc"),
        ],
    )


def _view(window: Shell) -> Menu:
    def theme_command(name: str) -> Command:
        choose = partial(_choose_theme, window, name)
        return Command(f"theme.{name}", f"&{name.capitalize()}", choose, checked=lambda: window.theme == name)

    return Menu(
        "&View",
        [
            *(
                Command(f"go.{page.id}", page.title, partial(window.go, page.id), f"Ctrl+{n}")
                for n, page in enumerate(window.page_kinds.values(), 1)
            ),
            None,
            Command("zoom.in", "Zoom &in", partial(_zoom, window, 2), "Ctrl+="),
            Command("zoom.out", "Zoom &out", partial(_zoom, window, 0.5), "Ctrl+-"),
            Command("zoom.fit", "&Fit image", partial(_zoom, window, 0), "Ctrl+0"),
            Command("images.filter", "Filter i&mages", lambda: _image_list(window).filter.setFocus(), "Ctrl+F"),
            None,
            Menu("&Theme", [theme_command(name) for name in THEMES]),
            Command(
                "present",
                "Pre&sentation mode",
                lambda: window.present(not window.presenting),
                "F11",
                checked=lambda: window.presenting,
            ),
        ],
    )


def _classify(window: Shell) -> Menu:
    workspace, opener = window.workspace, window.opener

    def page() -> "ClassifyPage":
        return cast("ClassifyPage", window.go("classify"))

    def may_save() -> bool:
        return workspace.model_file is None and any(workspace.project.classes.values())

    def choose_references() -> None:
        _image_list(window).use_as_references() if workspace.images else opener.ask_for_references()

    return Menu(
        "&Classify",
        [
            Command("references.choose", "Use images as &references…", choose_references, "Ctrl+R"),
            Command("references.folder", "Add a &folder of references…", opener.ask_for_references, "Ctrl+Shift+R"),
            Command(
                "references.list", "Add a class &list of references…", partial(opener.ask_for_list, as_references=True)
            ),
            Command(
                "classes.set",
                "&Set the images' classes…",
                lambda: _image_list(window).correct_classes(),
                enabled=lambda: workspace.images,
            ),
            Command(
                "classes.point",
                "Classes and &groups…",
                lambda: page().score.change.click(),
                "Ctrl+G",
                lambda: workspace.images,
            ),
            None,
            Command("classify", "Classify &all", page, "Ctrl+Return"),
            Command("model.save", "Save &model…", window.exporter.model, "Ctrl+Shift+M", may_save),
            None,
            Command(
                "operator.to_recipe",
                "Use Explore's &operator as the recipe",
                lambda: workspace.adopt(workspace.operator),
            ),
            Command(
                "recipe.to_operator", "Use the recipe in &Explore", lambda: workspace.adopt_operator(workspace.settings)
            ),
        ],
    )


def _learn(window: Shell) -> Menu:
    def has_image() -> bool:
        return window.workspace.current is not None

    papers = [
        Command(f"reproduce.{name}", f"{title}…", partial(_reproduce, window, name))
        for name, (title, _) in EXPERIMENTS.items()
    ]
    return Menu(
        "&Learn",
        [
            *(
                Command(
                    f"lesson.{path.stem}", f"&{names.of_lesson(path)}", partial(window.opener.lesson_wanted.emit, path)
                )
                for path in bundled_lessons()
            ),
            Command("lesson.end", "&End the lesson", window.session.new, "", lambda: window.plays_lesson),
            Command("lesson.open", "&Open a lesson…", partial(_ask_for_lesson, window)),
            None,
            Command("lesson.add", "&Add this as a step…", partial(_author, window, "StepDialog"), "Ctrl+T", has_image),
            Command(
                "lesson.slide", "Save a &figure for a slide…", partial(_author, window, "SlideDialog"), "", has_image
            ),
            Command("lesson.glossary", "&Glossary", partial(show_glossary, window)),
            None,
            Menu("&Reproduce a paper's experiment", papers),
        ],
    )


def _help(window: Shell) -> Menu:
    return Menu(
        "&Help",
        [
            Command("help.manual", "&Manual", lambda: show_manual(window), "F1"),
            Command("help.study", "A &first study", lambda: show_manual(window, "first-study.md")),
            Command("help.about", "&About LBP Studio", lambda: QMessageBox.about(window, "About LBP Studio", _ABOUT)),
        ],
    )


def _image_list(window: Shell) -> "ImageList | Gallery":
    """That of the workspace on show, or else Explore's."""
    from lbpstudio.gui.classify.gallery import Gallery
    from lbpstudio.gui.views.images import ImageList

    page = window.page
    images = page.findChild(Gallery) or page.findChild(ImageList) or window.go("explore").findChild(ImageList)
    assert images is not None
    return images


def _zoom(window: Shell, factor: float) -> None:
    from lbpstudio.gui.canvas.canvas import Canvas

    if canvas := next((canvas for canvas in window.page.findChildren(Canvas) if canvas.isVisible()), None):
        canvas.zoom(factor) if factor else canvas.fit()


def _choose_theme(window: Shell, name: str) -> None:
    window.preferences.setValue("theme", name)
    set_theme(name)


def _ask_for_lesson(window: Shell) -> None:
    if name := QFileDialog.getOpenFileName(window, "Open a lesson", window.opener.last_folder, "Lessons (*.toml)")[0]:
        window.opener.lesson_wanted.emit(Path(name))


def _author(window: Shell, dialog: str) -> None:
    from lbpstudio.gui.learn import authoring  # it loads the reader of lessons

    getattr(authoring, dialog)(window).open()


def _reproduce(window: Shell, name: str) -> None:
    ReproduceDialog(window, window.exporter.queue, name).open()


def _copy_python(window: Shell, task: str) -> None:
    project = window.workspace.project

    def code() -> str:
        dataset = project.dataset()
        images = [image for image in dataset.images if image.label or task != "evaluate"]
        return as_python(task, project.settings, images, dataset.references, project.splitter)

    window.exporter.copy_code(code)


def _copy_command(window: Shell, task: str) -> None:
    """The command reads its images, classes and regions from the project file."""
    workspace = window.workspace
    if workspace.path is None or workspace.unsaved:
        save = partial(window.session.save, then=partial(_copy_command, window, task))
        window.banner.say("The command reads its images from the saved project.", False, ("Save and copy", save))
    else:
        window.exporter.copy_code(partial(as_command, task, workspace.path))
