""".h5ad and .h5mu, through anndata and mudata."""

import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas

from ._cells import annotations, assays_by_modality
from ._files import replacing
from ._parts import Array, Parts, Result, Texts, from_pandas


def _unpacked_size(path: Path) -> int:
    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
    return sum(sizes)


def _add_obs(parts: Parts, data: Any, part: str) -> None:
    parts.start(part)
    columns = [(str(name), from_pandas(column)) for name, column in data.obs.items()]
    parts.table([("", Texts.of(map(str, data.obs_names.tolist()))), *columns], data.n_obs)


def read(path: Path, parts: Parts) -> None:
    parts.require_room(_unpacked_size(path))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of old layouts and coming changes, which are no fault
        if path.suffix.lower() == ".h5mu":
            import mudata

            data = mudata.read_h5mu(path)
        else:
            data = anndata.read_h5ad(path)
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
