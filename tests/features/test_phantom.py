"""The digital phantom of the Image Biomarker Standardization Initiative (Zwanenburg et al., Radiology 295(2), 2020).

The reference values are the IBSI's, to three figures, as ibsi_1_dig_phantom.csv of oncoray/mirp lists them.
"""

import numpy as np
import pytest

from lbpstudio import GLCM, FirstOrder, Volume

SLICES = "14411 14611 41641 44641  14411 11611 11311 44611  14411 11111 11911 11611  14411 11111 11111 11611"
OUTSIDE = ((1, 2, 0), (2, 0, 3), (2, 0, 4), (2, 2, 2), (3, 0, 3), (3, 0, 4))
COOCCURRENCE = {
    (2, "averaged"): (
        ".519 2.14 2.69 2.05 1.42 2.9 1.4 4.28 5.47 1.6 .368 5.28 1.42 .678 .851 .619 .899 .0567 -.0121 5.09 "
        "5.47 7 79.1 -.155 .487 "
    ),
    (2, "merged"): (
        ".512 2.14 2.71 2.24 1.4 3.06 1.49 4.29 5.66 1.79 .352 5.19 1.4 .683 .854 .625 .901 .0553 .0173 5.14 "
        "5.66 6.98 80.4 -.0341 .263 "
    ),
    (2.5, "averaged"): (
        ".489 2.2 3.22 2.48 1.46 3.11 1.61 4.41 7.48 2.01 .286 5.39 1.46 .668 .847 .606 .897 .0597 .178 5.4 "
        "7.48 16.6 147 -.124 .487 "
    ),
    (2.5, "merged"): (
        ".492 2.2 3.24 2.61 1.44 3.23 1.67 4.41 7.65 2.14 .277 5.29 1.44 .673 .85 .613 .899 .0582 .182 5.45 "
        "7.65 16.4 142 -.0334 .291 "
    ),
    (3, "averaged"): (
        ".503 2.14 3.1 2.4 1.43 3.06 1.56 4.29 7.07 1.92 .303 5.32 1.43 .677 .851 .618 .898 .0604 .157 5.06 "
        "7.07 16.6 145 -.157 .52 "
    ),
    (3, "merged"): (
        ".509 2.15 3.13 2.57 1.38 3.21 1.64 4.3 7.41 2.11 .291 5.12 1.38 .688 .856 .631 .902 .0574 .183 5.19 "
        "7.41 17.4 147 -.0288 .269 "
    ),
}
STATISTICS = "2.15 3.05 1.08 -.355 1 1 1 4 6 3 5 1.55 1.11 1.15 .812 .6 567 2.77"


def measured(extractor, view="planes"):
    values = np.array([list(map(int, row)) for row in SLICES.split()]).reshape(4, 4, 5)
    mask = np.ones(values.shape, bool)
    mask[*np.transpose(OUTSIDE)] = False
    row = extractor.transform([Volume(values, mask, (2000, 2000, 2000), view=view)])[0]
    return [float(f"{value:.3g}") for value in row]


@pytest.mark.parametrize(("dimensions", "aggregation"), COOCCURRENCE)
def test_the_six_aggregations(dimensions, aggregation):
    expected = list(map(float, COOCCURRENCE[dimensions, aggregation].split()))
    glcm = GLCM(levels=None, aggregation=aggregation)
    assert measured(glcm.replace(dimensions=dimensions)) == expected
    if dimensions != 2.5:
        assert measured(glcm, "planes" if dimensions == 3 else "slices") == expected


def test_the_statistics():
    assert measured(FirstOrder()) == list(map(float, STATISTICS.split()))
