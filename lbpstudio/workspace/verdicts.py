"""Classifying the open images against the references."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lbpstudio.classify.settings import Settings
from lbpstudio.runtime.tasks import spread
from lbpstudio.workspace.state import Entry, Reference

if TYPE_CHECKING:
    from lbpstudio.classify.classifier import TextureClassifier, Verdict

_NEAREST_SHOWN = 12


class RankedClass(NamedTuple):
    label: str
    distance: float
    votes: int


class Neighbor(NamedTuple):
    reference: Reference
    distance: float


class Explanation(NamedTuple):
    classes: list[RankedClass]  # the winner, then the others by distance
    nearest: list[Neighbor]
    is_reference: bool


class Row(NamedTuple):
    entry: Entry
    predicted: str
    distance: float | None
    nearest: str
    is_reference: bool
    error: str = ""


class Score(NamedTuple):
    right: int
    total: int

    def __str__(self) -> str:
        return f"{self.right} of {self.total} right ({self.right / self.total:.1%})"


def fit(settings: Settings, references: Sequence[Reference]) -> "TextureClassifier":
    """Quick after the first time: the references' histograms come from the workspace's cache."""
    from lbpstudio.classify.classifier import TextureClassifier

    samples, labels = [entry.sample for entry, _ in references], [label for _, label in references]
    return TextureClassifier.from_settings(settings).fit(samples, labels)


def _verdict(model: "TextureClassifier", entry: Entry) -> "Verdict":
    return next(model.explain([entry.sample]))


def explain(entry: Entry, settings: Settings, references: Sequence[Reference]) -> Explanation:
    model = fit(settings, references)
    verdict = _verdict(model, entry)
    order = sorted(range(len(model.classes_)), key=lambda n: (n != verdict.winner, verdict.class_distances[n]))
    return Explanation(
        [RankedClass(str(model.classes_[n]), float(verdict.class_distances[n]), int(verdict.votes[n])) for n in order],
        [Neighbor(references[n], float(verdict.comparison.distances[n])) for n in verdict.ranking(_NEAREST_SHOWN)],
        any(reference.entry.identity == entry.identity for reference in references),
    )


def classify(entries: Sequence[Entry], settings: Settings, references: Sequence[Reference]) -> list[Row]:
    """An image that cannot be used gets its error in its row, and the rest go on."""
    model, known = fit(settings, references), {entry.identity for entry, _ in references}

    def row(entry: Entry) -> Row:
        try:
            verdict = _verdict(model, entry)
        except (ValueError, OSError) as error:
            return Row(entry, "", None, "", entry.identity in known, str(error))
        label, distance = str(model.classes_[verdict.winner]), float(verdict.class_distances[verdict.winner])
        return Row(entry, label, distance, references[verdict.ranking(1)[0]].entry.name, entry.identity in known)

    return spread(row, entries)


def summarize(rows: Sequence[Row], classes: Mapping[Hashable, str], references: Sequence[Reference]) -> str:
    """Accuracy over the images whose class is one that the references have."""
    offered, done = {label for _, label in references}, [row for row in rows if not row.error]
    scored = [row for row in done if classes.get(row.entry.identity) in offered]

    def score(chosen: list[Row]) -> Score:
        return Score(sum(row.predicted == classes[row.entry.identity] for row in chosen), len(chosen))

    others = [row for row in scored if not row.is_reference]
    sentences = [f"{score(scored)}." if scored else f"{len(done)} classified."]
    if len(others) < len(scored):
        sentences.append(f"Without the references themselves: {score(others)}." if others else "All are references.")
    if len(scored) < len(done):
        sentences.append(f"{len(done) - len(scored)} not scored: their class is unknown or has no references.")
    if len(done) < len(rows):
        sentences.append(f"{len(rows) - len(done)} failed.")
    return " ".join(sentences)
