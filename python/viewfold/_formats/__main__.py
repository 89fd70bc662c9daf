"""The program's way in: FOLDER read FILE BYTES SELECTOR..., or FOLDER write FILE.

Arrays pass through FOLDER as POSITION.NAME.npy, and so does the reason for a refusal. Those to write
are the samples' names, and then the key, values and columns of each result.
"""

import signal
import sys
from pathlib import Path

import numpy as np

from . import read, write
from ._parts import Result


def main(folder: Path, command: str, path: Path, more: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a partial file is removed
    try:
        if command == "read":
            for at, (name, array) in enumerate(read(path, float(more[0]), more[1:])):
                np.save(folder / f"{at:08}.{name}.npy", array)
        else:
            samples, *arrays = map(np.load, sorted(folder.glob("*.npy")))
            results = [
                Result(key.item(), values, columns.tolist())
                for key, values, columns in zip(*(arrays[at::3] for at in range(3)), strict=True)
            ]
            write(path, results, samples if len(samples) else None)
    except (ValueError, ImportError, OSError) as error:
        # The program names the file itself.
        (folder / "refusal").write_text(str(error).removeprefix(f"{path}: "), errors="replace")
        return 2
    return 0


sys.exit(main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), sys.argv[4:]))
