"""A model's map from its views to the embedding, in float32, for other runtimes."""

from os import PathLike
from pathlib import Path

from .. import _core


def write(model: _core.Model, path: str | PathLike[str], positions: list[int]) -> None:
    """Writes the map of the views at `positions`, in the format that the extension names."""
    first = model.views[0]
    if first.preprocessor.covariates:
        raise ValueError("a model with covariates cannot be exported; fit it on the residuals")
    if first.factors.weights.size and (
        len(positions) < len(model.views) or any(view.factors.binary for view in model.views)
    ):
        raise ValueError("GFA can be exported only with all its views, and none of them binary")
    extension = Path(path).suffix.lower()
    try:
        if extension == ".onnx":
            from ._onnx import to_bytes
        elif extension == ".safetensors":
            from ._safetensors import to_bytes
        else:
            raise ValueError(
                f"cannot export to {path}: end its name in .onnx or .safetensors, or use save for "
                "Viewfold's own file"
            )
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"export needs {error.name}; install viewfold[export]", name=error.name
        ) from None
    _core.write_bytes(path, to_bytes(model, [model.views[position] for position in positions]))
