"""Whether canonical correlations are more than chance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats
from ._covariates import CovariatesLike
from ._data import Dataset, to_native
from ._estimator import Step
from ._inputs import given_data
from ._run import Seed, run_with, to_settings
from ._views import ViewsLike, ViewSpec


class PermutationTest(NamedTuple):
    correlations: Floats
    """Of CCA, on the rows that have every view and covariate."""
    p_values: Floats
    """Per component, for "this correlation and all later ones are zero"."""


def cca_permutation_test(
    X: Dataset | ViewsLike,
    *,
    covariates: CovariatesLike | None = None,
    groups: ArrayLike | None = None,
    whole_groups: bool = False,
    n_permutations: int = 1000,
    shrinkage: float | None = None,
    pca: int | None = None,
    scale: Literal["auto", "view", "feature", "none", "soft"] = "auto",
    preprocess: Step | Sequence[Step] | Mapping[str, Step] = "none",
    views: ViewSpec | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> PermutationTest:
    """The stepwise test of Winkler, Renaud, Smith and Nichols (2020), for two or more views.

    Each component is tested with the earlier ones removed, so the p-values are valid beyond the
    first, and they control the family-wise error rate.

    Parameters
    ----------
    covariates : table, optional
        Confounders to regress out.
    groups : array, optional
        Exchangeability blocks, such as families or subjects. Rows are permuted within them.
    whole_groups : bool
        Swaps whole groups of one size instead.
    shrinkage : float, optional
        By default none for two views whose ranks fit in the rows, and otherwise CCA's own.
    pca, scale, preprocess, views, random_state, n_jobs, verbose
        As for the estimators.
    """
    data = replace(given_data(X, views, None, groups, None, covariates), labels=None)
    given = {"pca": pca, "scale": scale, "preprocess": preprocess, "random_state": random_state}
    common, run = to_settings(given, data.views.names), run_with(n_jobs, verbose)
    return PermutationTest(
        *_core.permutation_test(
            to_native(data), n_permutations, shrinkage, whole_groups, common, run
        )
    )
