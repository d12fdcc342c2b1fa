"""The project file: opening, saving, asking before work is lost, and getting it back after a crash."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from lbpstudio.gui.exporting import ask_where
from lbpstudio.gui.jobs import JobQueue, JobRunner
from lbpstudio.gui.opening import Opener
from lbpstudio.gui.widgets import Banner
from lbpstudio.project.project import PROJECT_SUFFIX, Project
from lbpstudio.project.splitter import Ungrouped
from lbpstudio.runtime.outputs import digest_of
from lbpstudio.workspace.state import Change, Step, Workspace

_BACKUP_MS = 3000
_Button = QMessageBox.StandardButton


def _save(project: Project, path: Path) -> None:
    from lbpstudio.project.project_file import save_project

    save_project(project, path)


class _Loaded(NamedTuple):
    project: Project
    missing: int  # files
    digest: str | None
    notes: tuple[str, ...]


def _load(path: Path) -> _Loaded:
    from lbpstudio.project.project_file import load_project

    digest, project = digest_of(path), load_project(path)
    try:
        notes = project.notes
    except Ungrouped:  # the project must still open, so that this can be mended; the score names the file
        notes = ()
    return _Loaded(project, len(project.missing_files()), digest, notes)


class Session(QObject):
    """Unsaved work is copied to `backups`, beside a lock. A copy whose lock has no living owner is from a crash."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        runner: JobRunner,
        opener: Opener,
        banner: Banner,
        backups: Path,
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._opener, self._banner = window, workspace, opener, banner
        self._queue, self._backing_up = JobQueue(runner), runner.channel()
        self._queue.failed.connect(banner.say)
        self.offer = Banner()  # of recovery; no other message may replace it
        self._backup = backups / f"{secrets.token_hex(8)}{PROJECT_SUFFIX}"
        self._lock = self._lock_of(self._backup)
        self._digests: dict[Path | None, str | None] = {}  # of the project files, as last read or written here
        self._timer = QTimer(self, singleShot=True, interval=_BACKUP_MS)
        self._timer.timeout.connect(self.back_up)
        opener.project_wanted.connect(self.open)
        workspace.listen(Change.HISTORY, self._changed)
        self._changed()

    def _changed(self) -> None:
        path, unsaved = self._workspace.path, self._workspace.unsaved
        self._window.setWindowTitle(f"{path.stem if path else 'Untitled'}[*] – LBP Studio")
        self._window.setWindowModified(unsaved)
        if (unsaved or self._lock.isLocked()) and not self._timer.isActive():
            self._timer.start()

    # Opening and saving

    def may_discard(self) -> bool:
        """Whether the work can be replaced: it is saved, or the user lets it go."""
        if not self._workspace.unsaved:
            return True
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        question = QMessageBox(
            QMessageBox.Icon.Question, "Unsaved work", "Save the project first?", buttons, self._window
        )
        question.setDefaultButton(_Button.Save)
        answer = question.exec()
        question.deleteLater()
        return answer == _Button.Discard or (answer == _Button.Save and self.save(wait=True))

    def new(self) -> None:
        if self.may_discard():
            self._workspace.start(Project())

    def ask_for_project(self) -> None:
        kinds = f"Projects (*{PROJECT_SUFFIX});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open a project", self._opener.last_folder, kinds)[0]:
            self._opener.open([Path(name)])

    def open(self, path: Path) -> None:
        """The file is read first, so that a damaged one costs nothing."""
        self._queue.add(
            "Opening the project", partial(_load, path), lambda loaded: self._begin(loaded, path.absolute())
        )

    def _begin(self, loaded: _Loaded, path: Path | None) -> bool:
        if not self.may_discard():
            return False
        self._workspace.start(loaded.project, path, saved=path is not None)
        self._digests[path] = loaded.digest
        if loaded.missing:
            self._report_missing(loaded.missing)
        else:
            self._banner.say("\n".join(loaded.notes), False)
        return True

    def save(self, ask: bool = False, wait: bool = False, then: Callable[[], object] = lambda: None) -> bool:
        """`wait` is for when the work is about to be replaced, and the answer is needed first."""
        project, path, generation = self._workspace.project, self._workspace.path, self._workspace.generation
        if chosen := ask or path is None:
            start = path or Path(self._opener.last_folder or Path.home()) / "study"
            path = ask_where(self._window, "Save the project", start, {PROJECT_SUFFIX: "LBP Studio project"})
        if path is None:
            return False

        def write() -> Path:
            """If someone else has saved the file meanwhile, their work stays and ours goes beside it."""
            target = path
            if not chosen and digest_of(path) not in (None, self._digests.get(path)):
                copies = (path.with_name(f"{path.stem} ({number}){PROJECT_SUFFIX}") for number in count(2))
                target = next(copy for copy in copies if not copy.exists())
            _save(project, target)
            self._digests[target] = digest_of(target)
            return target

        def saved(target: Path) -> None:
            self._opener.remember([target])
            if target != path:
                text = f"{path.name} was changed elsewhere, so it is left as it is. Your work is in {target.name}."
                QMessageBox.information(self._window, "Saved as a copy", text) if wait else self._banner.say(text)
            if generation == self._workspace.generation:  # or the next save would put another project in this file
                self._workspace.mark_saved(project, target)
                then()

        if not wait:
            self._queue.add("", write, saved)
            return True
        try:
            saved(write())
        except (ValueError, OSError) as error:
            self._banner.say(str(error))
            return False
        return True

    # Moved images

    def _report_missing(self, missing: int) -> None:
        text = f"{missing:,} of the project's files are not where they were." if missing else ""
        self._banner.say(text, True, ("Find them…", self.ask_to_relink))

    def ask_to_relink(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self._window, "The folder that now holds the images", self._opener.last_folder
        ):
            self.relink(Path(name))

    def relink(self, folder: Path) -> None:
        before = self._workspace.project

        def search() -> tuple[Project, int]:
            project = before.relinked(folder)
            return project, len(project.missing_files())

        def relinked(result: tuple[Project, int]) -> None:
            if self._workspace.project is not before:  # edited meanwhile
                self.relink(folder)
                return
            self._workspace.commit(Step.RELINK, result[0])
            self._report_missing(result[1])

        self._queue.add("Looking for the images", search, relinked)

    # Recovery

    @staticmethod
    def _lock_of(backup: Path) -> QLockFile:
        lock = QLockFile(str(backup.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # stale only once its process is gone
        return lock

    def back_up(self) -> None:
        if not self._workspace.unsaved:
            self._backing_up.request(partial(self._backup.unlink, missing_ok=True))
            return
        with suppress(OSError):  # with no writable home there is no copy, and all else works
            self._backup.parent.mkdir(0o700, parents=True, exist_ok=True)
        if self._lock.isLocked() or self._lock.tryLock(0):
            self._backing_up.request(partial(_save, self._workspace.project, self._backup))

    def offer_recovery(self) -> None:
        with suppress(OSError):
            for backup in sorted(
                self._backup.parent.glob(f"*{PROJECT_SUFFIX}"), key=lambda file: -file.stat().st_mtime
            ):
                lock = self._lock_of(backup)
                if backup != self._backup and lock.tryLock(0):
                    lock.unlock()
                    self._ask_about(backup)
                    return

    def _ask_about(self, backup: Path) -> None:
        def recovered(loaded: _Loaded) -> None:
            if self._begin(loaded, None) and (self._lock.isLocked() or self._lock.tryLock(0)):
                backup.replace(self._backup)
            self.offer_recovery()

        def discard() -> None:
            backup.unlink(missing_ok=True)
            self.offer_recovery()

        when = time.strftime("%d %B at %H:%M", time.localtime(backup.stat().st_mtime))
        recover = partial(self._queue.add, "Recovering", partial(_load, backup), recovered)
        self.offer.say(
            f"LBP Studio stopped on {when} with unsaved work.", False, ("Recover it", recover), ("Discard it", discard)
        )

    def close(self) -> None:
        """After the jobs have ended."""
        self._timer.stop()
        if self._lock.isLocked():
            self._backup.unlink(missing_ok=True)
            self._lock.unlock()
