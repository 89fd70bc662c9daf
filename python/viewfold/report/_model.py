"""The report on one fitted model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .. import _core, _feature_drawing, _model_tables, plot
from .._bootstrap import Bootstrap, bootstrap
from .._covariates import CovariatesLike
from .._data import Dataset, with_rows
from .._estimator import Estimator
from .._model_tables import Clustered, Features
from .._tabular import Table, stacked, to_csv
from .._views import ViewsLike
from ._figures import url_of
from ._pages import filled

_TOP = 25  # features of each view and component
_TOP_IN_BARS = 15
_TOP_IN_HEATMAP = 10
_MOST_BARS = 10
_CUTOFF = 0.5
_PANELS_ACROSS = 3
_RESAMPLES = 200
_UNASKED_SECONDS = 120


class ModelReport:
    """The figures of a fitted model on one page, and the table behind each.

    Parameters
    ----------
    model : fitted estimator
    X, y, groups, covariates
        The rows to show, usually those of the fit.
    components : one or two int, optional
        Those to draw, counting from 1. By default the first two.
    held_out : views or Dataset, optional
        Further rows, for the variance explained and a second plot of samples. Give their labels
        and covariates in a Dataset.
    intervals : Bootstrap, optional
        By default a linear model gets its own, if `X` is its training data.
    n_resamples : int, optional
        For those; 0 for none. By default 200, or none if they would take over two minutes.

    Attributes
    ----------
    tables : dict
        By name, each table as a dict of columns, which ``pandas.DataFrame`` takes.
    intervals : Bootstrap or None
    """

    def __init__(
        self,
        model: Estimator,
        X: Dataset | ViewsLike,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        covariates: CovariatesLike | None = None,
        components: Sequence[int] | None = None,
        held_out: Dataset | ViewsLike | None = None,
        intervals: Bootstrap | None = None,
        n_resamples: int | None = None,
    ) -> None:
        self._model, self._held_out = model, held_out
        given = X if isinstance(X, Dataset) else Dataset(model._new_views(X))
        self._data = with_rows(given, y, groups, None, covariates)
        self._views = model._new_views(self._data)
        self._columns = _model_tables.chosen_columns(model, components)
        if len(self._columns) not in (1, 2) or len(set(self._columns)) < len(self._columns):
            raise ValueError(f"a report shows one or two different components, not {components}")
        self._notes = _cohort_notes(model)
        self._is_training_set = _core.is_training_set(model._fitted, self._views._native())
        self._variance = self._variance_table()
        self.intervals = intervals or (None if n_resamples == 0 else self._bootstrap(n_resamples))
        self._features = Features.of(model, self._views, self._columns, _TOP)
        self._edges: Table | None = None
        if len(set(self._features.views)) > 1:
            self._edges = _model_tables.network(self._features, _CUTOFF)
            if not len(self._edges["correlation"]):
                self._notes.append(
                    f"No two leading features of different views correlate at {_CUTOFF} or more."
                )

    @cached_property
    def tables(self) -> dict[str, Table]:
        model, views, columns = self._model, self._views, self._columns
        top = max(map(len, model.feature_names_)) if _model_tables.is_sparse(model) else _TOP
        heatmap = Clustered.of(Features.of(model, views, columns, _TOP_IN_HEATMAP))
        tables = {
            "explained_variance": self._variance,
            "samples": _model_tables.samples(model, views, self._data.labels),
            "correlation_circle": _model_tables.correlation_circle(model, columns, _TOP),
            "loadings": stacked(
                [
                    _model_tables.loadings(model, at, column, top, self.intervals)
                    for at in range(len(model.view_names_))
                    for column in columns
                ]
            ),
            "heatmap": heatmap.table(views),
        }
        return tables if self._edges is None else tables | {"network": self._edges}

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page as HTML."""
        _core.write_text(path, self.to_html())

    def save_tables(self, folder: str | PathLike[str]) -> None:
        """Writes each table as NAME.csv."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            _core.write_text(Path(folder) / f"{name}.csv", to_csv(table))

    def to_html(self) -> str:
        model = self._model
        fitted = model._fitted
        widths = (f"{view.name} ({view.feature_count:,} features)" for view in fitted.views)
        options = (
            f"{name}={value}" for name, value in fitted.settings.items() if value is not None
        )
        return filled(
            "model.html",
            title=f"{_core.method_info(fitted.method).class_name}, "
            f"fitted on {model.n_samples_seen_:,} samples",
            facts=f"Views: {', '.join(widths)}. Components: {model.n_components_}.",
            verdict=self._verdict(),
            figures=self._figures(),
            notes=self._notes,
            options=", ".join(options),
            version=_core.version(),
        )

    def _variance_table(self) -> Table:
        model = self._model
        if self._held_out is not None:
            return _model_tables.explained_variance(model, model._new_views(self._held_out))
        training = _model_tables.explained_variance(model, None)
        if self._is_training_set:
            return training
        try:  # they may be some of the training rows, so they are not called held out
            return _model_tables.explained_variance(model, self._views, "given")
        except ValueError as error:
            self._notes.append(f"No variance explained on these rows: {error}.")
            return training

    def _bootstrap(self, n_resamples: int | None) -> Bootstrap | None:
        reason = "these are not the training rows"
        if self._is_training_set:
            try:
                return bootstrap(
                    self._model,
                    self._data,
                    n_resamples=n_resamples or _RESAMPLES,
                    n_components=max(self._columns) + 1,
                    max_seconds=None if n_resamples else _UNASKED_SECONDS,
                    n_jobs=self._model.n_jobs,
                )
            except ValueError as error:
                reason = str(error)
                if "would take" in reason:
                    reason += "; ask for them with n_resamples, or --resamples"
        self._notes.append(f"The loadings have no intervals: {reason}.")
        return None

    def _verdict(self) -> str:
        if (found := self.intervals) is None or not found.correlations.estimate.size:
            return ""
        shown = [
            f"{r:.2f} ({low:.2f} to {high:.2f}) in component {k + 1}"
            for k, (r, low, high) in enumerate(zip(*found.correlations, strict=True))
            if k in self._columns
        ]
        return f"On rows left out of the fit, the views correlate at {' and '.join(shown)}."

    def _figures(self) -> list[list[tuple[str, str]]]:
        """Rows of figures, each with its caption."""
        model, data, held_out = self._model, self._data, self._held_out
        shown = [column + 1 for column in self._columns]

        def drawn(
            size: tuple[float, float], draw: Callable[..., Axes], *rows: Any, **more: Any
        ) -> str:
            return _drawn(size, lambda ax: draw(model, *rows, components=shown, ax=ax, **more))

        def variance(ax: Axes) -> Axes:
            return _feature_drawing.variance_bars(ax, self._variance, model.view_names_, _MOST_BARS)

        samples = "The fused embedding."
        if len(shown) > 1 and data.labels is not None and not plot._labels(model, data, None)[1]:
            samples += " An ellipse would hold 95% of its class if that were normal."
        if self._is_training_set and _core.method_info(model._fitted.method).needs_labels:
            samples += (
                " The method saw these labels, so they look better sorted than new rows will."
            )
        first = [
            (
                _drawn((5, 3.6), variance),
                "The share of each view's variance that a component adds to the earlier ones.",
            ),
            (drawn((5, 3.6), plot.embedding, data), samples),
        ]
        if held_out is not None:
            url = drawn((5, 3.6), plot.embedding, held_out)
            first.append((url, "The same for the held-out rows."))
        rows = [first, [self._loadings_figure()]]
        if len(self._columns) > 1:
            url = drawn((7.4, 5.8), plot.correlation_circle, top=_TOP)
            rows.append([(url, "Features in the same direction and near the rim rise together.")])
        url = drawn((9.5, 8), plot.heatmap, data, top=_TOP_IN_HEATMAP)
        rows.append([(url, "The leading features, with the samples across. Grey is missing.")])
        if self._edges is not None and len(self._edges["correlation"]):
            url = drawn((7.6, 6.6), plot.network, data, top=_TOP, cutoff=_CUTOFF)
            caption = "Correlations between the leading features of different views."
            if self._is_training_set:
                caption += " The features were chosen on these rows, which flatters them."
            rows.append([(url, caption)])
        return rows

    def _loadings_figure(self) -> tuple[str, str]:
        model, intervals = self._model, self.intervals
        panels = [(at, k) for k in self._columns for at in range(len(model.view_names_))]
        across = min(len(model.view_names_), _PANELS_ACROSS)
        down = -(-len(panels) // across)
        figure = Figure((4.4 * across, 3.7 * down), layout="constrained")
        for place, (at, column) in enumerate(panels, 1):
            ax = figure.add_subplot(down, across, place)
            plot.loadings(
                model, at, component=column + 1, top=_TOP_IN_BARS, intervals=intervals, ax=ax
            )
        caption = "The features that correlate most with each component"
        if _model_tables.is_sparse(model):
            caption += ", among those selected"
        if intervals:
            caption += (
                f", with {100 * intervals.level:g}% intervals of {intervals.n_resamples} resamples"
            )
        return url_of(figure), f"{caption}."


def _cohort_notes(model: Estimator) -> list[str]:
    """What the training rows lacked, and what the components are."""
    fitted, notes = model._fitted, []
    for name, lacks in model.missing_.items():
        parts = [f"{lacks['rows']:,} of the training samples lacked it"] if lacks["rows"] else []
        parts += [f"{lacks['cells']:,} single values were missing"] if lacks["cells"] else []
        notes += [f"{name}: {', and '.join(parts)}."] if parts else []
    if unlabelled := fitted.summary.n_unlabelled:
        notes.append(f"{unlabelled:,} of the training samples had no label.")
    if model.covariates_:
        notes.append(f"Every figure is of the views without {', '.join(model.covariates_)}.")
    if fitted.method == "multikernel":
        notes.append(
            "The components are this predictor's outputs: one for each class, in sorted order, or "
            "first the number."
        )
    return notes


def _drawn(size: tuple[float, float], draw: Callable[[Axes], object]) -> str:
    figure = Figure(size, layout="compressed")
    draw(figure.subplots())
    return url_of(figure)
