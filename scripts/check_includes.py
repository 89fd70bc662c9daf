"""Checks that each folder of src/ includes only those before it, and the program none of them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORDER = [
    *("base", "linalg", "data", "graph", "archive", "model", "training", "heads"),
    *("spectral", "contrastive", "gfa", "multikernel", "sparse", "fit", "permutation"),
    *("retrieval", "cluster", "evaluate", "interpret", "report", "io"),
]


def findings(path: Path, allowed: list[str]) -> list[str]:
    included = re.findall(r'^#include "((\w+)/[^"]*)"', path.read_text(), re.MULTILINE)
    return [
        f"{path.relative_to(ROOT)} may not include {header}"
        for header, folder in included
        if folder != "viewfold" and folder not in allowed
    ]


def main() -> int:
    folders: dict[Path, list[str]] = {ROOT / "include": [], ROOT / "cli": [], ROOT / "examples": []}
    for folder in (ROOT / "src").iterdir():
        if folder.name not in ORDER:
            sys.exit(f"src/{folder.name} needs a place in {Path(__file__).name}")
        folders[folder] = ORDER[: ORDER.index(folder.name) + 1]
    lines = [
        line
        for folder, allowed in folders.items()
        for path in sorted(folder.rglob("*.[ch]pp"))
        for line in findings(path, allowed)
    ]
    print("\n".join(lines) or "includes: in order")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
