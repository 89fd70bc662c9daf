""".h5ad and .h5mu, through anndata and mudata."""

import functools
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import anndata
import h5py
import numpy as np
import pandas

from ._cells import annotations, assays_by_modality
from ._files import replacing
from ._parts import Array, Parts, Result, Texts, from_pandas


class _Stored:
    """A matrix that is read only if it becomes a view."""

    def __init__(self, node: Any) -> None:
        self.to_memory = functools.cache(lambda: anndata.io.read_elem(node))


def _opened(file: Any) -> Any:
    """What ``assays_of`` needs of an AnnData. Layers, raw and graphs are often most of a file."""
    read_elem = anndata.io.read_elem
    obs, var, raw = read_elem(file["obs"]), read_elem(file["var"]), None
    if "raw/X" in file:
        raw = SimpleNamespace(X=_Stored(file["raw/X"]), var_names=read_elem(file["raw/var"]).index)
    return SimpleNamespace(
        obs=obs,
        obs_names=obs.index,
        var=var,
        var_names=var.index,
        X=_Stored(file["X"]) if "X" in file else None,
        obsm=read_elem(file["obsm"]) if "obsm" in file else {},
        layers={name: _Stored(node) for name, node in file.get("layers", {}).items()},
        raw=raw,
    )


def _unpacked_size(file: Any) -> int:
    sizes: list[int] = []
    file.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
    return sum(sizes)


def _add_obs(parts: Parts, data: Any, part: str) -> None:
    parts.start(part)
    columns = [(str(name), from_pandas(column)) for name, column in data.obs.items()]
    parts.table([("", Texts.of(map(str, data.obs_names.tolist()))), *columns], len(data.obs))


def _add_all(parts: Parts, data: Any) -> None:
    modalities = list(assays_by_modality(data))
    every = [assay for _, assays in modalities for assay in assays]
    wanted = parts.wanted(
        [own.name for own in every], (own.name for own in every if own.by_default)
    )
    for name, (own, assays) in zip(getattr(data, "mod", [""]), modalities, strict=True):
        _add_obs(parts, own, name)
        for assay in assays:
            if assay.name in wanted:
                parts.member(assay.name, assay.by_default, assay.values(), assay.features)
            else:
                parts.unread(assay.name)
        parts.member(f"{name}/obs".lstrip("/"), False)
    if hasattr(data, "mod"):
        _add_obs(parts, data, "obs")
        parts.member("obs", False)


def read(path: Path, parts: Parts) -> None:
    with h5py.File(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of old layouts and coming changes, which are no fault
        parts.require_room(_unpacked_size(file))
        if path.suffix.lower() == ".h5mu":
            import mudata

            _add_all(parts, mudata.read_h5mu(path))
        elif isinstance(file["obs"], h5py.Group):
            _add_all(parts, _opened(file))
        else:  # from before anndata 0.7
            _add_all(parts, anndata.read_h5ad(path))


def write(path: Path, results: Sequence[Result], samples: Array | None) -> None:
    """Adds to a copy of the file, so that all else in it keeps its very bytes."""
    with replacing(path) as temporary, warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        shutil.copyfile(path, temporary)
        with h5py.File(temporary, "r+") as file:
            obs = file["obs"]
            if not isinstance(obs, h5py.Group):
                raise Parts.Refusal("its layout is from before anndata 0.7; write it again first")
            has_categories = obs.attrs.get("encoding-version") == "0.2.0"
            names = np.asarray(anndata.io.read_elem(obs[obs.attrs["_index"]]), dtype=object)
            cells = pandas.Index(names, dtype=object)
            for place, key, values in annotations(results, samples, cells):
                if place not in file:
                    anndata.io.write_elem(file, place, {})
                if isinstance(values, pandas.Categorical) and not has_categories:
                    values = values.rename_categories(str).to_numpy(object, na_value="")
                anndata.io.write_elem(file[place], key, values)
                if place == "obs" and key not in (order := list(obs.attrs["column-order"])):
                    obs.attrs["column-order"] = [*order, key]
