"""What the program makes of identifiers, and where it writes sample names."""

import json

import numpy as np
import pandas as pd
import pytest


def test_a_patient_is_never_on_both_sides_of_a_fold(cli, tmp_path):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(50), 4)
    visits = random.normal(size=(50, 8))[who] + 0.05 * random.normal(size=(200, 8))
    table = pd.DataFrame(visits).add_prefix("g")
    table.assign(patient_id=who, dx=random.choice(["a", "b"], 50)[who]).to_csv(tmp_path / "t.csv")
    data = "t.csv:g0-g3 t.csv:g4-g7 --labels dx --method pca"

    assert "groups: t.csv, column 10" in cli(f"evaluate {data} --save-splits s.csv").stderr
    splits = pd.read_csv(tmp_path / "s.csv").filter(like="split")
    assert (splits.groupby(who).nunique() == 1).all(axis=None)
    cli(f"evaluate {data} --groups none --save-splits s.csv")
    assert (pd.read_csv(tmp_path / "s.csv").split1.groupby(who).nunique() > 1).any()

    def search(*more):
        return json.loads(cli(f"tune {data} --format json --repeats 1", *more).stdout)["trials"]

    assert search() == search("--groups", "patient_id") != search("--groups", "none")


@pytest.fixture
def named(cli, toy, tmp_path):
    """Tables of the toy's first two views, and a model of them."""
    names = [f"S{row}" for row in range(80)]
    for name, view in zip("ab", toy.views, strict=False):
        pd.DataFrame(view, names).add_prefix(name).to_csv(tmp_path / f"{name}.csv")
    cli("fit a.csv b.csv --labels y.npy --method cca -o m.npz")
    return names


@pytest.mark.parametrize("command", ["transform", "transform --per-view", "predict"])
def test_the_names_beside_an_array_follow_it(cli, named, tmp_path, command):
    beside = tmp_path / "out.samples.csv"
    cli(f"{command} m.npz a.csv b.csv -o out.npy")
    assert beside.read_text().split() == ["sample", *named]
    pd.read_csv(tmp_path / "a.csv")[::-1].to_csv(tmp_path / "a.csv", index=False)
    cli(f"{command} m.npz a.csv b.csv -o out.npy")
    assert beside.read_text().split() == ["sample", *named[::-1]]
    cli(f"{command} m.npz a.npy b.npy -o out.npy")
    assert not beside.exists()


@pytest.mark.parametrize("command", ["transform", "predict"])
@pytest.mark.parametrize("text", ["sample,consent\nS0,yes\n", "sample\nS0\n"])
def test_a_file_of_the_users_is_never_replaced(cli, named, tmp_path, command, text):
    own = tmp_path / "study.samples.csv"
    own.write_text(text)
    assert own.name in cli(f"{command} m.npz a.csv b.csv -o study.npy", status=2).stderr
    assert not (tmp_path / "study.npy").exists()
    # A bare list of names would pass for those of the new rows.
    cli(f"{command} m.npz a.npy b.npy -o study.npy", status=0 if "," in text else 2)
    assert own.read_text() == text
