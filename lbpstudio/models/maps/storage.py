"""A pixel model's part of the model file: its networks and prototypes, and none of its examples' pixels."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.maps.features import Features, coarsest_cell
from lbpstudio.models.maps.grey_range import GreyRange
from lbpstudio.models.maps.mapper import Mapper
from lbpstudio.models.maps.network import Network
from lbpstudio.models.maps.pixel_model import PixelModel, Purpose
from lbpstudio.models.maps.prototypes import Prototypes
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW
from lbpstudio.runtime.arrays import Array


class MapDescription(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    input: InputSpec
    window: Annotated[int, Field(ge=MIN_WINDOW, le=MAX_WINDOW)] | None
    directed: bool
    middle: float
    spread: Annotated[float, Field(gt=0)]


def _prefixes(spec: InputSpec) -> dict[bool, str]:
    """A color model has a second network, for grey images."""
    return {False: "map.grey", True: "map.color"} if spec.color else {False: "map.grey"}


def stored(model: PixelModel) -> tuple[dict[str, Any], dict[str, Array]]:
    arrays: dict[str, Array] = {}
    for color, prefix in _prefixes(model.spec).items():
        mapper = model.mapper(color=color)
        parts = mapper.network._asdict() | mapper.prototypes._asdict()
        arrays |= {f"{prefix}.{name}": values for name, values in parts.items()}
    description = {"input": vars(model.spec), "window": model.window and int(model.window), "directed": model.directed}
    return description | mapper.features.grey_range._asdict(), arrays


def restored(description: MapDescription, classes: tuple[str, ...], arrays: dict[str, Array]) -> PixelModel:
    spec, cell = description.input, coarsest_cell(description.window)
    model = PixelModel(classes, spec, None, description.window, description.directed)
    for color, prefix in _prefixes(spec).items():
        grey_range = GreyRange(description.middle, description.spread)
        features = Features(grey_range, cell, len(spec.channels), color, description.directed)
        parts = [arrays[f"{prefix}.{name}"].astype(np.float32) for name in (*Network._fields, *Prototypes._fields)]
        network, prototypes = Network(*parts[:4]), Prototypes(*parts[4:])
        hidden, width = network.biases.size, features.widths[-1]
        shapes = [(sum(features.widths), hidden), (hidden,), (len(classes), hidden), (len(classes),)]
        shapes += [(width,), (len(prototypes.centers), width), ()]
        if [part.shape for part in parts] != shapes or not all(part.size and np.isfinite(part).all() for part in parts):
            raise ValueError("its texture map's arrays do not fit its settings")
        model.mappers[Purpose(cell, color, spec.pixel_size)] = Mapper(features, classes, network, prototypes)
    return model
