"""What every command does around its work: a progress bar, messages and the exit code."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

import typer

from lbpstudio.project.entries import LabelledImage
from lbpstudio.runtime.tasks import Task


def say(text: str, stream: TextIO | None = None) -> None:
    """File names may hold control characters, which a terminal would obey."""
    print(
        "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text),
        file=stream or sys.stderr,
    )


@contextmanager
def command(title: str) -> Iterator[list[str]]:
    """Yields the list of problems to fill."""
    task, problems, failure = Task(), list[str](), None
    try:
        with ExitStack() as stack, task.running():
            if sys.stderr.isatty():
                stack.enter_context(_progress_bar(title, task))
            yield problems
    except (ValueError, OSError, MemoryError) as error:
        failure = str(error) or "There is not enough memory."
    for problem in dict.fromkeys(problems):
        say(problem)
    if failure is not None:
        say(f"Error: {failure}")
    if failure is not None or problems:
        raise typer.Exit(1 if failure is None else 2)


def report_background(labelled: Sequence[LabelledImage]) -> None:
    notes = [f"{entry.where}: {', '.join(own)}" for entry, _ in labelled if (own := entry.sample.left_out)]
    if notes:
        say("\n".join([*dict.fromkeys(notes), "Use --keep-background to count these areas too."]))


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
