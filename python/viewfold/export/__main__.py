"""Writes a model's map from its views to the embedding as ONNX or safetensors."""

import argparse
import sys
from pathlib import Path

from .. import load_model


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m viewfold.export", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help=".onnx or .safetensors")
    parser.add_argument("--view", help="by default all of them, fused")
    given = parser.parse_args(arguments)
    try:
        load_model(given.model).export(given.output, given.view)
    except (OSError, ValueError, ImportError) as error:
        parser.exit(2, f"error: {error}\n")
    print(f"wrote {given.output}", file=sys.stderr)


if __name__ == "__main__":
    main()
