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


@pytest.mark.parametrize("options", [{}, {"pca": 5}], ids=str)
def test_the_three_factors_of_wide_views_are_found(options):
    views, _ = make_views(widths=(60, 70))
    found = vf.cca_permutation_test(views, **options).p_values
    assert list(found[:4] < 0.01) == [True, True, True, False]


def share_rejected(widths, shared, runs, **options):
    """Of data sets in which the views share only `shared(random)`."""
    random = np.random.default_rng(0)
    rejected = 0
    for run in range(runs):
        common = shared(random)
        views = [
            common @ random.normal(size=(common.shape[1], d)) + random.normal(size=(48, d))
            for d in widths
        ]
        test = vf.cca_permutation_test(
            views, n_permutations=19, random_state=run, n_jobs=1, **options
        )
        rejected += test.p_values[0] <= 0.05
    return rejected / runs


AGES = np.random.default_rng(0).normal(size=(48, 2))
FAMILIES = np.arange(48) // 4


@pytest.mark.parametrize("widths", [(4, 5), (4, 5, 3), (60, 70)], ids=str)
@pytest.mark.parametrize(
    ("shared", "options"),
    [
        (lambda random: AGES, {"covariates": AGES}),
        (lambda random: random.normal(size=(12, 2))[FAMILIES], {"groups": FAMILIES}),
    ],
    ids=["confounder", "families"],
)
def test_the_level_holds_where_views_share_only_a_nuisance(widths, shared, options):
    fewest, most = np.divide(binom.interval(0.999, 400, 0.05), 400)
    assert fewest <= share_rejected(widths, shared, 400, **options) <= most
    assert share_rejected(widths, shared, 20) > 0.8


def test_whole_groups_keep_the_level_where_each_view_has_its_own_family_effect():
    random = np.random.default_rng(0)
    rejected = np.zeros(2)
    for run in range(400):
        views = [
            2 * random.normal(size=(12, 3))[FAMILIES] + random.normal(size=(48, 3)) for _ in "ab"
        ]
        for at, options in enumerate([{"groups": FAMILIES, "whole_groups": True}, {}]):
            test = vf.cca_permutation_test(views, n_permutations=19, random_state=run, **options)
            rejected[at] += test.p_values[0] <= 0.05
    fewest, most = binom.interval(0.999, 400, 0.05)
    assert fewest <= rejected[0] <= most < rejected[1]
