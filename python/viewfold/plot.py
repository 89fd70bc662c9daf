"""Pictures of a fitted estimator. Needs matplotlib: ``pip install 'viewfold[plot]'``.

Each function draws on `ax`, or on a new figure, and returns the axes. Components count from 1.
A view's `top` features are those that correlate most with a component; in a sparse model, among
the ones that it keeps. A model with covariates needs those of `X`, unless that is a Dataset.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from . import _core, _feature_drawing, _model_tables
from ._bootstrap import Bootstrap
from ._covariates import CovariatesLike
from ._data import Dataset
from ._drawing import look_like_numbers, plain, scatter, short, tidy
from ._estimator import Estimator
from ._labels import aligned, distinct
from ._model_tables import Clustered, Features, chosen_columns, column_of
from ._views import Views, ViewsLike

__all__ = [
    "correlation_circle",
    "embedding",
    "explained_variance",
    "heatmap",
    "loadings",
    "loss",
    "network",
    "view_against_view",
]


def explained_variance(
    model: Estimator,
    X: ViewsLike | None = None,
    *,
    top: int = 10,
    covariates: CovariatesLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each view's share for the `top` first components, with marks for the held-out rows `X`."""
    rows = None if X is None else _rows(model, X, covariates)
    table = _model_tables.explained_variance(model, rows)
    return _feature_drawing.variance_bars(_axes(ax), table, model.view_names_, top)


def embedding(
    model: Estimator,
    X: ViewsLike,
    y: ArrayLike | None = None,
    *,
    components: Sequence[int] | None = None,
    ellipses: bool = True,
    covariates: CovariatesLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Two components of the fused embedding, coloured by `y`. A single one is drawn by row.

    Each class gets the ellipse that would hold 95% of its rows if they were normal.
    """
    views = _rows(model, X, covariates)
    fused = _model_tables.components_of(model, views)
    if model._fitted.method == "raw":  # its columns lie side by side
        components = components or range(1, min(fused.shape[1], 2) + 1)
        columns = [column_of(component, fused.shape[1]) for component in components]
    else:
        columns = chosen_columns(model, components)
    if len(columns) not in (1, 2):
        raise ValueError(f"the samples can be drawn on one or two components, not {components}")
    points, names = fused[:, columns], [f"component {column + 1}" for column in columns]
    if len(columns) == 1:
        points, names = np.column_stack([points, np.arange(len(fused)) + 1]), [*names, "row"]
    ax = _axes(ax)
    scatter(ax, points, *_labels(model, X, y), ellipses=ellipses and len(columns) > 1)
    ax.set_title(_which_rows(model, views))
    return tidy(ax, *names)


def view_against_view(
    model: Estimator,
    X: ViewsLike,
    y: ArrayLike | None = None,
    *,
    views: tuple[int | str, int | str] = (0, 1),
    component: int = 1,
    covariates: CovariatesLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One component's scores in two views, with their correlation on these rows.

    For the training rows the title adds the held-out correlation, which takes further fits.
    """
    given = _rows(model, X, covariates)
    embeddings = model.transform_views(given)
    scores, names = [], []
    for at in map(model._position_of, views):
        names.append(model.view_names_[at])
        if (embedded := embeddings[at]) is None:
            raise ValueError(f"view '{names[-1]}' is absent; choose two others with views=")
        scores.append(embedded[:, column_of(component, embedded.shape[1])])
    ax, points = _axes(ax), np.column_stack(scores)
    scatter(ax, points, *_labels(model, X, y))
    both = points[np.isfinite(points).all(axis=1)]
    title = f"component {component}: r = {np.asarray(np.corrcoef(both.T))[0, 1]:.2f}"
    title += f" on {_which_rows(model, given)}"
    if _core.is_training_set(model._fitted, given._native()):
        held_out = "noise alone can give r near 1 here; plot held-out rows too"
        with contextlib.suppress(ValueError, IndexError):  # too few rows, views or labels to refit
            found = model.held_out_correlations(X, y, covariates=covariates)
            held_out = f"held out: r = {found[component - 1]:.2f}"
            held_out += ", over all pairs of views" if len(embeddings) > 2 else ""
        title += f"\n{held_out}"
    ax.set_title(title)
    return tidy(ax, *names)


def loadings(
    model: Estimator,
    view: int | str = 0,
    *,
    component: int = 1,
    top: int = 15,
    intervals: Bootstrap | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A view's `top` features for a component, with the `intervals` that ``bootstrap`` gave.

    Those of a sparse model also say how often each feature was selected.
    """
    at = model._position_of(view)
    column = column_of(component, model._loadings_of(at).shape[1])
    part = _model_tables.loadings(model, at, column, top, intervals)
    values, places = part["loading"][::-1], np.arange(len(part["loading"]))
    ax = _axes(ax)
    ax.barh(places, values, color=_feature_drawing.view_colour(part["view"], model.view_names_))
    ax.set_yticks(places, [*map(short, part["feature"][::-1])])
    if "lower" in part:
        ax.hlines(places, part["lower"][::-1], part["upper"][::-1], color="black", linewidth=1.2)
    if "frequency" in part:
        beside = ax.secondary_yaxis("right")
        beside.set_ticks(places, [f"{share:.0%}" for share in part["frequency"][::-1]])
        beside.set_ylabel("resamples that select it")
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set(xlim=(-1, 1), xticks=np.linspace(-1, 1, 5), title=plain(part["view"]))
    return tidy(ax, f"training correlation with component {component}")


def correlation_circle(
    model: Estimator,
    *,
    components: Sequence[int] = (1, 2),
    top: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """The `top` features of each view and component, at their loadings on the two."""
    columns = chosen_columns(model, components)
    if len(set(columns)) != 2:
        raise ValueError(f"a correlation circle needs two different components, not {components}")
    table = _model_tables.correlation_circle(model, columns, top)
    return _feature_drawing.circle(_axes(ax, (7.4, 5.8)), table, model.view_names_)


def heatmap(
    model: Estimator,
    X: ViewsLike,
    y: ArrayLike | None = None,
    *,
    components: Sequence[int] | None = None,
    top: int = 10,
    covariates: CovariatesLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The `top` features of each view and component on up to 1,000 rows, both clustered.

    By default the components are the first two. The cells are in ``ax.child_axes[0]``.
    """
    views = _rows(model, X, covariates)
    columns = chosen_columns(model, components)
    found = Clustered.of(Features.of(model, views, columns, top))
    ax = _axes(ax, (9.5, 8))
    return _feature_drawing.heatmap(ax, found, *_labels(model, X, y), model.view_names_)


def network(
    model: Estimator,
    X: ViewsLike,
    *,
    components: Sequence[int] | None = None,
    top: int = 25,
    cutoff: float = 0.5,
    max_edges: int = 100,
    covariates: CovariatesLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Joins `top` features of different views whose correlation on these rows reaches `cutoff`.

    It draws the strongest `max_edges`. By default the components are the first two.
    """
    views = _rows(model, X, covariates)
    columns = chosen_columns(model, components)
    edges = _model_tables.network(Features.of(model, views, columns, top), cutoff)
    strongest = {name: column[:max_edges] for name, column in edges.items()}
    count = len(edges["correlation"])
    pairs = f"the strongest {max_edges} of {count} pairs" if count > max_edges else "the pairs"
    ax = _axes(ax, (7.6, 6.6))
    ax.set_title(f"{pairs} with |r| of {cutoff:g} or more\non {_which_rows(model, views)}")
    return _feature_drawing.network(ax, strongest, model.view_names_)


def loss(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """An iterative method's loss at each step, and why it stopped."""
    if model.loss_history_.size == 0:
        raise ValueError(
            f"{type(model).__name__} is solved in closed form, so it has no loss curve"
        )
    ax = _axes(ax)
    ax.plot(model.loss_history_, marker=".")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title(plain(f"stopped: {model.stop_reason_}"), wrap=True)
    return tidy(ax, "step", "loss")


def _rows(model: Estimator, X: ViewsLike, covariates: CovariatesLike | None) -> Views:
    return model._new_views(X).with_covariates(covariates)


def _which_rows(model: Estimator, views: Views) -> str:
    if _core.is_training_set(model._fitted, views._native()):
        return f"the {len(views):,} training rows"
    return f"{len(views):,} given rows, not the training set"


def _labels(
    model: Estimator, X: Dataset | ViewsLike, y: ArrayLike | None
) -> tuple[NDArray[Any] | None, bool]:
    """The rows' labels, and whether they are measurements."""
    y = X.labels if y is None and isinstance(X, Dataset) else y
    if y is None:
        return None, False
    labels = aligned(y, model._new_views(X))
    values = distinct(labels)[0]
    if values.dtype.kind not in "iuf":
        return labels, False
    # A head has settled what its own labels are; these may be others.
    known = getattr(model, "classes_", None)
    if model._fitted.has_head and known is not None and np.isin(values, known).all():
        return labels, len(model._predicted_classes) == 0
    return labels, look_like_numbers(labels)


def _axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return ax or pyplot.subplots(figsize=size, layout="compressed")[1]
