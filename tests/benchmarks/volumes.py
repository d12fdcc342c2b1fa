import time

import numpy as np

from lbpstudio import Descriptor, Volume
from lbpstudio.models.settings import COMPLETED
from tests.benchmarks.measuring import photograph, row, threads


def cpu(work, *arguments):
    """The least of five runs, in CPU seconds."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def scan(depth, side):
    picture = photograph(side + depth).astype(np.int16)
    return np.stack([picture[z : z + side, depth - z : depth - z + side] for z in range(depth)])


def time_volumes():
    """A histogram on three planes beside those of the slices as images, which it should not exceed 4 times."""
    row("voxels", "slice step", "descriptor", "volume", "its slices", "ratio")
    with threads(1):
        for depth, side in ((32, 32), (128, 128), (48, 512)):
            values = scan(depth, side)
            for step in (1, 4):
                for name, descriptor in (("lbp", Descriptor()), ("clbp at 4 radii", COMPLETED)):
                    ours = cpu(descriptor.histogram, Volume(values, spacing=(step, 1, 1)))
                    slices = cpu(descriptor.transform, list(values))
                    row(f"{depth} × {side}²", step, name, ours, slices, ours / slices)
        values = scan(200, 512)
        mask, block = np.zeros(values.shape, bool), np.s_[80:120, 230:270, 230:270]
        mask[90:110, 240:260, 240:260] = True
        row("20³ mask, clbp at 4 radii", "in 200 × 512²", "in 40³", "ratio")
        large, small = (cpu(COMPLETED.histogram, Volume(values[part], mask[part])) for part in (..., block))
        row("", large, small, large / small)
