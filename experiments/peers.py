"""The scikit-learn models that a user would otherwise fit, on the views side by side."""

import warnings
from typing import Any

import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from .study import TEST, TRAIN

PEERS = ("logistic regression", "RBF SVC", "extra trees")


def joined(views: vf.Views) -> NDArray[Any]:
    return np.hstack([view.toarray() if sparse.issparse(view) else view for view in views])


def peer_scores(X: NDArray[Any], y: NDArray[Any], roles: NDArray[Any]) -> dict[str, float]:
    """On one split, each peer's accuracy and logistic regression's log loss."""
    train, test = roles == TRAIN, roles == TEST
    scaler = StandardScaler().fit(X[train])
    known, new = scaler.transform(X[train]), scaler.transform(X[test])
    models = LogisticRegression(max_iter=1000), SVC(C=10), ExtraTreesClassifier(200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scores = {
            name: float(model.fit(known, y[train]).score(new, y[test]))
            for name, model in zip(PEERS, models, strict=True)
        }
    chances = models[0].predict_proba(new)
    return scores | {"log_loss": float(log_loss(y[test], chances, labels=models[0].classes_))}
