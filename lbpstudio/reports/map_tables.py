"""The rows of areas.csv, objects.csv and agreement.csv."""

from collections.abc import Sequence

import numpy as np

from lbpstudio.models.agreement import Agreement
from lbpstudio.models.areas import Areas, is_ignored
from lbpstudio.models.objects import Objects
from lbpstudio.project.entries import Entry

Rows = list[Sequence[object]]

AREAS = (
    *("file", "page", "label", "class", "pixels", "share", "area_um2", "share_unlike_references"),
    *("recognized_pixels", "recognized_share", "recognized_area_um2", "unlike_pixels", "objects"),
    *("region_pixels", "region_area_um2", "left_out_pixels", "ignored_pixels"),
)
OBJECTS = (
    *("file", "page", "label", "class", "object", "pixels", "diameter_px", "length_px", "width_px", "x_px", "y_px"),
    *("area_um2", "diameter_um", "length_um", "width_um", "x_um", "y_um", "touches_border"),
)
AGREEMENT = ("file", "page", "trained_on", "class", "iou", "dice", "accuracy", "labelled_pixels")


def area_rows(entry: Entry, areas: Areas, objects: Objects) -> Rows:
    """`label` is the value in the exported image, where 0 is what was left out."""
    columns = (areas.pixels, areas.shares, areas.recognized, areas.recognized_shares, areas.unlike, objects.counts)
    whole = [areas.total, areas.in_um2(areas.total), areas.left_out, areas.ignored]
    return [
        [
            *(entry.where, entry.sample.page, number, name, pixels, share, areas.in_um2(pixels)),
            *(unlike / max(pixels, 1), recognized, recognized_share, areas.in_um2(recognized), unlike, count, *whole),
        ]
        for number, (name, pixels, share, recognized, recognized_share, unlike, count) in enumerate(
            zip(areas.classes, *(column.tolist() for column in columns), strict=True), 1
        )
    ]


def object_rows(entry: Entry, objects: Objects) -> Rows:
    size = objects.pixel_size
    lengths = np.column_stack([objects.diameter, objects.length, objects.width, objects.x, objects.y]).round(3)
    physical = (
        np.column_stack([objects.pixels * size**2, lengths * size]).round(12)
        if size
        else np.full((len(lengths), 6), None)
    )
    columns = objects.labels, objects.pixels, lengths, physical, objects.touches_border
    return [
        [entry.where, entry.sample.page, label + 1, objects.classes[label], number, pixels, *in_px, *in_um, touches]
        for number, (label, pixels, in_px, in_um, touches) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True), 1
        )
    ]


def agreement_rows(file: str, page: int | None, trained_on: bool | None, scores: Agreement) -> Rows:
    """A row for each class, whose accuracy is the share of its labelled pixels that were found, and one for all."""
    labelled = scores.counts.sum(axis=1)
    accuracy = np.where(labelled > 0, scores.counts.diagonal() / np.maximum(labelled, 1), np.nan)
    by_class = zip(
        scores.classes, *(part.tolist() for part in (scores.iou, scores.dice, accuracy, labelled)), strict=True
    )
    means = "(all classes)", scores.mean_iou, scores.mean_dice, scores.accuracy, int(labelled.sum())
    return [[file, page, trained_on, *row] for row in (*by_class, means) if not is_ignored(row[0])]
