import numpy as np
import pytest
from numpy.testing import assert_allclose

from lbpstudio.models.neighbors.distances import distances
from tests import plain

NAMES = ["intersection", "chi2", "hellinger", "cityblock", "euclidean", "log-likelihood", "kl", "ordinal"]


@pytest.mark.parametrize("name", NAMES)
def test_against_the_formula_with_empty_bins(rng, name):
    rows = rng.random((200, 12)) * (rng.random((200, 12)) < 0.7)
    queries, references = np.split(rows / rows.sum(axis=1, keepdims=True), [130])
    expected = [[plain.distance(name, query, reference) for reference in references] for query in queries]
    assert_allclose(distances(queries, references, name), expected, atol=1e-12)
    assert name == "log-likelihood" or not distances(queries, queries, name).diagonal().any()


def test_chi2_is_symmetric():
    assert distances([1, 0], [0.5, 0.5]) == distances([0.5, 0.5], [1, 0]) == pytest.approx(2 / 3)


def test_what_cannot_be_compared():
    with pytest.raises(ValueError, match="sum to 1"):
        distances([3, 1], [1, 0])
    with pytest.raises(ValueError, match="2 and 1 bins"):
        distances([1, 0], [1])


@pytest.mark.parametrize("name", ["hellinger", "euclidean", "kl", "log-likelihood"])
def test_a_large_block_by_matrix_product_equals_single_queries(name, rng):
    histograms = rng.dirichlet(np.ones(30), 1100)
    together = distances(histograms[:70], histograms, name)
    alone = np.vstack([distances(row, histograms, name) for row in histograms[:70]])
    assert np.allclose(together, alone, rtol=1e-10, atol=0)
