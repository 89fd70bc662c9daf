"""The scikit-learn interface that every method shares."""

import copy
import importlib
import sys
import time
from collections.abc import Mapping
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
from ._arrays import Floats, as_matrix, column_names, is_frame
from ._fitted import FittedModel
from ._run import Seed, parameter_name, run_with, to_settings
from ._views import (
    Views,
    ViewsLike,
    ViewSpec,
    as_views,
    is_one_matrix,
    names_in,
    recorded_positions,
)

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
        views = self._training_views(X)
        labels, classes = self._training_labels(y, views)
        run = run_with(self.n_jobs, self.verbose)
        model = _core.fit(views._native(), labels, self._info.name, self._settings(), run)
        self._adopt(model, classes, X)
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
        views = self._training_views(X) if earlier is None else self._new_views(X)
        labels, seen = self._training_labels(y, views)
        settings = _core.resolve_settings(self._info.name, self._settings())
        moments = _core.PartialFit() if earlier is None else earlier.moments
        moments = moments.added(views._native(), labels, run_with(self.n_jobs, self.verbose))
        if earlier is None:
            self._note_columns(X, views.names, [array.shape[1] for array in views.arrays])
        elif seen is not None:
            seen, _ = _labels.distinct(np.concatenate([self.classes_, seen]))
        self._set_optional("classes_", seen)
        self._set_optional("_model", None)
        self._pieces = _Pieces(moments, settings)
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

    def score(self, X: ViewsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of ``predict``."""
        views = self._new_views(X)
        truth = _labels.aligned(y, views).tolist()
        predicted = self.predict(views).tolist()
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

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

    def _settings(self) -> dict[str, Any]:
        names = [parameter_name(option.name) for option in self._info.options]
        return to_settings({name: getattr(self, name) for name in names})

    def _run_for(self, views: Views) -> _core.Run:
        return _ONE_THREAD if len(views) <= _FEW_ROWS else run_with(self.n_jobs, self.verbose)

    def _neighbours_say(self, X: ViewsLike, n_neighbors: int) -> tuple[NDArray[np.int32], Floats]:
        model, views = self._fitted, self._new_views(X)
        return model.predict(views._native(), n_neighbors, self._run_for(views))

    def _training_views(self, X: ViewsLike) -> Views:
        if is_one_matrix(X) and not is_frame(X):
            X = as_matrix(X, "X")
            if X.shape[1] == 0:
                raise ValueError(
                    f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
                )
        views = as_views(X, self.views)
        if len(views.arrays) == 1 and not self._info.yardstick:
            raise ValueError(
                f"{self._info.name} needs at least two views, but one was given; "
                "call fit([X, Y]), or split one matrix with views=[its widths]"
            )
        return views

    def _training_labels(
        self, y: ArrayLike | None, views: Views
    ) -> tuple[_core.Labels, NDArray[Any] | None]:
        if not self._info.needs_labels:
            # A pipeline hands every step its targets, even several columns of them.
            shape: tuple[int, ...] = getattr(y, "shape", ())
            return _labels.encode(None if len(shape) == 2 and shape[1] > 1 else y, views)
        if y is None:
            raise ValueError(
                f"{self._info.name} needs labels: it requires y to be passed, but the target y is "
                "None; give a class for each row, or use a method that needs none"
            )
        return _labels.encode(y, views)

    def _adopt(
        self, model: _core.Model, classes: NDArray[Any] | None = None, X: ViewsLike = ()
    ) -> Self:
        """Becomes the estimator that `model` is the fit of."""
        if classes is None and model.reference_labels.classes:
            classes = _labels.classes_of(model.reference_labels)
        self._set_optional("classes_", classes)
        self._set_optional("_pieces", None)
        self._set_optional("search_", None)
        self._set_model(model)
        self._note_columns(X, self.view_names_, [view.feature_count for view in model.views])
        return self

    def _set_model(self, model: _core.Model) -> None:
        classes = self.__dict__.get("classes_")
        self._reference_classes = _labels.classes_of(model.reference_labels, classes)
        self._model = model

    def _set_optional(self, name: str, value: object) -> None:
        if value is None:
            self.__dict__.pop(name, None)
        else:
            self.__dict__[name] = value

    def _note_columns(self, X: Any, names: list[str], widths: list[int]) -> None:
        one_matrix = is_one_matrix(X)
        self._widths = widths
        self._unnamed = all(name in ("", f"view{at + 1}") for at, name in enumerate(names))
        self._spec = copy.deepcopy(self.views) if one_matrix else None
        self.n_features_in_: int = sum(widths)
        if one_matrix:  # views= may leave columns out
            self.n_features_in_ = (X if hasattr(X, "shape") else np.asarray(X)).shape[1]
        self._columns = column_names(X)
        has_names = self._columns and all(isinstance(name, str) for name in X.columns)
        self._set_optional(
            "feature_names_in_", np.array(self._columns, object) if has_names else None
        )

    def _new_views(self, X: ViewsLike) -> Views:
        if not self.__sklearn_is_fitted__():
            self._fitted  # noqa: B018  (raises)
        if is_one_matrix(X):
            return self._split_like_training(X if is_frame(X) else as_matrix(X, "X"))
        views = X if isinstance(X, Views) else Views(X)
        # A model fitted on a list takes a full set of named views, such as a file's, by position.
        if (
            self._unnamed
            and any(views.names)
            and len(views.names) == len(self._widths)
            and not {f"view{at + 1}" for at in range(len(self._widths))} & set(views.names)
        ):
            views = copy.copy(views)
            views.names = [""] * len(views.names)
        return views

    def _split_like_training(self, X: Any) -> Views:
        spec, width = self._spec, X.shape[1]
        if spec is None and "_model" in self.__dict__ and (own := self._spec_in_model(X)):
            return Views.split(X, own)
        if spec is not None and not isinstance(spec, (int, np.integer)):
            parts = list(spec.values() if isinstance(spec, Mapping) else spec)
            if all(map(names_in, parts)):
                self._check_order(column_names(X), {n for part in parts for n in names_in(part)})
                return Views.split(X, spec)
        if width == self.n_features_in_:
            return Views.split(X, self._widths if spec is None else spec)
        if spec is None and width in self._widths:
            return Views([X])
        raise ValueError(
            f"X has {width} features, but {type(self).__name__} is expecting "
            f"{self.n_features_in_} features as input; give it the same columns, "
            "or a list of views with None for an absent one"
        )

    def _spec_in_model(self, X: Any) -> ViewSpec | None:
        """Where the views lie in X, as far as the model's own column names tell."""
        names = [view.feature_names for view in self._model.views]
        if not all(names):
            return None
        if not is_frame(X) and (positions := recorded_positions(names)):
            return positions
        if X.shape[1] in self._widths:  # one view alone
            return None
        if not is_frame(X):
            raise ValueError(
                "the model knows its columns by name, and cannot find them in one array; "
                "give a DataFrame, or a list of views"
            )
        wanted = {name for own in names for name in own}
        return names if len(wanted) == sum(self._widths) and wanted <= set(X.columns) else None

    def _check_order(self, columns: list[str], used: set[str]) -> None:
        given = [name for name in columns if name in used]
        used &= set(given)
        for found, expected in zip(given, (n for n in self._columns if n in used), strict=False):
            if found != expected:
                raise ValueError(
                    f"X has column '{found}' where the model was fitted with '{expected}'; "
                    "give the same columns in the same order"
                )


@dataclass(frozen=True)
class _Pieces:
    """What partial_fit has gathered."""

    moments: _core.PartialFit
    settings: dict[str, Any]
