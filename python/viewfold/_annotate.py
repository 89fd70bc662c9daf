"""A model's results, kept with single-cell data."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from . import _formats
from ._estimator import Estimator
from ._formats._cells import annotations
from ._formats._parts import Result
from ._labels import name_of
from ._load import load
from ._objects import is_annotated


def annotate(data: Any, model: Estimator, **rows: Any) -> None:
    """Adds the embedding to ``obsm["X_viewfold"]``, and changes nothing else but earlier results.

    A model that predicts also adds ``obs["viewfold_predicted"]`` and, for classes,
    ``obsm["viewfold_probabilities"]``, whose columns ``uns["viewfold_probabilities_columns"]`` names.

    Parameters
    ----------
    data : AnnData, MuData, or the path of an .h5ad or .h5mu file
    model : fitted estimator
    rows
        As ``transform`` takes them. The model's covariates are otherwise looked for in ``obs``.
    """
    is_file = isinstance(data, (str, os.PathLike))
    if not (Path(data).suffix.lower() in (".h5ad", ".h5mu") if is_file else is_annotated(data)):
        raise TypeError(
            "annotate takes an AnnData, a MuData, or the path of an .h5ad or .h5mu file"
        )
    X = load(data, model=model, join="outer") if is_file else data
    if not is_file and model.covariates_ and {*model.covariates_} <= {*data.obs}:
        rows.setdefault("covariates", data.obs[[*model.covariates_]])
    results = [Result("X_viewfold", np.asarray(model.transform(X, **rows)))]
    classes = model._predicted_classes
    if len(classes) or model._fitted.has_head:
        results.append(Result("viewfold_predicted", model.predict(X, **rows)))
    if len(classes):
        names = [*map(name_of, model.classes_)]
        results.append(Result("viewfold_probabilities", model.predict_proba(X, **rows), names))
    if is_file:
        _formats.write(Path(data), results, X.views.index)
        return
    for place, key, values in annotations(results, None, data.obs_names):
        getattr(data, place)[key] = values
