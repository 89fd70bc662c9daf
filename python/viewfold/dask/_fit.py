"""Fits from the workers' sums, and transforms chunk by chunk."""

import copy
from functools import cache, partial, reduce
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from .. import _core, _labels
from .._auto import Auto
from .._estimator import Estimator
from .._run import run_with, warn_unless_converged
from .._views import Views
from ._chunks import ArraysLike, Chunked, as_column, reduced

E = TypeVar("E", bound=Estimator)
Moments = tuple[_core.PartialFit, Any]
Answer = tuple[float, Any]


def fit(estimator: E, views: ArraysLike, y: Any = None) -> E:
    """Fits `estimator` in place, with the result of its own ``fit``, and returns it.

    It must be MFEDCH or have ``partial_fit``. Each task runs on ``n_jobs`` threads, one by default,
    since Dask already runs a task per core.
    """
    info = estimator._info
    if isinstance(estimator, Auto):
        raise TypeError("Auto needs all the rows in one place; name a method")
    if not info.from_moments and info.name != "mfedch":
        able = ", ".join(["mfedch", *(m.name for m in _core.methods() if m.from_moments)])
        raise ValueError(
            f"{info.name} needs all the rows in one place; these can be distributed: {able}"
        )
    if info.needs_labels and y is None:
        raise ValueError(f"{info.name} needs labels; give y, with a class for each row")
    data, n_jobs = Chunked.of(views), estimator.n_jobs or 1
    settings = _core.resolve_settings(info.name, estimator._settings(data.names))
    if any(array is None for array in data.arrays):
        raise ValueError("a view is absent; fitting needs every view")
    moments, classes = _moments(data, y, str(settings["preprocess"]), n_jobs)
    run = run_with(estimator.n_jobs, estimator.verbose)
    if info.from_moments:
        return estimator._adopt(moments.fit(info.name, settings, run), classes)

    # Dealt on the first request, so that settings which the driver refuses cost no shuffle.
    blocks, held = cache(partial(_deal, data, settings)), cache(data.persisted)

    def ask(request: Any) -> Answer:
        shared, (dealt, groups) = dask.delayed(request, traverse=False), blocks()
        parts = [
            dask.delayed(_answer)(shared, piece, sizes, n_jobs)
            for piece, sizes in zip(dealt.pieces(), groups, strict=True)
        ]
        total: Answer = reduced(parts, _added)
        return total

    def fetch(rows: Any) -> list[_core.View]:
        return Views(list(da.compute(*(array[rows] for array in held().arrays))))._native()

    model = _core.fit_mfedch_remotely(moments, settings, ask, sum(data.sizes), fetch, run)
    warn_unless_converged(model)
    return estimator._adopt(model, classes)


def transform(estimator: Estimator, views: ArraysLike) -> Any:
    """The fused embedding as a lazy Dask array, for a model of any method."""
    data = Chunked.of(views)
    no_rows = [None if a is None else np.empty((0, a.shape[1]), a.dtype) for a in data.arrays]
    worker = copy.copy(estimator).set_params(n_jobs=estimator.n_jobs or 1, verbose=0)
    empty = _embed(worker, no_rows, data.names)
    shared = dask.delayed(worker, traverse=False)
    return da.concatenate(
        [
            da.from_delayed(
                dask.delayed(_embed)(shared, piece, data.names), (rows, empty.shape[1]), empty.dtype
            )
            for piece, rows in zip(data.pieces(), data.sizes, strict=True)
        ]
    )


def _embed(estimator: Estimator, arrays: list[Any], names: list[str]) -> Any:
    return np.asarray(estimator.transform(Views(arrays, names)))


def _moments(data: Chunked, y: Any, preprocess: str, n_jobs: int) -> Moments:
    labels: Any = [None] * len(data.sizes)
    if y is not None:
        y = as_column(y)
        if y.shape != (sum(data.sizes),):
            raise ValueError(
                f"y has shape {y.shape} for {sum(data.sizes)} rows; give one label per row"
            )
        labels = y.rechunk((data.sizes,)).to_delayed()
    firsts = np.cumsum([0, *data.sizes[:-1]]).tolist()
    parts = [
        dask.delayed(_chunk_moments)(piece, data.names, own, preprocess, first, n_jobs)
        for piece, own, first in zip(data.pieces(), labels, firsts, strict=True)
    ]
    total: Moments = reduced(parts, _merged)
    return total


def _chunk_moments(
    arrays: list[Any], names: list[str], y: Any, preprocess: str, first: int, n_jobs: int
) -> Moments:
    try:
        views = Views(arrays, names)
        labels, classes = _labels.encode(y, views)
        return _core.PartialFit(preprocess, first).added(
            views._native(), labels, run_with(n_jobs)
        ), classes
    except ValueError as error:
        raise ValueError(f"in the chunk after the first {first} rows: {error}") from None


def _merged(*parts: Moments) -> Moments:
    moments, classes = zip(*parts, strict=True)
    known = [own for own in classes if own is not None]
    seen = _labels.distinct(np.concatenate(known))[0] if known else None
    return reduce(_core.PartialFit.merged, moments), seen


def _deal(data: Chunked, settings: dict[str, Any]) -> tuple[Chunked, list[list[int]]]:
    """Shuffles the rows, once, into chunks of whole blocks: the blocks of a fit in one process."""
    order, sizes = _core.plan_blocks(sum(data.sizes), settings["batch_size"], settings["seed"])
    groups = [group.tolist() for group in np.array_split(sizes, min(len(sizes), len(data.sizes)))]
    return data.recut([sum(group) for group in groups], order).persisted(), groups


def _answer(request: Any, arrays: list[Any], sizes: list[int], n_jobs: int) -> Answer:
    return _core.answer_blocks(request, Views(arrays)._native(), sizes, run_with(n_jobs))


def _added(*answers: Answer) -> Answer:
    return sum(loss for loss, _ in answers), sum(matrix for _, matrix in answers)
