"""A model's results, kept with single-cell data."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from . import _formats
from ._estimator import Estimator
from ._formats._cells import annotations
from ._load import load
from ._objects import is_annotated


def annotate(data: Any, model: Estimator, **rows: Any) -> None:
    """Adds the embedding to ``obsm["X_viewfold"]``, and changes nothing else but earlier results.

    A model that predicts also adds ``obs["viewfold_predicted"]`` and, for classes,
    ``obsm["viewfold_probabilities"]``.

    Parameters
    ----------
    data : AnnData, MuData, or the path of an .h5ad or .h5mu file
    model : fitted estimator
    rows
        As ``transform`` takes them.
    """
    is_file = isinstance(data, (str, os.PathLike))
    if not (Path(data).suffix.lower() in (".h5ad", ".h5mu") if is_file else is_annotated(data)):
        raise TypeError(
            "annotate takes an AnnData, a MuData, or the path of an .h5ad or .h5mu file"
        )
    X = load(data, model=model, join="outer") if is_file else data
    results = {"embedding": np.asarray(model.transform(X, **rows))}
    if hasattr(model, "classes_") or model._fitted.has_head:
        results["predicted"] = model.predict(X, **rows)
    if len(model._predicted_classes):
        results |= {"probabilities": model.predict_proba(X, **rows), "classes": model.classes_}
    if is_file:
        _formats.write(Path(data), {**results, "samples": X.views.index})
        return
    for name, values in annotations(results, data.obs_names).items():
        (data.obsm if values.ndim == 2 else data.obs)[name] = values
