"""What every command does around its work: reading its inputs, a progress bar, messages and the exit code."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, TypeVar

import typer

from lbpstudio.cli.options import GROUPS, Given, reading_options, settings_from
from lbpstudio.experiments.result import Result, check_output
from lbpstudio.images.readers.formats import IMAGE_SUFFIXES
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.project import Project
from lbpstudio.project.reading import first_project, is_project, read_dataset
from lbpstudio.runtime.cache import ResultCache
from lbpstudio.runtime.tasks import Task

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

AnyResult = TypeVar("AnyResult", bound=Result)


def say(text: str, stream: TextIO | None = None) -> None:
    """File names may hold control characters, which a terminal would obey."""
    print(
        "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text),
        file=stream or sys.stderr,
    )


@dataclass
class Job:
    """A command's inputs. `project` is the one among them, or an empty one with the default settings."""

    dataset: Dataset
    project: Project
    settings: Settings

    def run(self, workflow: Callable[[Dataset], AnyResult], output: Path | None, suffixes: Sequence[str]) -> AnyResult:
        if output is not None:
            check_output(output, suffixes, self.dataset)
        result = workflow(self.dataset)
        self.dataset = result.dataset
        if output is not None:
            result.save(output)
        if result.summary:
            say(result.summary, sys.stdout)
        return result

    def classifier(self, file: Path | None, references: Sequence[Path] | None, given: Given) -> "Settings | Model":
        """The model in the file, or the settings with which to learn from the references."""
        if file is None:
            self.require_references()
            return self.settings
        from lbpstudio.models.model_file import load_model

        fixed = {*GROUPS["Descriptor"], *GROUPS["Classifier"]} - {"false_alarm_rate"}
        if references or any(given.get(name) is not None for name in fixed):
            raise ValueError("A model file brings its own references and settings, so give none beside --model.")
        model, self.dataset = load_model(file), replace(self.dataset, sources=(*self.dataset.sources, file))
        rate = given.get("false_alarm_rate") or model.settings.false_alarm_rate
        return replace(model, settings=replace(model.settings, false_alarm_rate=rate))

    def require_references(self) -> None:
        if not self.dataset.references:
            raise ValueError("This needs references. Name some with --references.")


@contextmanager
def command(
    title: str, paths: Sequence[Path], references: Sequence[Path] | None, given: Given, preset: str = "default"
) -> Iterator[Job]:
    task, job, failure = Task(), Job(Dataset(()), Project(), Project().settings), None
    try:
        with ExitStack() as stack, task.running():
            if sys.stderr.isatty():
                stack.enter_context(_progress_bar(title, task))
            _refuse_spilled(sys.argv[1:], paths)
            references = [match for path in references or () for match in _expanded(path)]
            named = [*references, *paths]
            with ResultCache().active():  # so that a project is loaded once
                job.dataset = read_dataset(paths, references, **reading_options(given))
                job.project = first_project(named)
            job.settings = settings_from(given, job.project.settings if any(map(is_project, named)) else None, preset)
            if not job.dataset.images:
                raise ValueError("There are no images to work on.")
            yield job
    except (ValueError, OSError, MemoryError) as error:
        failure = str(error) or "There is not enough memory."
    for line in (*job.dataset.notes, *job.dataset.problems):
        if line not in (failure or ""):
            say(line)
    if failure is not None:
        say(f"Error: {failure}")
    if failure is not None or job.dataset.problems:
        raise typer.Exit(1 if failure is None else 2)


def _refuse_spilled(words: Sequence[str], paths: Sequence[Path]) -> None:
    """Of a wildcard that the shell expanded after --references, all but the first match would pass for images."""
    given = set(paths)
    for option, first, second in zip(words, map(Path, words[1:]), map(Path, words[2:]), strict=False):
        if option not in ("--references", "-r") or second not in given:
            continue
        if first.is_dir():  # two folders side by side are also the usual way to name references and images
            alike = second.is_dir() and first.parent == second.parent and any(p.parent != first.parent for p in paths)
        else:
            same_kind = first.suffix.lower() == second.suffix.lower() and first.suffix.lower() in IMAGE_SUFFIXES
            alike = same_kind and (first.parent == second.parent or first.name == second.name)
        if alike:
            raise ValueError(
                f"{option} takes one word, so {first} would be a reference and {second} an image to work on. "
                "If they came from a wildcard, put it in quotes. If that was meant, name the images first."
            )


def _expanded(path: Path) -> list[Path]:
    """An option takes one word, so its wildcards cannot be left to the shell."""
    matches = [] if path.exists() else glob(str(path))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(Path, matches)) or [path]


@contextmanager
def _progress_bar(title: str, task: Task) -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    finished = threading.Event()
    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(title, total=None)

        def follow() -> None:
            while not finished.wait(0.1):
                done, due = task.progress
                progress.update(bar, completed=done, total=due or None)

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
