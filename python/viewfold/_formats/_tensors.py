"""safetensors, through its own library."""

from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open

from ._parts import Parts


def read(path: Path, parts: Parts) -> None:
    parts.start()
    with safe_open(path, framework="np") as file:
        for name in file.keys():  # noqa: SIM118  (it is no dict)
            array = file.get_tensor(name)
            parts.variable(
                name, array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array
            )
