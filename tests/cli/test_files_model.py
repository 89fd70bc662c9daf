"""Models that earlier releases saved, and the manual's NumPy code for applying one."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import viewfold as vf

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
SAVED = ["1-linear", "1-kernel", "2-linear", "2-features"]


def numbers(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def documented_transform(path, function="transform"):
    page = (ROOT / "docs" / "model-file.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)  # noqa: S102
    with np.load(FIXTURES / "new.npz") as data:
        return names[function](path, [data["left"], data["right"]])


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_model_gives_its_saved_results(cli, tmp_path, name):
    model = FIXTURES / f"model-{name}.npz"
    cli("transform -o e.csv", model, FIXTURES / "new.npz")
    cli("predict -o p.csv", model, FIXTURES / "new.npz")
    expected = numbers(FIXTURES / f"embedding-{name}.csv")
    np.testing.assert_allclose(numbers(tmp_path / "e.csv"), expected, atol=1e-10)
    np.testing.assert_allclose(documented_transform(model), expected, atol=1e-10)
    assert (tmp_path / "p.csv").read_text() == (FIXTURES / f"predicted-{name}.csv").read_text()


@pytest.mark.filterwarnings("ignore:the file holds")
@pytest.mark.parametrize("name", ["1-linear", "1-kernel"])
def test_a_format_1_model_is_whole_after_saving_it_again(name, tmp_path):
    model = vf.load_model(FIXTURES / f"model-{name}.npz")
    assert model.head == "knn"
    model.save(tmp_path / "again.npz")
    with np.load(FIXTURES / f"model-{name}.npz") as old, np.load(tmp_path / "again.npz") as new:
        before, after = (json.loads(each["viewfold_model"].item()) for each in (old, new))
        for array in set(old.files) - {"viewfold_model"}:
            np.testing.assert_array_equal(new[array], old[array], strict=True)
    assert (before.pop("format"), after["format"]) == (1, 2)
    assert before.pop("settings").items() <= after["settings"].items()
    for view, migrated in zip(before.pop("views"), after["views"], strict=True):
        assert view.items() <= migrated.items()
    assert before.items() <= after.items()


@pytest.mark.parametrize("method", ["raw", "mfedch", "kcca", "lda --fusion concat", "multikernel"])
def test_numpy_alone_gives_the_probabilities(cli, tmp_path, method):
    cli(f"fit --method {method} -o m.npz", FIXTURES / "train.npz")
    cli("predict m.npz --probabilities -o p.npz", FIXTURES / "new.npz")
    found = documented_transform(tmp_path / "m.npz", "probabilities")
    np.testing.assert_allclose(found, np.load(tmp_path / "p.npz")["probabilities"], atol=1e-9)


@pytest.mark.parametrize(
    "method",
    [
        "raw",
        "mfedch",
        "kcca",
        "pls --set fusion=concat",
        "multikernel --kernel gaussian --preprocess sqrt_tfidf,log",
    ],
)
def test_numpy_alone_applies_a_new_model(cli, tmp_path, method):
    cli(f"fit --method {method} -o m.npz", FIXTURES / "train.npz")
    cli("transform m.npz -o e.npy", FIXTURES / "new.npz")
    found = documented_transform(tmp_path / "m.npz")
    np.testing.assert_allclose(found, np.load(tmp_path / "e.npy"), atol=1e-9)
