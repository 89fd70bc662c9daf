"""The permutation test's level and power."""

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_views
from scipy.stats import binom

RUNS = 1000


def p_values(strengths, draw):
    """Of many data sets whose only real correlations are in their first columns."""
    random = np.random.default_rng(0)
    found = []
    for run in range(RUNS):
        x, y = draw(random, (60, 4)), draw(random, (60, 5))
        y[:, : len(strengths)] += strengths * x[:, : len(strengths)]
        found.append(vf.cca_permutation_test([x, y], n_permutations=99, random_state=run, n_jobs=1))
    return np.array([test.p_values for test in found])


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential"])
@pytest.mark.parametrize("strengths", [[], [3], [3, 2]], ids=str)
def test_false_positive_rate(strengths, draw):
    rejected = (p_values(np.array(strengths), getattr(np.random.Generator, draw)) <= 0.05).sum(0)
    real = len(strengths)
    fewest, most = binom.interval(0.999, RUNS, 0.05)
    assert np.all(rejected[:real] > 0.95 * RUNS)
    assert fewest <= rejected[real] <= most
    assert np.all(rejected[real + 1 :] <= rejected[real])


def test_correlations_are_those_of_plain_cca_and_threads_do_not_matter():
    views, _ = make_views()
    one, two = (vf.cca_permutation_test(views, n_jobs=jobs) for jobs in (1, 2))
    assert_allclose(one.correlations, vf.CCA(6, shrinkage=0).fit(views).correlations_)
    assert_array_equal(one.p_values, two.p_values)
    assert one.p_values[0] == 1 / 1001


def test_wide_views_need_pca():
    views, _ = make_views(widths=(60, 70))
    with pytest.raises(ValueError, match="pca"):
        vf.cca_permutation_test(views)
    assert list(vf.cca_permutation_test(views, pca=5).p_values[:3] < 0.01) == [True] * 3
