import numpy as np
import pytest

from lbpstudio import Dataset
from lbpstudio.models.labels import sort_classes


@pytest.mark.parametrize(
    "ordered",
    [
        ["-10", "-2", "0.25", "0.3", "2.5", "5", "17.5"],
        ["grade 2", "grade 10", "normal"],
        ["2,5 mm", "10 mm"],
        ["Zinc", "brown bread", "brown_bread", "brownie", "oak"],
        [2, 10],
    ],
)
def test_classes_sort_by_the_value_of_their_numbers(ordered):
    labels = np.array(ordered[::-1] * 2)
    classes, numbers = sort_classes(labels)
    assert classes.tolist() == ordered
    assert np.array_equal(classes[numbers], labels)


def test_a_class_that_is_not_a_number_is_refused(texture):
    with pytest.raises(ValueError, match="class of image 1 is nan"):
        Dataset.of([texture, texture], ["oak", np.nan])
