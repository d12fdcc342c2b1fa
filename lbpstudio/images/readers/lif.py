"""Leica LIF files, through liffile. Each image is a scene, and the tiles of a mosaic are pages along the axis M."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.images.calibration import MICROMETERS
from lbpstudio.images.pages import Scene, Unsuitable, choose_scene
from lbpstudio.images.source import RGB, ImageSource, channel_names
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_DESCRIPTION = "./Data/Image/ImageDescription"
_AXES = {"1": "X", "2": "Y", "3": "Z"}  # by DimID


@contextmanager
def open_lif(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from liffile import LifFile

    with LifFile(path) as lif:
        images: list[Any] = [image for image in lif.images if not image.is_flim and len(_plane_axes(image)) == 2]
        scenes = tuple(map(_scene, images))
        number, index = choose_scene(page, scenes)
        image, scene = images[number], scenes[number]
        memory = image.xml_element.find("./Memory").get("MemoryBlockID")
        block = lif.memory_blocks.get(memory)
        if block is None or block.offset + block.size > path.stat().st_size:
            raise Unsuitable("it is a LIF file that is cut short: the file ends before its pixels do.")
        plane, steps = _plane_axes(image), _steps(image)
        shape, names = [image.sizes[axis] for axis in plane], _names(image)

        def read(indices: Sequence[int]) -> Array:
            # liffile's frames are right only where a plane is stored in one piece, with no padding.
            if image.dims[-2:] == plane and sum(axis[0] == "C" for axis in image.dims) <= 1 and len(indices) < 2:
                position = scene.position(indices[0])
                planes = np.empty((len(names), *shape), image.dtype)
                for channel, target in enumerate(planes):
                    image.frame(out=target, **position, **({"C": channel} if "C" in image.dims else {}))
                return np.moveaxis(planes, 0, -1)[None]
            check_cancelled()
            order = [*scene.axes, *plane, *(axis for axis in image.dims if _is_channel(axis))]
            pages = (
                image.asarray().transpose([image.dims.index(axis) for axis in order]).reshape(-1, *shape, len(names))
            )
            return np.asarray(pages if len(indices) == len(pages) else pages[list(indices)])

        yield ImageSource(
            (*scene.axes.values(), *shape, len(names)),
            image.dtype,
            names,
            lambda: read([index])[0],
            "".join(axis[0] for axis in scene.axes) + "YXC",
            scenes,
            spacing=(steps[plane[0]], steps[plane[1]]) if steps.keys() >= set(plane) else None,
            step=steps.get("Z") if "Z" in scene.axes else None,
            decode_pages=read,
        )


def _is_channel(axis: str) -> bool:
    return axis[0] in "CS"


def _plane_axes(image: Any) -> tuple[str, ...]:
    """Y and X; or, in a scan along a line, the two axes that run fastest."""
    axes = tuple(axis for axis in image.dims if not _is_channel(axis))
    return ("Y", "X") if {"Y", "X"} <= set(axes) else axes[-2:]


def _scene(image: Any) -> Scene:
    plane = _plane_axes(image)
    return Scene(image.path, {axis: n for axis, n in image.sizes.items() if not (axis in plane or _is_channel(axis))})


def _steps(image: Any) -> dict[str, float]:
    """In µm. An axis's length runs from the middle of its first pixel to the middle of its last."""
    steps = {}
    for axis in image.xml_element.iterfind(f"{_DESCRIPTION}/Dimensions/DimensionDescription"):
        length, count = abs(float(axis.get("Length"))), int(axis.get("NumberOfElements"))
        if axis.get("DimID") in _AXES and axis.get("Unit") in MICROMETERS and length and count > 1:
            steps[_AXES[axis.get("DimID")]] = length * MICROMETERS[axis.get("Unit")] / (count - 1)
    return steps


def _names(image: Any) -> tuple[str, ...]:
    """A channel goes by its dye, or else by the color that it is shown in."""
    channels = image.xml_element.findall(f"{_DESCRIPTION}/Channels/ChannelDescription")
    channels.sort(key=lambda channel: int(channel.get("BytesInc")))
    if len(channels) == image.sizes.get("S") == 3:  # liffile has put them in this order
        return RGB
    dyes = [channel.findtext("ChannelProperty[Key='DyeName']/Value") for channel in channels]
    names = [(dye or one.get("LUTName", "")).removeprefix("Leica/") for dye, one in zip(dyes, channels, strict=True)]
    return channel_names(names, len(channels))
