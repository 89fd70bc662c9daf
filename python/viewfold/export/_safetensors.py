"""Each view's map as the weight and bias of a linear layer."""

import numpy as np
from safetensors.numpy import save

from .. import _core


def to_bytes(model: _core.Model, views: list[_core.ViewModel]) -> bytes:
    tensors = {}
    for view in views:
        if (
            view.preprocessor.step != "none"
            or view.landmarks.size
            or view.frequencies.size
            or not view.weights.size
        ):
            raise ValueError(
                f"safetensors holds only a linear layer, and the map of view {view.name!r} is not "
                "one; export to .onnx"
            )
        weights = view.preprocessor.scale[:, None] * view.weights
        prefix = f"{view.name}." if len(views) > 1 else ""
        tensors[f"{prefix}weight"] = np.ascontiguousarray(weights.T, np.float32)
        tensors[f"{prefix}bias"] = (-view.preprocessor.mean @ weights).astype(np.float32)
    fusion = "concat" if model.concatenates else "sum"
    return save(tensors, {"method": model.method, "unit_rows": model.unit_rows, "fusion": fusion})
