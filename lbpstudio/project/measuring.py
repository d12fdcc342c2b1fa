"""What was chosen in the Measure workspace."""

from typing import Any, Literal, NamedTuple

from lbpstudio.features.extractor import Extractor
from lbpstudio.models.settings_json import extractor_from_json, extractor_to_json

_EXTRACTORS = ("measured", "compared")


class Measuring(NamedTuple):
    measured: Extractor | None = None  # for the table and the feature map; None is what the command takes
    compared: Extractor | None = None
    grain_size: bool = False
    objects: Literal["labels", "connected", "mask", "image"] = "labels"
    feature: str = ""  # that is mapped; the first if it is not among those on offer
    window: int = 15
    by: str = ""  # the column of conditions; the classes if there is none
    specimen: str = ""  # the column of specimens; the groups if there is none
    kind: Literal["auto", "categories", "numbers"] = "auto"
    left_out: tuple[str, ...] = ()  # conditions
    paired: bool = True
    imaged_alike: bool = False

    def to_json(self) -> dict[str, Any]:
        values = self._asdict()
        return values | {name: extractor_to_json(values[name]) for name in _EXTRACTORS if values[name] is not None}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Measuring":
        from pydantic import ConfigDict, TypeAdapter

        extractors = {name: extractor_from_json(values[name]) for name in _EXTRACTORS if values.get(name) is not None}
        return TypeAdapter(cls, config=ConfigDict(arbitrary_types_allowed=True)).validate_python(values | extractors)
