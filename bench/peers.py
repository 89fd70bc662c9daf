"""Times one peer on one case, in a process and an environment of its own, and prints JSON.

Each peer returns its time and an answer that run.py compares with ours.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy_baselines
import numpy_kernels
import numpy_methods
from cases import ANSWER_ROWS, COMPONENTS, SHRINKAGES, Case, all_cases, read_views
from cca_zoo import linear, model_selection, nonparametric
from numpy_views import View, dense
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from timing import best_seconds

Timed = tuple[float, Any]
PAPER_ROUNDS = 100


class Peers:
    def __init__(self, case: Case, files: list[Path]) -> None:
        self.case = case
        self.views, self.folder = read_views(files), files[0].parent
        self.labels = np.load(self.folder / "labels.npy")
        self.d = case.options.get("n_components", 10)

    def _torch_kernel(self, compiled: bool) -> Timed:
        import torch
        import torch_losses

        a, b = (torch.from_numpy(view).requires_grad_() for view in self.views)
        loss = torch.compile(torch_losses.both_ways) if compiled else torch_losses.both_ways
        torch_losses.loss_and_gradients(loss, a, b, 0.5)
        return best_seconds(lambda: torch_losses.loss_and_gradients(loss, a, b, 0.5))

    def torch_eager(self) -> Timed:
        return self._torch_kernel(compiled=False)

    def torch_compiled(self) -> Timed:
        return self._torch_kernel(compiled=True)

    def torch_mfedch(self) -> Timed:
        import torch_methods

        return best_seconds(lambda: [torch_methods.final_loss(self.views, self.case.options)])

    def torch_paper(self) -> Timed:
        """One round is timed and counted 100 times; its objective differs, so it has no answer."""
        import torch_methods

        return PAPER_ROUNDS * best_seconds(torch_methods.PaperRounds(self.views, self.d))[0], None

    def _zoo(self, model: Any) -> Timed:
        """cca-zoo takes no sparse input. Making it dense is not charged to it."""
        views = list(map(dense, self.views))
        seconds, fitted = best_seconds(lambda: model.fit(views))
        return seconds, fitted.transform([view[:ANSWER_ROWS] for view in views])[0]

    def zoo_ridge(self) -> Timed:
        return self._zoo(linear.RidgeCCA(self.d, shrinkage=0.1))

    def zoo_multi(self) -> Timed:
        wide = self.views[0].shape[1] > len(self.labels)
        return self._zoo(linear.MCCA(self.d, shrinkage=0.1, pca=wide))

    def zoo_pls(self) -> Timed:
        return self._zoo(linear.PLS(self.d))

    def zoo_kernel(self) -> Timed:
        """Its ridge is absolute and ours relative to the mean variance, so convert."""
        from scipy.spatial.distance import pdist

        n = len(self.labels)
        gammas, shrinkages = [], []
        for view in self.views:
            squared = pdist(dense(view), "sqeuclidean")
            gammas.append(1 / squared.mean())
            variance = (1 - np.exp(-gammas[-1] * squared).mean()) / n
            shrinkages.append(0.1 * variance / (0.9 + 0.1 * variance))
        model = nonparametric.KCCA(self.d, kernel="rbf", gamma=gammas, shrinkage=shrinkages)
        # Its fit would also embed the data again for each column, to rank the columns.
        model._fit_maps_and_importances = lambda _: None
        return self._zoo(model)

    def numpy_method(self) -> Timed:
        name = self.case.method
        method = getattr(numpy_methods, name, None) or getattr(numpy_baselines, name)

        def first_view_scores() -> Any:
            xs = list(map(View.of, self.views))
            if name not in numpy_baselines.WITHOUT_ROW_SPACE:
                xs = [x.row_space() for x in xs]
            return xs[0].rows(slice(ANSWER_ROWS)) @ method(xs, self.labels, self.d)[: xs[0].width]

        return best_seconds(first_view_scores)

    def numpy_kernel(self) -> Timed:
        """The landmarks are a random draw, so they come from our model."""
        method, model = getattr(numpy_kernels, self.case.method), np.load(self.folder / "model.npz")
        landmarks = [model[f"view{m}_landmarks"] for m in (0, 1)]
        return best_seconds(
            lambda: method(list(map(View.of, self.views)), landmarks, self.d)[:ANSWER_ROWS]
        )

    def numpy_gram(self) -> Timed:
        joined = np.hstack(self.views)
        return best_seconds(lambda: joined.T @ joined)[0], None

    def zoo_search(self) -> Timed:
        from cca_zoo.model_selection._search import _MultiviewWrapper

        wrapper = _MultiviewWrapper(linear.RidgeCCA(), [view.shape[1] for view in self.views])
        fuse = FunctionTransformer(lambda scores: np.add(*np.split(scores, 2, axis=1)))
        grid = {
            "_multiviewwrapper__estimator__shrinkage": SHRINKAGES,
            "_multiviewwrapper__estimator__n_components": COMPONENTS,
        }
        search = GridSearchCV(
            make_pipeline(wrapper, fuse, KNeighborsClassifier(1)), grid, n_jobs=-1
        )
        return best_seconds(lambda: [search.fit(np.hstack(self.views), self.labels).best_score_])

    def zoo_permute(self) -> Timed:
        model = linear.CCA(min(view.shape[1] for view in self.views))
        return best_seconds(
            lambda: (
                model_selection.permutation_test_significance(
                    model, self.views, n_jobs=-1
                ).correlations
            )
        )

    def zoo_transform(self) -> Timed:
        model = linear.RidgeCCA(32, shrinkage=0.1).fit(self.views)
        rows = [view[: self.case.options.get("rows")] for view in self.views]
        seconds, _ = best_seconds(lambda: model.transform(rows))
        return seconds, model.transform([view[:ANSWER_ROWS] for view in self.views])[0][:, :10]

    def sklearn_knn(self) -> Timed:
        x, y, half = np.hstack(self.views), self.labels, len(self.labels) // 2
        model = KNeighborsClassifier(1, algorithm="brute")
        return best_seconds(lambda: [model.fit(x[:half], y[:half]).score(x[half:], y[half:])])


if __name__ == "__main__":
    number, peer, *names = sys.argv[1:]
    seconds, answer = getattr(Peers(all_cases()[int(number)], list(map(Path, names))), peer)()
    print(
        json.dumps(
            {"seconds": seconds, "answer": None if answer is None else np.asarray(answer).tolist()}
        )
    )
