"""The scikit-learn interface that every method shares."""

import importlib
import sys
import time
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if

from . import _core, _labels
from ._arrays import Floats
from ._features import refuse_non_features
from ._fitted import FittedModel
from ._inputs import Layout, training_labels, training_views
from ._run import Seed, parameter_name, run_with, to_settings, warn_of, warn_unless_converged
from ._views import Views, ViewsLike, ViewSpec

# Working out the thread count would cost more than transforming this many rows.
_FEW_ROWS = 8
_ONE_THREAD = _core.Run(1)


# scikit-learn's own wrapping of transform knows neither a list's index nor absent views.
@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(FittedModel, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The base class of every method.

    ``X`` is a list or dict of views, a ``Views``, or one matrix that ``views=`` splits. After the
    fit, None stands for an absent view, and a dict may leave it out.
    """

    _info: ClassVar[_core.MethodInfo]

    scale: Literal["auto", "view", "feature", "none"] = "auto"
    fusion: Literal["sum", "concat"] = "sum"
    unit_rows: Literal["auto", "none", "views", "fused"] = "auto"
    damping: float | None = None
    pca: int | None = None
    reference_rows: int = 10000
    random_state: Seed = 0
    views: ViewSpec | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self, X: ViewsLike, y: ArrayLike | None = None) -> Self:
        """Learns a projection per view. Unsupervised methods use `y` only to be able to predict."""
        start = time.monotonic()
        views = training_views(self._info, X, self.views)
        labels, classes = training_labels(self._info, y, views)
        refuse_non_features(views, labels)
        run = run_with(self.n_jobs, self.verbose)
        model = _core.fit(
            views._as_dataset(labels), self._info.name, self._settings(views.names), run
        )
        self._adopt(model, classes, X)
        warn_unless_converged(model)
        if self.verbose:
            print(
                f"[viewfold] {self._info.name}: {len(views)} rows, {self.n_components_} components,"
                f" {time.monotonic() - start:.1f} s; {self.stop_reason_}",
                file=sys.stderr,
            )
        return self

    @available_if(lambda self: self._info.from_moments)
    def partial_fit(
        self, X: ViewsLike, y: ArrayLike | None = None, classes: ArrayLike | None = None
    ) -> Self:
        """Adds rows to those of earlier calls; the result is that of one fit on them all.

        The model is solved when it is next used, so a piece may be one row or lack some classes,
        and `classes` is not needed. It keeps no rows: ``predict`` picks the nearest class mean.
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
        moments = _core.PartialFit() if earlier is None else earlier.moments
        native = views._native()
        moments = moments.added(native, labels, run_with(self.n_jobs, self.verbose))
        if earlier is None:
            self._set_layout(X, native)
        elif seen is not None:
            seen, _ = _labels.distinct(np.concatenate([self.classes_, seen]))
        self._set_optional("classes_", seen)
        self._set_optional("_model", None)
        self._pieces = _Pieces(moments, settings, names)
        return self

    def transform(self, X: ViewsLike) -> Any:
        """The fused embedding of the views that are present: an array, or as ``set_output`` says."""
        model, views = self._fitted, self._new_views(X)
        native = views._native()
        fused = model.transform(native, self._run_for(views))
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

    def fit_transform(self, X: ViewsLike, y: ArrayLike | None = None) -> Any:
        """``fit``, then ``transform`` of the same rows."""
        return self.fit(X, y).transform(X)

    def transform_views(self, X: ViewsLike) -> list[Floats | None]:
        """An embedding for each of the model's views, in its order; None for an absent view."""
        model, views = self._fitted, self._new_views(X)
        embeddings = model.transform_views(views._native(), self._run_for(views))
        return [embedding if embedding.shape[1] else None for embedding in embeddings]

    def predict(self, X: ViewsLike, n_neighbors: int = 1) -> NDArray[Any]:
        """A vote of the nearest training rows, which are fused over the same views as `X`."""
        codes, _ = self._neighbours_say(X, n_neighbors)
        return self._reference_classes[codes]

    def predict_mean(self, X: ViewsLike, n_neighbors: int = 5) -> Floats:
        """The mean label of the nearest training rows, for labels that are measurements."""
        codes, means = self._neighbours_say(X, n_neighbors)
        if len(means) != len(codes):
            raise ValueError("predict_mean needs labels that are numbers; use predict for classes")
        return means

    def score(
        self, X: ViewsLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy of ``predict``; without `y`, the mean of ``correlations`` on these rows."""
        if y is None:
            return float(self.correlations(X).mean())
        views = self._new_views(X)
        truth = _labels.aligned(y, views).tolist()
        predicted = self.predict(views).tolist()
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def correlations(self, X: ViewsLike) -> Floats:
        """Per component, the correlation of the views' scores on these rows, averaged over pairs."""
        model, views = self._fitted, self._new_views(X)
        return _core.correlations(model, views._native(), self._run_for(views))

    def held_out_correlations(
        self, X: ViewsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Floats:
        """``correlations_`` by cross-validation on these rows, with up to five further fits."""
        views = training_views(self._info, X, self.views)
        labels, _ = training_labels(self._info, y, views)
        data = views._as_dataset(labels, _labels.encode(groups, views, "groups")[0])
        run = run_with(self.n_jobs, self.verbose)
        return _core.held_out_correlations(data, self._info.name, self._settings(views.names), run)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # As for scikit-learn's own LDA; it makes cross-validation keep the classes in every fold.
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        tags.target_tags.required = self._info.needs_labels
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__ or "_pieces" in self.__dict__

    @property
    def _fitted(self) -> _core.Model:
        if "_model" not in self.__dict__ and "_pieces" in self.__dict__:
            run = run_with(self.n_jobs, self.verbose)
            self._set_model(self._pieces.moments.fit(self._info.name, self._pieces.settings, run))
        return super()._fitted

    def _settings(self, view_names: list[str] | None) -> dict[str, Any]:
        names = [parameter_name(option.name) for option in self._info.options]
        return to_settings({name: getattr(self, name) for name in names}, view_names)

    def _run_for(self, views: Views) -> _core.Run:
        return _ONE_THREAD if len(views) <= _FEW_ROWS else run_with(self.n_jobs, self.verbose)

    def _neighbours_say(self, X: ViewsLike, n_neighbors: int) -> tuple[NDArray[np.int32], Floats]:
        model, views = self._fitted, self._new_views(X)
        return model.predict(views._native(), n_neighbors, self._run_for(views))

    def _adopt(
        self, model: _core.Model, classes: NDArray[Any] | None = None, X: ViewsLike = ()
    ) -> Self:
        """Becomes the estimator that `model` is the fit of."""
        if classes is None and model.reference_labels.classes:
            classes = _labels.saved_classes(model)
        self._set_optional("classes_", classes)
        self._set_optional("_pieces", None)
        self._set_optional("search_", None)
        self._set_model(model)
        self._set_layout(X, model.views)
        warn_of(model.summary.warnings)
        return self

    def _set_model(self, model: _core.Model) -> None:
        classes = self.__dict__.get("classes_")
        self._reference_classes = _labels.classes_of(model.reference_labels, classes)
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
