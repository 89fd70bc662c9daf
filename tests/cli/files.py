"""Builds .mat files, and finds out what the program reads from a file."""

import json

import h5py
import numpy as np
import scipy.sparse

RANDOM = np.random.default_rng(0)
A = RANDOM.integers(0, 100, (12, 3)).astype(float)
B = RANDOM.normal(size=(12, 5))
Y = np.arange(12) % 3 + 1


def cell(*items):
    result = np.empty(len(items), dtype=object)
    for position, item in enumerate(items):
        result[position] = item
    return result


def store_v73(group, name, value):
    if scipy.sparse.issparse(value):
        node = group.create_group(name)
        node["data"], node["ir"], node["jc"] = (
            value.data,
            value.indices.astype("u8"),
            value.indptr.astype("u8"),
        )
        node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        kind = "double"
    elif isinstance(value, str):
        node = group.create_dataset(
            name, data=np.frombuffer(value.encode("utf-16le"), "u2")[:, None]
        )
        node.attrs["MATLAB_int_decode"] = np.int32(2)
        kind = "char"
    elif value.dtype == object:
        refs = group.file.require_group("#refs#")
        items = [store_v73(refs, f"{name}_{at}", item).ref for at, item in enumerate(value)]
        node = group.create_dataset(name, data=np.array(items, dtype=h5py.ref_dtype)[:, None])
        kind = "cell"
    else:
        node = group.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
        kind = {"float64": "double", "float32": "single"}.get(value.dtype.name, value.dtype.name)
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def save_v73(path, variables, edit=None):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store_v73(file, name, value)
        if edit:
            edit(file)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def shapes(cli, *words):
    found = json.loads(cli("inspect --json", *words).stdout)
    return found["n_samples"], found["n_classes"], [view["n_features"] for view in found["views"]]


def contents(cli, folder, *words):
    """The views side by side, and the labels, as they went into a model that learns nothing."""
    cli("fit --method raw --set scale=none --head knn -o raw.npz", *words)
    cli("transform raw.npz -o centred.npy", *words)
    with np.load(folder / "raw.npz") as model:
        about = json.loads(model["viewfold_model"].item())
        means = [model[f"view{at}_mean"] for at in range(len(about["views"]))]
        labels = [about["classes"][code] for code in model["reference_codes"]]
    return np.load(folder / "centred.npy") + np.concatenate(means), labels
