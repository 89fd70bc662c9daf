"""safetensors, through its own library."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from ._parts import Parts


def read(path: Path, parts: Parts) -> None:
    parts.start()
    with safe_open(path, framework="np") as file:
        for name in file.keys():  # noqa: SIM118  (it is no dict)
            if file.get_slice(name).get_dtype() == "BF16":
                import ml_dtypes  # noqa: F401  (it gives NumPy the type, and is slow to load)

                parts.variable(name, file.get_tensor(name).astype(np.float32))
            else:
                parts.variable(name, file.get_tensor(name))
