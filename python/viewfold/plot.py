"""Pictures of a fitted estimator. Needs matplotlib: ``pip install 'viewfold[plot]'``.

Each function draws on `ax`, or on a new figure, and returns the axes. Components count from 0.
"""

import contextlib

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from . import _core
from ._drawing import plain, scatter, tidy
from ._estimator import Estimator
from ._labels import aligned
from ._views import Views, ViewsLike

__all__ = ["embedding", "loadings", "loss", "view_against_view"]


def embedding(
    model: Estimator,
    X: ViewsLike,
    y: ArrayLike | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Two components of the fused embedding, coloured by `y`. A single one is drawn by row."""
    views = model._new_views(X)
    fused = np.asarray(model.transform(views))
    if fused.shape[1] == 1 and components == (0, 1):
        points, names = np.column_stack([fused, range(len(fused))]), ["component 0", "row"]
    else:
        points = fused[:, [_checked(each, fused.shape[1]) for each in components]]
        names = [f"component {each}" for each in components]
    ax = _axes(ax)
    scatter(ax, points, None if y is None else aligned(y, views))
    ax.set_title(_which_rows(model, views))
    return tidy(ax, *names)


def view_against_view(
    model: Estimator,
    X: ViewsLike,
    y: ArrayLike | None = None,
    *,
    views: tuple[int | str, int | str] = (0, 1),
    component: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """One component's scores in two views, with their correlation on these rows.

    For the training rows the title adds the held-out correlation, which takes further fits.
    """
    given = model._new_views(X)
    embeddings = model.transform_views(given)
    scores, names = [], []
    for at in map(model._position_of, views):
        names.append(model.view_names_[at])
        if (embedded := embeddings[at]) is None:
            raise ValueError(f"view '{names[-1]}' is absent; choose two others with views=")
        scores.append(embedded[:, _checked(component, embedded.shape[1])])
    ax = _axes(ax)
    scatter(ax, np.column_stack(scores), None if y is None else aligned(y, given))
    title = f"component {component}: r = {np.asarray(np.corrcoef(scores))[0, 1]:.2f}"
    title += f" on {_which_rows(model, given)}"
    if _core.is_training_set(model._fitted, given._native()):
        held_out = "noise alone can give r near 1 here; plot held-out rows too"
        with contextlib.suppress(ValueError, IndexError):  # too few rows, views or labels to refit
            held_out = f"held out: r = {model.held_out_correlations(given, y)[component]:.2f}"
            held_out += ", over all pairs of views" if len(embeddings) > 2 else ""
        title += f"\n{held_out}"
    ax.set_title(title)
    return tidy(ax, *names)


def loadings(
    model: Estimator,
    view: int | str = 0,
    *,
    component: int = 0,
    top: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """The `top` columns of a view that correlate most with a component."""
    at = model._position_of(view)
    matrix, names = model._loadings_of(at), model.feature_names_[at]
    values = matrix[:, _checked(component, matrix.shape[1])]
    chosen = np.argsort(-np.abs(values), kind="stable")[:top][::-1]
    ax = _axes(ax)
    ax.barh(
        range(len(chosen)),
        values[chosen],
        color=["C0" if value >= 0 else "C1" for value in values[chosen]],
        tick_label=[plain(names[column]) for column in chosen],
    )
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set(xlim=(-1, 1), title=plain(model.view_names_[at]))
    return tidy(ax, f"correlation with component {component}, on the training rows")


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


def _which_rows(model: Estimator, views: Views) -> str:
    if _core.is_training_set(model._fitted, views._native()):
        return f"the {len(views):,} training rows"
    return f"{len(views):,} given rows, not the training set"


def _axes(ax: Axes | None) -> Axes:
    return ax or pyplot.subplots(layout="constrained")[1]


def _checked(component: int, count: int) -> int:
    if not 0 <= component < count:
        raise ValueError(f"there is no component {component}; choose from 0 to {count - 1}")
    return component
