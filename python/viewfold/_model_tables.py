"""The numbers behind each picture of a model. Components count from 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from . import _core
from ._arrays import Floats
from ._bootstrap import Bootstrap
from ._estimator import Estimator
from ._tabular import Table, stacked
from ._views import Views

_MOST_CLUSTERED = 1000
_LEAST_PAIRED = 10  # rows with both features; fewer reach any cutoff by chance


def column_of(component: int, count: int) -> int:
    if not 1 <= component <= count:
        raise ValueError(
            f"there is no component {component}; they count from 1, so choose from 1 to {count}"
        )
    return component - 1


def chosen_columns(model: Estimator, components: Sequence[int] | None) -> list[int]:
    """By default the first two, but no second that only repeats the first, as for two classes."""
    count = model.n_components_
    if components is None:
        ratios = model.explained_variance_ratio_
        repeats = ratios.shape[1] > 1 and np.abs(ratios[:, 1]).max() < 1e-6 * ratios[:, 0].max()
        components = [1] if count == 1 or repeats else [1, 2]
    return [column_of(component, count) for component in components]


def is_sparse(model: Estimator) -> bool:
    return "n_features" in model._fitted.settings


def top_features(model: Estimator, at: int, column: int, top: int) -> NDArray[np.intp]:
    """Those that correlate most with a component; in a sparse model, among the ones it keeps."""
    if top < 1:
        raise ValueError(f"top must be at least 1, not {top}")
    order = np.argsort(-np.abs(model._loadings_of(at)[:, column]), kind="stable")
    if is_sparse(model):
        order = order[model.weights_[at][order, column] != 0]
    return order[:top]


def _featured(model: Estimator, at: int, columns: list[int], top: int) -> list[int]:
    return list(dict.fromkeys(int(j) for k in columns for j in top_features(model, at, k, top)))


def _names(model: Estimator, at: int, features: Any) -> NDArray[Any]:
    return np.take(np.array(model.feature_names_[at], dtype=object), np.asarray(features, np.intp))


def explained_variance(model: Estimator, rows: Views | None, name: str = "held_out") -> Table:
    """With a column of that `name` for the `rows`, if there are any."""
    ratios = {"training": model.explained_variance_ratio_}
    if ratios["training"].size == 0:
        raise ValueError(
            f"this {type(model).__name__} has no variance explained: Raw and older files lack it"
        )
    if rows is not None:
        ratios[name] = model.explained_variance_ratio(rows)
    components = np.arange(model.n_components_) + 1
    return stacked(
        [
            {"view": view, "component": components} | {k: own[at] for k, own in ratios.items()}
            for at, view in enumerate(model.view_names_)
        ]
    )


def _sample_names(views: Views) -> NDArray[Any]:
    return np.arange(len(views)) + 1 if views.index is None else np.asarray(views.index, object)


def components_of(model: Estimator, views: Views) -> Floats:
    """The fused embedding, with a column per component: views that lie side by side are summed."""
    fused = np.asarray(model.transform(views))
    if not model._fitted.concatenates or model._fitted.method == "raw":
        return fused
    return np.asarray(fused.reshape(len(fused), -1, model.n_components_).sum(axis=1))


def samples(model: Estimator, views: Views, labels: NDArray[Any] | None) -> Table:
    fused = components_of(model, views)
    table = {"sample": _sample_names(views)} | ({} if labels is None else {"label": labels})
    return table | {f"component {k + 1}": column for k, column in enumerate(fused.T)}


def correlation_circle(model: Estimator, columns: list[int], top: int) -> Table:
    parts = []
    for at, view in enumerate(model.view_names_):
        features = _featured(model, at, columns, top)
        parts.append(
            {"view": view, "feature": _names(model, at, features)}
            | {f"component {k + 1}": model._loadings_of(at)[features, k] for k in columns}
        )
    return stacked(parts)


def loadings(
    model: Estimator, at: int, column: int, top: int, intervals: Bootstrap | None
) -> dict[str, Any]:
    """One part of a table."""
    features = top_features(model, at, column, top)
    part = {
        "view": model.view_names_[at],
        "component": column + 1,
        "feature": _names(model, at, features),
        "loading": model._loadings_of(at)[features, column],
    }
    if intervals is None:
        return part
    if intervals.feature_names != model.feature_names_:
        raise ValueError("the intervals are of other features; make them from this model")
    own = intervals.loadings[at]
    if column >= own.lower.shape[1]:
        raise ValueError(f"the intervals stop before component {column + 1}; raise n_components")
    part |= {"lower": own.lower[features, column], "upper": own.upper[features, column]}
    if is_sparse(model):
        part["frequency"] = intervals.selection_frequency[at][features, column]
    return part


class Features(NamedTuple):
    """The leading features of the views that are present, on some rows."""

    views: NDArray[Any]
    names: NDArray[Any]
    values: Floats
    """Rows x features, preprocessed and then standardised; NaN where missing."""

    @classmethod
    def of(cls, model: Estimator, views: Views, columns: list[int], top: int) -> "Features":
        fitted, native = model._fitted, views._native()
        owners, names, values = [], [], []
        for at, view in enumerate(fitted.match(native)):
            if view.shape[1] and (features := _featured(model, at, columns, top)):
                owners += [view.name] * len(features)
                names.append(_names(model, at, features))
                values.append(_core.preprocessed_columns(fitted, native, at, features))
        known = np.ma.masked_invalid(np.hstack(values))
        centred = known - known.mean(axis=0)
        spread = centred.std(axis=0).filled(0)
        standard = (centred / np.where(spread > 0, spread, 1)).filled(np.nan)
        return cls(np.array(owners, dtype=object), np.concatenate(names), standard)


class Clustered(NamedTuple):
    """Features and rows in the order of their trees, by Ward's method."""

    features: Features
    rows: NDArray[np.intp]
    feature_tree: Floats | None
    row_tree: Floats | None

    @classmethod
    def of(cls, features: Features) -> "Clustered":
        count = len(features.values)
        rows = np.sort(np.random.default_rng(0).permutation(count)[:_MOST_CLUSTERED])
        filled = np.nan_to_num(features.values[rows])
        feature_tree, across = _tree(filled.T)
        row_tree, down = _tree(filled)
        values = features.values[rows[down]][:, across]
        ordered = Features(features.views[across], features.names[across], values)
        return cls(ordered, rows[down], feature_tree, row_tree)

    def table(self, views: Views) -> Table:
        owners, names, values = self.features
        return {"sample": _sample_names(views)[self.rows]} | {
            f"{view}:{name}": column
            for view, name, column in zip(owners, names, values.T, strict=True)
        }


def _tree(points: Floats) -> tuple[Floats | None, NDArray[np.intp]]:
    if len(points) < 2:
        return None, np.arange(len(points))
    tree = hierarchy.linkage(points, "ward")
    return tree, hierarchy.leaves_list(tree)


def network(features: Features, cutoff: float) -> Table:
    """Pairs of features of different views, the most correlated first."""
    if len(set(features.views)) < 2:
        raise ValueError("a network needs two views, and these rows have one")
    # Each pair is correlated on the rows that have both.
    known, values = np.isfinite(features.values).astype(float), np.nan_to_num(features.values)
    counts = np.maximum(known.T @ known, 1)
    means = values.T @ known / counts
    variances = np.maximum((values**2).T @ known / counts - means**2, 0)
    spreads = np.sqrt(variances * variances.T)
    covariances = values.T @ values / counts - means * means.T
    enough = counts >= np.clip(len(values), 3, _LEAST_PAIRED)
    r = covariances / np.where((spreads > 1e-9) & enough, spreads, np.inf)
    a, b = np.nonzero(np.triu(features.views[:, None] != features.views) & (np.abs(r) >= cutoff))
    order = np.argsort(-np.abs(r[a, b]), kind="stable")
    a, b = a[order], b[order]
    return {
        "view": features.views[a],
        "feature": features.names[a],
        "other_view": features.views[b],
        "other_feature": features.names[b],
        "correlation": r[a, b],
        "samples": counts[a, b].astype(int),
    }
