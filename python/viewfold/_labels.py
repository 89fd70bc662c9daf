"""Labels of any Python type, to and from the library's numbers or text."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from . import _core
from ._arrays import index_of, is_missing, require_array_like
from ._rows import row_order
from ._views import Views

_EXACT_IN_FLOAT = 2**53


def as_labels(y: Any, what: str) -> NDArray[Any]:
    require_array_like(y, what)
    # NumPy would turn a NaN in a list of text into "nan".
    has_text = isinstance(y, (list, tuple)) and any(isinstance(label, str) for label in y)
    values = np.asarray(y, dtype=object if has_text else None)
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def aligned(y: Any, views: Views, what: str = "y") -> NDArray[Any]:
    """A label per row of `views`; by index where both sides have one."""
    values = as_labels(y, what)
    if (index := index_of(y)) is not None and views.index is not None:
        wanted = views.index
        if isinstance(wanted, np.ndarray):  # names from a file, which are text
            import pandas

            index, wanted = index.astype(str), pandas.Index(wanted)
        if (order := row_order(index, wanted, what, "the views")) is not None:
            values = values[order]
    if len(values) != len(views):
        raise ValueError(f"{what} has {len(values)} labels for {len(views)} rows; give one per row")
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        raise ValueError(f"row {infinite.argmax() + 1} of {what} is infinite")
    if what != "y" and (missing := unlabelled(values)).any():
        raise ValueError(f"row {missing.argmax() + 1} of {what} is missing; give every row one")
    return values


def unlabelled(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows hold None, NaN or the empty text."""
    if values.dtype.kind in "fmM":
        missing: NDArray[np.bool_] = np.isnan(values)
    elif values.dtype.kind == "O":
        missing = np.fromiter((is_missing(own) or own == "" for own in values), bool, len(values))
    else:
        missing = values == "" if values.dtype.kind in "UT" else np.zeros(len(values), bool)
    return missing


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's position among them, or -1 if it has no label."""
    if (missing := unlabelled(values)).any():
        positions, known = np.full(len(values), -1), values[~missing]
        if known.dtype.kind == "O" and all(map(_fits_a_float, known)):
            known = np.array(known.tolist())  # they were objects only to make room for None
        classes, positions[~missing] = distinct(known)
        return classes, positions
    try:
        if values.dtype.kind != "O":
            return np.unique(values, return_inverse=True)
        # Hashing objects is far quicker than sorting them all.
        position = {label: at for at, label in enumerate(sorted(set(values)))}
    except TypeError as error:
        raise TypeError(f"labels must be all numbers or all text: {error}") from None
    return (
        np.fromiter(position, object, len(position)),
        np.fromiter(map(position.__getitem__, values), np.intp, len(values)),
    )


def _native_classes(classes: NDArray[Any]) -> _core.Labels:
    labels = classes.tolist()
    if classes.dtype.kind in "biufO" and all(map(_fits_a_float, labels)):
        return _core.Labels.from_numbers(classes.astype(np.float64))
    if classes.dtype.kind == "S":
        return _core.Labels.from_text([label.decode(errors="backslashreplace") for label in labels])
    return _core.Labels.from_text([str(label) for label in classes])


def name_of(label: Any) -> str:
    """What the library calls this class."""
    return _native_classes(np.array([label])).classes[0]


def _fits_a_float(label: Any) -> bool:
    if isinstance(label, (int, np.integer)):
        return abs(int(label)) <= _EXACT_IN_FLOAT
    return isinstance(label, (float, numbers.Real))


def encode(
    y: ArrayLike | None, views: Views, what: str = "y"
) -> tuple[_core.Labels, NDArray[Any] | None]:
    """The library's labels, and the classes in the type that they were given in."""
    if y is None:
        return _core.Labels(), None
    classes, codes = distinct(aligned(y, views, what))
    if len(classes) == 0:
        return _core.Labels(), None
    return _native_classes(classes).take_rows(codes), classes


def classes_of(labels: _core.Labels, given: NDArray[Any] | None = None) -> NDArray[Any]:
    """The library's classes in its order, taken from `given` where the original ones are known."""
    if given is not None and labels.classes:
        if given.dtype.kind in "biuf" and len(given) == len(labels.values):
            return given  # both sides sort numbers alike
        native = _native_classes(given)
        position = dict(zip(np.array(native.classes)[native.codes], range(len(given)), strict=True))
        return given[[position[name] for name in labels.classes]]
    if not labels.values:
        return np.array(labels.classes)
    values = np.array(labels.values)
    whole = np.all((values == np.floor(values)) & (np.abs(values) <= _EXACT_IN_FLOAT))
    return values.astype(np.int64) if whole else values


def type_to_save(classes: NDArray[Any] | None) -> str:
    """The type of classes that a model file's numbers or text would not show."""
    labels = [] if classes is None else classes.tolist()
    if classes is not None and classes.dtype.kind == "M":
        return "date"
    if labels and all(isinstance(label, (bool, np.bool_)) for label in labels):
        return "boolean"
    whole = all(isinstance(label, (int, np.integer)) for label in labels)
    return "integer" if whole and not all(map(_fits_a_float, labels)) else ""


def saved_classes(model: _core.Model) -> NDArray[Any]:
    """The classes of a model from a file, sorted, in the type that `type_to_save` gave."""
    classes = classes_of(model.classes())
    if model.label_type == "integer":
        whole = sorted(map(int, classes))
        return np.array(whole, np.int64 if max(map(abs, whole)) < 2**63 else object)
    dtype = {"boolean": "bool", "date": "datetime64"}.get(model.label_type)
    return classes if dtype is None else np.sort(classes.astype(dtype))


def decode(labels: _core.Labels) -> NDArray[Any] | None:
    """An unlabelled row has NaN among numbers, and None among text."""
    if not labels.classes:
        return None
    classes, codes = classes_of(labels), labels.codes
    if codes.min() < 0:
        classes = np.append(classes, np.nan) if labels.values else np.array([*labels.classes, None])
    return classes[codes]
