"""Prints each requirement of pyproject.toml, extras included, pinned to its lowest version."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
del project["optional-dependencies"]["networks"]  # the tests need no PyTorch
groups = [project["dependencies"], *project["optional-dependencies"].values()]
print(*sorted({each.replace(">=", "==") for group in groups for each in group if ">=" in each}))
