import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import stats

from lbpstudio import Sample, compare_groups
from lbpstudio.models.statistics.groups import compare_rows
from tests.benchmarks.measuring import row
from tests.trials import specimen_tiles


def cpu(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer_test(rows, conditions):
    """SciPy's permutation test of the distance between the means, which tests no single feature."""

    def distance(first, second):
        return np.sum((rows[first].mean(axis=0) - rows[second].mean(axis=0)) ** 2)

    return stats.permutation_test([np.flatnonzero(conditions == n) for n in (0, 1)], distance, rng=0)


def time_compare():
    """Two conditions, three files of 150 × 150 pixels for each specimen, in CPU seconds."""
    random = np.random.default_rng(0)
    row("specimens", "compare_groups", "of that, statistics", "SciPy's permutation_test", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        samples = []
        for specimen in range(1000):
            for n, tile in enumerate(specimen_tiles(random, 1.5, 3, 150)):
                Image.fromarray(tile).save(path := Path(folder, f"{specimen}-{n}.png"), compress_level=1)
                samples.append(Sample(path, group=specimen))
        compare_groups(samples[-24:], [0, 1] * 12)
        for count in (10, 1000):
            result, whole = cpu(compare_groups, samples[: 3 * count], np.arange(3 * count) // 3 % 2)
            described, means = result.described, result.test.means
            _, ours = cpu(compare_rows, described.features, described.specimens, described.levels)
            _, peer = cpu(peer_test, means.values, means.conditions)
            row(count, whole, ours, peer, peer / ours)
