"""Turns a folder of images, with a subfolder per class or none, into a file of views."""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from . import _DEFAULT_VIEWS, NETWORKS, VIEWS, load_folder


def _size(text: str) -> tuple[int, int]:
    height, _, width = text.lower().partition("x")
    if not (height.isdecimal() and (width or height).isdecimal()):
        raise argparse.ArgumentTypeError(f"write a size as 64x48 or 64, not {text!r}")
    return int(height), int(width or height)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m viewfold.images", description=__doc__)
    add = parser.add_argument
    add("folder")
    add("-o", "--output", required=True, type=Path, help="the .npz file to write")
    add(
        "--views",
        default=",".join(_DEFAULT_VIEWS),
        help=f"of {', '.join([*VIEWS, *NETWORKS])} (%(default)s)",
    )
    add("--size", type=_size, metavar="HEIGHTxWIDTH", help="resize every image")
    add("--grid", type=int, default=4, help="cells down and across (%(default)s)")
    add("--angle", type=float, default=90, help="of the rotated view, in degrees (%(default)s)")
    add("--noise", type=float, default=0.1, help="deviation, where white is 1 (%(default)s)")
    add("--seed", type=int, default=0, help="of the noise (%(default)s)")
    add("--threads", type=int, help="by default, every core")
    given = parser.parse_args(arguments)
    if given.output.suffix != ".npz" or not given.output.parent.is_dir():
        parser.error(f"{given.output} must end in .npz and lie in a folder that exists")
    try:
        data = load_folder(
            given.folder,
            given.views.split(","),
            size=given.size,
            grid=given.grid,
            angle=given.angle,
            noise=given.noise,
            random_state=given.seed,
            n_jobs=given.threads or None,
        )
        arrays: dict[str, Any] = dict(zip(data.views.names, data.views, strict=True))
        arrays["sample_names"] = data.views.index.astype(str)
        if data.labels is not None:
            arrays["labels"] = data.labels
        np.savez(archive := io.BytesIO(), **arrays)
        _core.write_bytes(given.output, archive.getvalue())
    except (ImportError, OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")
    print(*data.notes, f"wrote {given.output}: {data.views}", sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
