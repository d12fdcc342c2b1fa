"""The words by which people name folders, files and columns."""

import re
from collections.abc import Iterable

from lbpstudio.models.labels import plain

TRAINING, VALIDATION, TEST = "training", "validation", "test"

_PEOPLE_AND_ANIMALS = "patient|participant|subject|volunteer|donor|animal|mouse|rat"
SUBJECT_WORDS = f"{_PEOPLE_AND_ANIMALS}|individual|person|specimen|slide|case|wsi|biopsy|lesion"
MASK_WORDS = "masks?|labels?|annotations?|ground[ _-]?truths?|truth|gt|seg|segs|segmentations?"

# These are matched against a whole `word`.
WRAPPER = re.compile(r"images?|imgs?|jpegimages|data|dataset")
NO_CLASS_FOLDER = re.compile(r"unlabell?ed|unsorted|unclassified|thumbs|thumbnails?|previews?")
SUBJECT = re.compile(rf"({SUBJECT_WORDS}|sample|pat|pt)((id|no)?\d\w*|[a-z])|(p|id)\d+[a-z]?")
BATCH = re.compile(
    r"(week|wk|day|month|batch|run|session|visit|lot|round|site|fold|part|set|exp|experiment)(\d+|[a-d])"
    r"|(19|20)\d{6}\w*|(new|incoming|quer(y|ies)|inbox|today|todo|scans?|dcim|downloads|desktop|untitled)"
    r"(folder|images|scans|data|batch)?\d*"
)
CAMERA = re.compile(
    r"(img|image|im|dsc[nf]?|pxl|pict?|picture|photo|scan|frame|snap|capture|screenshot|untitled)\d*"
    r"|(exp|run|cam)\d+[a-z]*"
)
ORDINAL = re.compile(r"\w*(grade|stage|class|type|level|score|category|gleason|dose|grit|group|label)")

MASK_FOLDER = re.compile(rf"(.*[_ .-])?({MASK_WORDS})([_ .-].*)?", re.IGNORECASE)
SUBJECT_IN_NAME = re.compile(rf"(?<![a-z])({_PEOPLE_AND_ANIMALS}|slide)[_ -]?(\d+)[_ -]*", re.IGNORECASE)

_ROLES = {TRAINING: "train(ing)?", VALIDATION: "val|valid|validation|dev", TEST: "test(ing)?|eval|holdout"}
_MISSING = ("", "na", "n/a", "#n/a", "n.a.", "<na>", "null", "nan", "-", "?")


def word(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", plain(text))


def is_missing(cell: str) -> bool:
    return plain(cell) in _MISSING and cell != "Na"  # that spelling is sodium


def split_role(name: str) -> str:
    """The part of a split that a name such as "Train", "test_set" or "2-validation" stands for, or ""."""
    for role, words in _ROLES.items():
        if re.fullmatch(rf"(.*[_ .-])?({words})[_ -]?(set|data|images|imgs|list|labels|\d*)", name, re.IGNORECASE):
            return role
    return ""


def split_classes(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The part and the class in names such as oak_train and test-oak. Empty unless all the names are so."""
    divided = {}
    for name in names:
        words = re.split(r"([_ .-]+)", name)
        ends = [(split_role(words[-1]), "".join(words[:-2])), (split_role(words[0]), "".join(words[2:]))]
        if (end := next(filter(all, ends), None)) is None:
            return {}
        divided[name] = end
    trained = {plain(label) for role, label in divided.values() if role == TRAINING}
    held_out = {plain(label) for role, label in divided.values() if role != TRAINING}
    return divided if len(trained | held_out) > 1 and trained & held_out else {}


def some(names: list[str], limit: int = 4) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
