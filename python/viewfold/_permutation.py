"""Whether canonical correlations are more than chance."""

from typing import Literal, NamedTuple

from . import _core
from ._arrays import Floats
from ._run import Seed, run_with, to_settings
from ._views import ViewsLike, ViewSpec, as_views


class PermutationTest(NamedTuple):
    correlations: Floats
    """Of CCA without shrinkage."""
    p_values: Floats
    """Per component, for "this correlation and all later ones are zero"."""


def cca_permutation_test(
    X: ViewsLike,
    *,
    n_permutations: int = 1000,
    pca: int | None = None,
    scale: Literal["auto", "view", "feature", "none"] = "auto",
    views: ViewSpec | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> PermutationTest:
    """The stepwise test of Winkler, Renaud, Smith and Nichols (2020), for two views.

    Each component is tested with the earlier ones removed, so the p-values are valid beyond the
    first, and they control the family-wise error rate. Rows must be exchangeable: no repeated
    measurements or families. Wide views need `pca`, the number of principal components to keep.
    """
    common = to_settings({"pca": pca, "scale": scale, "random_state": random_state}, None)
    native, run = as_views(X, views)._native(), run_with(n_jobs, verbose)
    return PermutationTest(*_core.cca_permutation_test(native, n_permutations, common, run))
