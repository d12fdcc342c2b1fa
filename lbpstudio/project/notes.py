"""The notes that say what was taken as classes, groups, masks and split. They are made anew from the entries."""

from collections.abc import Iterable, Sequence

from lbpstudio.models.labels import class_order, plain
from lbpstudio.project.entries import LabelledImage
from lbpstudio.project.words import counted, some

LABEL_IMAGES = "the label images"

_MOST_REMARKS = 6
_UNKNOWN_SOURCE = "the project"


def describe(images: Sequence[LabelledImage], references: Sequence[LabelledImage] = ()) -> tuple[str, ...]:
    """A line on the images, one on the references, and one on what was not used."""
    lines = []
    if len(images) > 1 or references or any(entry.columns for entry, _ in images):
        lines += [f"Images: {_facts(images)}"] if images else []
    if references:
        lines.append(f"References: {_references(references, images)}")
    origins = dict.fromkeys(entry.origin.remarks for entry, _ in (*images, *references))
    if remarks := list(dict.fromkeys(remark for origin in origins for remark in origin)):
        more = len(remarks) - _MOST_REMARKS
        lines.append(" ".join([*remarks[:_MOST_REMARKS], f"And {more} more."] if more > 0 else remarks))
    return tuple(lines)


def _sources(sources: Iterable[str]) -> str:
    return some([source or _UNKNOWN_SOURCE for source in dict.fromkeys(sources)], 3)


def _references(references: Sequence[LabelledImage], images: Sequence[LabelledImage]) -> str:
    if all(entry.origin.classes == LABEL_IMAGES for entry, _ in references):
        count = len({entry.image for entry, _ in references})
        return f"{counted(len(references), 'region')} in {counted(count, 'image')}. {_classes(references)}"
    if not {entry.identity for entry, _ in references} <= {entry.identity for entry, _ in images}:
        return _facts(references)
    return f"{len(references):,} of those{_split(references)}."


def _split(references: Sequence[LabelledImage]) -> str:
    sources = {entry.origin.split: None for entry, _ in references}
    return "" if "" in sources else f", for training according to {_sources(sources)}"


def _facts(images: Sequence[LabelledImage]) -> str:
    entries = [entry for entry, _ in images]
    whole = [entry for entry in entries if not entry.region]
    regions = f" and {counted(len(entries) - len(whole), 'region')}" if len(whole) < len(entries) else ""
    sentences = [f"{len(whole):,}{regions}{_split(images)}.", _classes(images)]
    if grouped := [entry for entry in entries if entry.sample.has_group]:
        groups = counted(len({entry.sample.group for entry in grouped}), "group")
        rest = f"; {len(entries) - len(grouped):,} in none" if len(grouped) < len(entries) else ""
        sentences.append(f"{groups} from {_sources(entry.origin.groups for entry in grouped)}{rest}.")
    else:
        sentences.append("No groups.")
    if masks := [entry.origin.masks for entry in whole if entry.sample.mask is not None]:
        rest = f"; {len(whole) - len(masks):,} without one" if len(masks) < len(whole) else ""
        sentences.append(f"{counted(len(masks), 'mask')} applied from {_sources(masks)}{rest}.")
    if waiting := sum(entry.paired_mask is not None and entry.sample.mask is None for entry in whole):
        sentences.append(f"{counted(waiting, 'mask')} beside the images, not applied (--masks applies them).")
    if sizes := [entry.origin.sizes for entry in whole if entry.origin.sizes and entry.sample.pixel_size]:
        sentences.append(f"Pixel sizes from {_sources(sizes)}.")
    return " ".join(sentences)


def _classes(images: Sequence[LabelledImage]) -> str:
    readings = dict.fromkeys((label, entry.origin.label, entry.origin.classes) for entry, label in images if label)
    if not readings:
        return "No classes."
    names = sorted({label for label, _, _ in readings}, key=class_order)
    sources = _sources(
        source if plain(label) == plain(as_read) or not source else "edits by hand"
        for label, as_read, source in readings
    )
    unlabelled = sum(not label for _, label in images)
    rest = f"; {unlabelled:,} without a class" if unlabelled else ""
    return f"{counted(len(names), 'class', 'classes')} ({some(names, 8)}) from {sources}{rest}."
