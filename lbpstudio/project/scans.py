"""What DICOM headers add to a list of files: the order of slices, and which files are of one patient."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from lbpstudio.images.readers.dicom import split_series
from lbpstudio.images.readers.dicom_headers import Header, is_dicom, read_header
from lbpstudio.models.labels import plain
from lbpstudio.project.entries import LabelledImage
from lbpstudio.project.gathering import Gathered
from lbpstudio.project.layout import Layout
from lbpstudio.runtime.tasks import check_cancelled


def _headers_of(files: Sequence[Path]) -> dict[Path, Header]:
    headers = {}
    for file in filter(is_dicom, files):
        check_cancelled()
        try:
            headers[file] = read_header(file)
        except Exception:  # reading its pixels will name the cause
            continue
    return headers


def in_slice_order(files: list[Path]) -> list[Path]:
    """Within each folder, DICOM files are put series by series, and in each by their position."""
    headers = _headers_of(files)
    places: dict[Path, list[int]] = {}
    for number, file in enumerate(files):
        if file in headers:
            places.setdefault(file.parent, []).append(number)
    ordered = list(files)
    for numbers in places.values():
        inside = [files[number] for number in numbers]
        all_series = split_series(headers[file] for file in inside)
        by_position = [one.header.path for series in all_series for one in series.slices]
        for number, file in zip(numbers, dict.fromkeys([*by_position, *inside]), strict=True):
            ordered[number] = file
    return ordered


def add_patients(gathered: Gathered, layout: Layout, known: Sequence[LabelledImage]) -> None:
    """Patients are numbered as they are met, so a group's name says nothing of the header. Known ones keep theirs.

    Headers overrule folders and file names, and a class list overrules headers.
    """
    patients = {file: one.patient for file, one in _headers_of([file for file, _ in gathered]).items() if one.patient}
    # One patient in every header, where the folders tell several, is the work of an anonymizer.
    if not patients or (len(set(patients.values())) == 1 and any(layout.groups.names)):
        return
    earlier = {path: entry.sample.group for entry, _ in known if entry.sample.has_group and (path := entry.sample.path)}
    unlisted = []
    for (file, _), facts in gathered.items():
        if file in patients and (not facts.group or facts.origin.groups == layout.groups.source):
            unlisted.append((patients[file], facts))
        elif facts.group:
            earlier[file] = facts.group
    names = {header.patient: str(earlier[file]) for file, header in _headers_of(list(earlier)).items()}
    taken = {plain(str(name)) for name in earlier.values()}
    free = (name for number in count(1) if plain(name := f"Patient {number}") not in taken)
    for patient, facts in unlisted:
        if patient not in names:
            names[patient] = next(free)
        facts.group, facts.origin = names[patient], facts.origin._replace(groups="the DICOM headers")
