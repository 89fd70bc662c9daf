"""Models that earlier releases saved, and the manual's NumPy code for applying one."""

import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
SAVED = ["1-linear", "1-kernel"]


def numbers(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def documented_transform(path):
    page = (ROOT / "docs" / "model-file.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)  # noqa: S102
    with np.load(FIXTURES / "new.npz") as data:
        return names["transform"](path, [data["left"], data["right"]])


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_model_gives_its_saved_results(cli, tmp_path, name):
    model = FIXTURES / f"model-{name}.npz"
    cli("transform -o e.csv", model, FIXTURES / "new.npz")
    cli("predict -o p.csv", model, FIXTURES / "new.npz")
    expected = numbers(FIXTURES / f"embedding-{name}.csv")
    np.testing.assert_allclose(numbers(tmp_path / "e.csv"), expected, atol=1e-10)
    np.testing.assert_allclose(documented_transform(model), expected, atol=1e-10)
    assert (tmp_path / "p.csv").read_text() == (FIXTURES / f"predicted-{name}.csv").read_text()


@pytest.mark.parametrize("method", ["raw", "mfedch", "kcca", "pls --set fusion=concat"])
def test_numpy_alone_applies_a_new_model(cli, tmp_path, method):
    cli(f"fit --method {method} -o m.npz", FIXTURES / "train.npz")
    cli("transform m.npz -o e.npy", FIXTURES / "new.npz")
    found = documented_transform(tmp_path / "m.npz")
    np.testing.assert_allclose(found, np.load(tmp_path / "e.npy"), atol=1e-9)
