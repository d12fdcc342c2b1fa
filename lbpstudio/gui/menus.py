"""The menu bar: every command, with its shortcut."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFileDialog, QMenu, QMenuBar, QMessageBox

from lbpstudio import __version__
from lbpstudio.experiments.papers.reproduce import EXPERIMENTS
from lbpstudio.gui.appearance import THEMES, set_theme
from lbpstudio.gui.canvas import Canvas
from lbpstudio.gui.help_viewer import show_manual
from lbpstudio.gui.panels.images import ImagesPanel
from lbpstudio.gui.reproduce_dialog import ReproduceDialog
from lbpstudio.gui.shell import Shell
from lbpstudio.gui.widgets import action, configured
from lbpstudio.project.bundled import bundled_lessons
from lbpstudio.reports.scripts import as_command, as_python
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change

# A command's text, what it does and its shortcut; a submenu's title and entries; or None for a separator.
Item: TypeAlias = "tuple[str, Callable[[], object], str] | tuple[str, Sequence[Item]] | None"

_ABOUT = f"""<h3>LBP Studio {__version__}</h3>
<p>Texture analysis with Local Binary Patterns. BSD 3-Clause licence. Built with Qt for Python (LGPL 3).</p>
<p>Sample photographs: CC0, as distributed with scikit-image.<br>
Tissue tiles: Kather et al. 2016, doi:10.5281/zenodo.53169, CC BY 4.0.</p>"""
_TASKS = {"features": "&Features of all images", "classify": "&Classification of all images", "evaluate": "&Evaluation"}


def _items(window: Shell) -> list[Item]:
    workspace, opener, exporter, session = window.workspace, window.opener, window.exporter, window.session
    images = partial(window.panel, ImagesPanel)
    return [
        (
            "&File",
            [
                ("&Open images…", opener.ask_for_files, "Ctrl+O"),
                ("Open &folder…", opener.ask_for_folder, "Ctrl+Shift+O"),
                ("Open class &list…", opener.ask_for_list, "Ctrl+L"),
                ("Open &recent", []),
                (
                    "Open sa&mples",
                    [
                        (title, partial(opener.open_samples, name), "")
                        for name, title in (
                            ("photographs", "&Photographs"),
                            ("tissue", "&Tissue classes"),
                            ("generated", "&Generated textures"),
                            ("mosaic.png", "A &mosaic to map"),
                        )
                    ],
                ),
                None,
                ("&New project", session.new, "Ctrl+N"),
                ("Open &project…", session.ask_for_project, "Ctrl+P"),
                ("&Save project", session.save, "Ctrl+S"),
                ("Save project &as…", partial(session.save, ask=True), "Ctrl+Shift+S"),
                ("Find mo&ved images…", session.ask_to_relink, ""),
                None,
                (
                    "&Export",
                    [
                        ("&Features of all images and regions…", exporter.features, "Ctrl+E"),
                        ("&Results of classification…", exporter.results, ""),
                        ("&Scale estimates…", exporter.scales, ""),
                        ("&Label map…", exporter.label_map, ""),
                        ("&View as a picture…", lambda: exporter.save_view(window.figure), "Ctrl+Shift+E"),
                    ],
                ),
                None,
                ("Reload from &disk", window.reload, "F5"),
                ("&Close all images", lambda: edits.remove_images(workspace, workspace.images), "Ctrl+Shift+W"),
                ("&Quit", window.close, "Ctrl+Q"),
            ],
        ),
        (
            "&Edit",
            [
                ("&Undo", workspace.undo, "Ctrl+Z"),
                ("&Redo", workspace.redo, "Ctrl+Shift+Z"),
                None,
                ("&Paste image or files", opener.paste, "Ctrl+V"),
                ("&Copy view", lambda: exporter.copy_view(window.figure), "Ctrl+Shift+C"),
                ("Copy as P&ython", [(text, partial(_copy_python, window, task), "") for task, text in _TASKS.items()]),
                (
                    "Copy as co&mmand",
                    [(text, partial(_copy_command, window, task), "") for task, text in _TASKS.items()],
                ),
            ],
        ),
        (
            "&Classify",
            [
                ("Use images as &references…", lambda: images().use_as_references(), "Ctrl+R"),
                ("Add a &folder of references…", opener.ask_for_references, "Ctrl+Shift+R"),
                ("Add a class &list of references…", partial(opener.ask_for_list, as_references=True), ""),
                ("&Set the images' classes…", lambda: images().correct_classes(), ""),
                None,
                ("Classify &all", partial(window.bring_up, "Results"), "Ctrl+Return"),
                ("&Cancel computing", window.status.cancel, "Esc"),
            ],
        ),
        (
            "&Learn",
            [
                *(
                    (
                        f"&{path.stem[0]}. {path.stem[2:].replace('-', ' ').capitalize()}",
                        partial(window.start_lesson, path),
                        "",
                    )
                    for path in bundled_lessons()
                ),
                ("&End the lesson", session.new, ""),
                ("&Open a lesson…", partial(_ask_for_lesson, window), ""),
                None,
                (
                    "&Reproduce a paper's experiment",
                    [(f"{title}…", partial(_reproduce, window, name), "") for name, (title, _) in EXPERIMENTS.items()],
                ),
            ],
        ),
        (
            "&View",
            [
                ("Zoom &in", partial(_zoom, window, 2), "Ctrl+="),
                ("Zoom &out", partial(_zoom, window, 0.5), "Ctrl+-"),
                ("&Fit image", partial(_zoom, window, 0), "Ctrl+0"),
                ("Filter i&mages", lambda: images().filter.setFocus(), "Ctrl+F"),
                None,
                *(
                    (title, partial(window.bring_up, title), f"Ctrl+{n + 1}")
                    for n in range(window.tabs.count())
                    for title in [window.tabs.tabText(n)]
                ),
                (
                    "&Panels",
                    [
                        (title, partial(window.bring_up, title, focus=True), f"Alt+{n}" if n < 10 else "")
                        for n, title in enumerate(window.docks, 1)
                    ],
                ),
                ("&Reset layout", window.reset_layout, ""),
                None,
                ("&Theme", [(name, partial(_choose_theme, window, name), "") for name in THEMES]),
                ("Pre&sentation mode", lambda: window.present(command(window, "Presentation mode").isChecked()), "F11"),
            ],
        ),
        (
            "&Help",
            [
                ("&Manual", lambda: show_manual(window), "F1"),
                ("A &first study", lambda: show_manual(window, "first-study.md"), ""),
                ("&About LBP Studio", lambda: QMessageBox.about(window, "About LBP Studio", _ABOUT), ""),
            ],
        ),
    ]


def command(window: Shell, name: str) -> QAction:
    entry = window.menuBar().findChild(QAction, name)
    assert entry is not None, name
    return entry


def build_menus(window: Shell) -> None:
    def fill(menu: QMenu | QMenuBar, items: Sequence[Item]) -> None:
        for item in items:
            if item is None:
                menu.addSeparator()
            elif len(item) == 2:
                fill(submenu := configured(menu.addMenu(item[0]), objectName=item[0].replace("&", "")), item[1])
                if not item[1]:
                    submenu.aboutToShow.connect(partial(_list_recent, window, submenu))
            else:
                action(menu, *item).setObjectName(item[0].replace("&", "").removesuffix("…"))

    fill(window.menuBar(), _items(window))
    command(window, "Presentation mode").setCheckable(True)
    themes = QActionGroup(window)
    for name in THEMES:
        configured(
            themes.addAction(command(window, name)),
            checkable=True,
            checked=name == window.preferences.value("theme", "System"),
        )
    workspace, undo, redo = window.workspace, command(window, "Undo"), command(window, "Redo")

    def name_steps() -> None:
        for step_action, word, steps in ((undo, "&Undo", workspace.past), (redo, "&Redo", workspace.future)):
            step_action.setText(f"{word} {steps[-1][0]}" if steps else word)
            step_action.setEnabled(bool(steps))

    workspace.listen(Change.HISTORY, name_steps)
    name_steps()


def _list_recent(window: Shell, menu: QMenu) -> None:
    menu.clear()
    for path in window.opener.recent:
        action(menu, str(path).replace("&", "&&"), partial(window.opener.open, [path]))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _zoom(window: Shell, factor: float) -> None:
    if canvas := window.slots[window.page].findChild(Canvas):
        canvas.zoom(factor) if factor else canvas.fit()


def _choose_theme(window: Shell, name: str) -> None:
    set_theme(name)
    window.preferences.setValue("theme", name)


def _ask_for_lesson(window: Shell) -> None:
    if name := QFileDialog.getOpenFileName(window, "Open a lesson", window.opener.last_folder, "Lessons (*.toml)")[0]:
        window.start_lesson(Path(name))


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
