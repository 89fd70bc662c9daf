"""What a user of scikit-learn and NumPy would write for the jobs in jobs.py. Each takes a list of views."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from retrieval_peers import unit
from scipy import linalg, sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC


def side_by_side(views: list[Any]) -> Any:
    return sparse.hstack(views, "csr") if sparse.issparse(views[0]) else np.hstack(views)


def joined(*steps: Any) -> Any:
    return make_pipeline(FunctionTransformer(side_by_side), *steps)


def standardised(classifier: Any) -> Any:
    return joined(StandardScaler(copy=False), classifier)


def weighted(classifier: Any) -> Any:
    return joined(TfidfTransformer(sublinear_tf=True), classifier)


def svd(count: int) -> Any:
    return TruncatedSVD(count, random_state=0)


def lda(shrinkage: str | None = None) -> Any:
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)


def linear_svc() -> Any:
    return LinearSVC(random_state=0)


def sgd() -> Any:
    return SGDClassifier(n_jobs=-1, random_state=0)


def logistic() -> Any:
    return LogisticRegression(max_iter=300)


def ridge_cv() -> Any:
    return RidgeClassifierCV(np.geomspace(1, 1e6, 7))


def svc() -> Any:
    return SVC(C=10)


def svc_grid() -> Any:
    return GridSearchCV(SVC(), {"C": [1, 10, 100]}, n_jobs=-1)


def embedded(model: Any, view: int, rows: Any) -> Any:
    """Unit rows, from the weights of a linear model."""
    weights = (model.scales_[view][:, None] * model.weights_[view]).astype("f")
    return unit(rows @ weights - model.means_[view].astype("f") @ weights)


def canonical_weights(scores: list[Any], count: int, shrinkage: float = 0.1) -> list[Any]:
    """Ridge CCA of two centred views."""
    whiteners = []
    for view in scores:
        scatter = (1 - shrinkage) * (view.T @ view).astype(float)
        scatter += shrinkage * scatter.trace() / len(scatter) * np.eye(len(scatter))
        whiteners.append(linalg.inv(linalg.cholesky(scatter)))
    left, _, right = linalg.svd(whiteners[0].T @ (scores[0].T @ scores[1]) @ whiteners[1])
    return [whiteners[0] @ left[:, :count], whiteners[1] @ right[:count].T]


@dataclass
class ReducedCCA:
    """CCA after a truncated SVD of each view."""

    count: int
    axes: int

    def fit(self, views: list[Any]) -> "ReducedCCA":
        self.steps = [svd(self.axes) for _ in views]
        scores = [step.fit_transform(view) for step, view in zip(self.steps, views, strict=True)]
        self.weights = canonical_weights([own - own.mean(axis=0) for own in scores], self.count)
        return self

    def transform(self, views: list[Any]) -> Any:
        parts = zip(self.steps, views, self.weights, strict=True)
        return sum(step.transform(view) @ weights for step, view, weights in parts)


@dataclass
class DualCCA:
    """CCA of a wide view, through the products of its rows, with a narrow one."""

    count: int

    def fit(self, views: list[Any]) -> "DualCCA":
        wide, narrow = (view - view.mean(axis=0) for view in views)
        values, vectors = (part[..., 1:] for part in linalg.eigh(wide @ wide.T))
        first, second = canonical_weights([vectors * np.sqrt(values), narrow], self.count)
        self.weights = [wide.T @ (vectors / np.sqrt(values) @ first), second]
        return self

    def transform(self, views: list[Any]) -> Any:
        return sum(view @ weights for view, weights in zip(views, self.weights, strict=True))
