"""What a model that aligns its views can do across them."""

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._covariates import CovariatesLike
from ._fitted import FittedModel
from ._run import run_with
from ._views import Views, ViewsLike


def in_precision_of(views: Views, rows: NDArray[Any]) -> NDArray[Any]:
    """`rows` as float32 if every view that is present is."""
    single = all(array is None or array.dtype == np.float32 for array in views.arrays)
    return rows.astype(np.float32) if single else rows


class AcrossViews(FittedModel):
    if TYPE_CHECKING:
        n_jobs: int | None
        verbose: int

        def _new_views(self, X: ViewsLike) -> Views: ...

    def search(
        self, queries: ViewsLike, index: ViewsLike, k: int = 10, *, hubness: float = 0.5
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Each query's `k` best rows of `index`, and their scores: two (n_queries, k) arrays.

        Both sides are rows of some of the views, such as ``{"new": rows}``. A score is the cosine,
        less `hubness` times the mean of the index row's ten largest cosines with these queries.
        Under 100 queries get the plain cosine. The search is exact, and `index` may be a mapped
        file larger than memory.
        """
        model, run = self._fitted, run_with(self.n_jobs, self.verbose)
        asking, indexed = self._new_views(queries)._native(), self._new_views(index)._native()
        return _core.search(model, asking, indexed, k, hubness, run)

    def predict_view(
        self, X: ViewsLike, view: int | str, *, covariates: CovariatesLike | None = None
    ) -> NDArray[Any]:
        """`view`, in its own units, from the views that are present.

        It is a regression through the embedding. MFEDCH's has the view's own variance instead, and
        is made to search that view's rows by cosine. clr and tf-idf are not undone.
        """
        name, views = (
            self.view_names_[self._position_of(view)],
            self._new_views(X).with_covariates(covariates),
        )
        run = run_with(self.n_jobs, self.verbose)
        return in_precision_of(views, _core.predict_view(self._fitted, views._native(), name, run))

    def export(self, path: str | PathLike[str], view: int | str | None = None) -> None:
        """Writes ``transform`` of one view, or of all, as .onnx or .safetensors, in float32."""
        from .export import write

        model = self._fitted
        write(
            model, path, [*range(len(model.views))] if view is None else [self._position_of(view)]
        )
