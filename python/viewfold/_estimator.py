"""The scikit-learn interface that every method shares."""

import importlib
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if

from . import _core, _labels
from ._arrays import Floats
from ._covariates import CovariatesLike
from ._data import Dataset, to_native
from ._features import refuse_non_features
from ._inputs import Layout, given_data, training_labels, training_views
from ._retrieval import AcrossViews, in_precision_of
from ._run import (
    MissingDataWarning,
    Seed,
    run_with,
    settings_of,
    warn_of,
    warn_of_missing,
    warn_unless_converged,
)
from ._sample import RowSample
from ._views import Views, ViewsLike, ViewSpec

Step: TypeAlias = Literal["none", "sqrt", "log", "clr", "tfidf", "sqrt_tfidf"]

# Working out the thread count would cost more than transforming this many rows.
_FEW_ROWS = 8
_ONE_THREAD = _core.Run(1)


# scikit-learn's own wrapping of transform knows neither a list's index nor absent views.
@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(AcrossViews, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The base class of every method.

    ``X`` is a list or dict of views, a ``Views``, or one matrix that ``views=`` splits. After the
    fit, None stands for an absent view, and a dict may leave it out.
    """

    _info: ClassVar[_core.MethodInfo]

    scale: Literal["auto", "view", "feature", "none", "soft"] = "auto"
    fusion: Literal["sum", "concat"] = "sum"
    unit_rows: Literal["auto", "none", "views", "fused"] = "auto"
    damping: float | None = None
    pca: int | None = None
    preprocess: Step | Sequence[Step] | Mapping[str, Step] = "none"
    head: Literal["linear", "knn"] = "linear"
    target: Literal["auto", "classes", "numbers"] = "auto"
    class_weight: str | Mapping[Any, float] | None = None
    reference_rows: int | None = None
    random_state: Seed = 0
    views: ViewSpec | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(
        self,
        X: Dataset | ViewsLike,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        covariates: CovariatesLike | None = None,
    ) -> Self:
        """Learns a projection per view and, if there are labels, a head that predicts them.

        Rows of one group are held out together when the head is calibrated. `sample_weight` says
        how much each row counts in the head; a row of weight 0 is left out altogether.
        `covariates` are regressed out of every view, and new rows then need theirs. NaN is a missing
        value, and None or NaN in `y` an unlabelled row.
        """
        start = time.monotonic()
        views, data, classes = self._training_data(X, y, groups, sample_weight, covariates)
        run = run_with(self.n_jobs, self.verbose)
        model = _core.fit(data, self._info.name, self._settings(views.names), run)
        self._adopt(model, classes, views if isinstance(X, Dataset) else X)
        warn_unless_converged(model)
        if self.verbose:
            print(
                f"[viewfold] {self._info.name}: {len(views)} rows, {self.n_components_} components,"
                f" {time.monotonic() - start:.1f} s; {self.stop_reason_}",
                file=sys.stderr,
            )
        return self

    @available_if(lambda self: self._info.from_moments or self._info.name == "mfedch")
    def partial_fit(
        self, X: ViewsLike, y: ArrayLike | None = None, classes: ArrayLike | None = None
    ) -> Self:
        """Adds rows to those of earlier calls; the result is that of one fit on them all.

        The model is solved when it is next used, so a piece may be one row or lack some classes,
        and `classes` is not needed. With labels, the estimator keeps up to 2,000 rows to calibrate
        the head on; its model file holds none. MFEDCH also keeps a uniform sample of 2²⁶ numbers to
        train on. With more rows than that, only its start has seen them all.
        """
        earlier: _Pieces | None = self.__dict__.get("_pieces")
        if earlier is None and self.__sklearn_is_fitted__():
            raise ValueError(
                "partial_fit cannot add to a model from fit or from a file, which keeps no moments;"
                " give every piece to partial_fit of a new estimator"
            )
        views = training_views(self._info, X, self.views) if earlier is None else self._new_views(X)
        labels, seen = training_labels(self._info, y, views)
        if earlier is None:
            refuse_non_features(views, labels)
        names = views.names if earlier is None else earlier.view_names
        settings = _core.resolve_settings(self._info.name, self._settings(names))
        moments = (
            _core.PartialFit(str(settings["preprocess"]), 0) if earlier is None else earlier.moments
        )
        native = views._native()
        moments = moments.added(native, labels, run_with(self.n_jobs, self.verbose))
        if earlier is None:
            self._set_layout(X, native)
        elif (before := self.__dict__.get("classes_")) is not None:
            seen = before if seen is None else _labels.distinct(np.concatenate([before, seen]))[0]
        self._set_optional("classes_", seen)
        self._set_optional("_model", None)
        sample = RowSample(cast(int, settings["seed"])) if earlier is None else earlier.sample
        if not self._info.from_moments:
            sample = sample.added(moments.match(native))
        self._pieces = _Pieces(moments, settings, names, sample)
        return self

    def transform(self, X: ViewsLike, *, covariates: CovariatesLike | None = None) -> Any:
        """The fused embedding of the views that are present: an array, or as ``set_output`` says."""
        model, views = self._fitted, self._rows(X, covariates)
        native = views._native()
        fused = in_precision_of(views, model.transform(native, self._run_for(views)))
        container = self.__dict__.get("_sklearn_output_config", {}).get("transform")
        container = container or get_config()["transform_output"]
        if container == "default":
            return fused
        if container not in ("pandas", "polars"):
            raise ValueError(f"the output must be default, pandas or polars, not {container!r}")
        columns = self._output_names([view.shape[1] > 0 for view in model.match(native)])
        frame = importlib.import_module(container).DataFrame
        if container == "polars":
            return frame(fused, schema=columns, orient="row")
        return frame(fused, index=views.index, columns=columns, copy=False)

    def fit_transform(self, X: Dataset | ViewsLike, y: ArrayLike | None = None, **rows: Any) -> Any:
        """``fit``, then ``transform`` of the same rows."""
        return self.fit(X, y, **rows).transform(X, covariates=rows.get("covariates"))

    def transform_views(
        self, X: ViewsLike, *, covariates: CovariatesLike | None = None
    ) -> list[Floats | None]:
        """An embedding for each of the model's views, in its order.

        It is None for an absent view, and NaN in a row that lacks the view.
        """
        model, views = self._fitted, self._rows(X, covariates)
        embeddings = model.transform_views(views._native(), self._run_for(views))
        return [in_precision_of(views, own) if own.shape[1] else None for own in embeddings]

    def impute(self, X: ViewsLike, *, covariates: CovariatesLike | None = None) -> list[Floats]:
        """Each of the model's views in its own units, with an estimate in place of every NaN.

        An absent view is estimated whole. ``GFA`` is made for this, and is the most accurate; its
        estimates in a view of zeros and ones are probabilities.
        """
        model, views = self._fitted, self._rows(X, covariates)
        completed = model.impute(views._native(), self._run_for(views))
        return [in_precision_of(views, own) for own in completed]

    def predict(
        self,
        X: ViewsLike,
        n_neighbors: int | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> NDArray[Any]:
        """The likeliest class, or the number, by the head, from the views that are present.

        With `n_neighbors`, or with ``head="knn"``, it is a vote of the nearest training rows.
        """
        codes, means = self._predictions(X, n_neighbors, covariates)
        classes = self._predicted_classes if n_neighbors is None else self._reference_classes
        return classes[codes] if len(classes) else means

    def predict_proba(
        self,
        X: ViewsLike,
        n_neighbors: int | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> Floats:
        """Calibrated probabilities, with a column for each of ``classes_``; or shares of a vote."""
        model, views = self._fitted, self._rows(X, covariates)
        known = model.predict_proba(views._native(), n_neighbors, self._run_for(views))
        classes = self._predicted_classes if n_neighbors is None else self._reference_classes
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, classes)] = known
        return probabilities

    def predict_mean(
        self,
        X: ViewsLike,
        n_neighbors: int | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> Floats:
        """The predicted number, or the mean of the classes by their probabilities.

        With `n_neighbors` it is the mean label of the nearest training rows, and with
        ``head="knn"`` that of five, or of the `knn` that it was tuned for.
        """
        if n_neighbors is None and not self._fitted.has_head and self._fitted.voters == 1:
            n_neighbors = 5
        codes, means = self._predictions(X, n_neighbors, covariates)
        if len(means) < len(codes):
            raise ValueError("predict_mean needs labels that are numbers; use predict for classes")
        return means

    def score(
        self,
        X: ViewsLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> float:
        """The accuracy of ``predict``, or R² for numbers; without `y`, the mean of ``correlations``."""
        y = X.labels if isinstance(X, Dataset) and y is None else y
        if y is None:
            return float(self.correlations(X, covariates=covariates).mean())
        views = self._new_views(X).with_covariates(covariates)
        labels = _labels.aligned(y, views)
        known = ~_labels.unlabelled(labels)
        truth, predicted = labels[known].tolist(), self.predict(views)[known].tolist()
        classes = self._predicted_classes
        fractional = classes.dtype.kind == "f" and (classes % 1).any()
        measure = accuracy_score if len(classes) and not fractional else r2_score
        if sample_weight is not None:
            sample_weight = _labels.aligned(sample_weight, views, "sample_weight")[known]
        return float(measure(truth, predicted, sample_weight=sample_weight))

    def correlations(self, X: ViewsLike, *, covariates: CovariatesLike | None = None) -> Floats:
        """Per component, the correlation of the views' scores on these rows, averaged over pairs."""
        model, views = self._fitted, self._rows(X, covariates)
        return _core.correlations(model, views._native(), self._run_for(views))

    def explained_variance_ratio(
        self, X: ViewsLike, *, covariates: CovariatesLike | None = None
    ) -> Floats:
        """``explained_variance_ratio_`` on these rows, by the regression of the training rows.

        It can be negative for a component that does not carry over. An absent view gets NaN.
        """
        model, views = self._fitted, self._new_views(X).with_covariates(covariates)
        return _core.held_out_variance_ratio(model, views._native(), self._run_for(views))

    def held_out_correlations(
        self,
        X: ViewsLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        covariates: CovariatesLike | None = None,
    ) -> Floats:
        """``correlations_`` by cross-validation on these rows, with up to five further fits."""
        views, data, _ = self._training_data(X, y, groups, None, covariates)
        method, settings = self._choice(views)
        return _core.held_out_correlations(
            data, method, settings, run_with(self.n_jobs, self.verbose)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # As for scikit-learn's own LDA; it makes cross-validation keep the classes in every fold.
        tags.estimator_type = "classifier"
        # The checks' two columns make two views of one, or one factor: too few to part 3 classes.
        one_component = not self._info.yardstick or self._info.name == "gfa"
        tags.classifier_tags = ClassifierTags(poor_score=one_component)
        tags.target_tags.required = self._info.needs_labels
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__ or "_pieces" in self.__dict__

    @property
    def _fitted(self) -> _core.Model:
        if "_model" not in self.__dict__ and "_pieces" in self.__dict__:
            run = run_with(self.n_jobs, self.verbose)
            self._set_model(self._pieces.solve(self._info, run))
        return super()._fitted

    def _settings(self, view_names: list[str] | None) -> dict[str, Any]:
        return settings_of(self, self._info, view_names)

    def _run_for(self, views: Views) -> _core.Run:
        return _ONE_THREAD if len(views) <= _FEW_ROWS else run_with(self.n_jobs, self.verbose)

    def _choice(self, views: Views) -> tuple[str, dict[str, Any]]:
        return self._info.name, self._settings(views.names)

    def _training_data(
        self,
        X: Dataset | ViewsLike,
        y: Any,
        groups: Any,
        sample_weight: Any,
        covariates: Any = None,
    ) -> tuple[Views, _core.Dataset, NDArray[Any] | None]:
        if isinstance(X, Dataset):
            data = given_data(X, None, y, groups, sample_weight, covariates)
            y = data.labels
        else:
            views = training_views(self._info, X, self.views)
            data = given_data(views, None, None, groups, sample_weight, covariates)
        labels, classes = training_labels(self._info, y, data.views)
        if classes is None and np.ndim(y) == 1:
            raise ValueError("every label in y is missing; to fit without labels, give no y")
        return data.views, to_native(data, labels), classes

    def _predictions(
        self, X: ViewsLike, n_neighbors: int | None, covariates: CovariatesLike | None
    ) -> tuple[NDArray[np.int32], Floats]:
        model, views = self._fitted, self._rows(X, covariates)
        return model.predict(views._native(), n_neighbors, self._run_for(views))

    def _adopt(
        self,
        model: _core.Model,
        classes: NDArray[Any] | None = None,
        X: ViewsLike = (),
        *,
        fitted: bool = True,
    ) -> Self:
        """Becomes the estimator that `model` is the fit of."""
        if classes is None and model.classes().classes:
            classes = _labels.saved_classes(model)
        self._set_optional("classes_", classes)
        self._set_optional("_pieces", None)
        self._set_optional("search_", None)
        self._set_model(model)
        self._set_layout(X, model.views)
        warn_of(model.summary.warnings)
        if fitted:
            warn_of_missing(model)
        return self

    def _set_model(self, model: _core.Model) -> None:
        classes = self.__dict__.get("classes_")
        self._reference_classes = _labels.classes_of(model.reference_labels, classes)
        self._predicted_classes = _labels.classes_of(model.classes(), classes)
        model.label_type = _labels.type_to_save(classes)
        self._model = model

    def _set_optional(self, name: str, value: object) -> None:
        if value is None:
            self.__dict__.pop(name, None)
        else:
            self.__dict__[name] = value

    def _set_layout(self, X: Any, views: list[_core.View] | list[_core.ViewModel]) -> None:
        self._layout = layout = Layout.of(X, self.views, views)
        self.n_features_in_ = layout.width
        has_names = layout.columns and all(isinstance(name, str) for name in X.columns)
        self._set_optional(
            "feature_names_in_", np.array(layout.columns, object) if has_names else None
        )

    def _rows(self, X: ViewsLike, covariates: CovariatesLike | None) -> Views:
        views = self._new_views(X).with_covariates(covariates)
        if covariates is not None and not self.covariates_:
            raise ValueError("the model was fitted without covariates, so it cannot remove them")
        first = next((array for array in views.arrays if array is not None), None)
        may_be_empty = isinstance(first, np.ndarray) and np.isnan(first[:, :1]).any()
        if may_be_empty and (empty := _core.describe_empty_rows(views._native())):
            warnings.warn(
                f"{empty}; such rows get the training average", MissingDataWarning, stacklevel=3
            )
        return views

    def _new_views(self, X: ViewsLike) -> Views:
        if not self.__sklearn_is_fitted__():
            self._fitted  # noqa: B018  (raises)
        return self._layout.views_of(X, type(self).__name__)


@dataclass(frozen=True)
class _Pieces:
    """What partial_fit has gathered."""

    moments: _core.PartialFit
    settings: dict[str, Any]
    view_names: list[str]
    sample: RowSample

    def solve(self, info: _core.MethodInfo, run: _core.Run) -> _core.Model:
        if info.from_moments or not self.sample.pieces:
            return self.moments.fit(info.name, self.settings, run)
        return _core.fit_mfedch_on_sample(
            self.moments, self.settings, self.sample.rows()._native(), run
        )
