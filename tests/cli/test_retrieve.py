"""viewfold search, and transform --to."""

import io

import numpy as np
import pandas as pd
import viewfold as vf


def test_search_gives_what_python_does(cli, toy, tmp_path):
    cli("fit a.npy b.npy --method cca -o model.npz")
    model = vf.load_model(tmp_path / "model.npz")
    rows, scores = model.search({"a": toy.views[0]}, {"b": toy.views[1]}, k=3)
    line = "search model.npz --query a=a.npy --index b=b.npy -k 3"
    table = pd.read_csv(io.StringIO(cli(line).stdout))
    assert table["query"].tolist() == np.repeat(np.arange(80), 3).tolist()
    assert table["rank"].tolist() == [1, 2, 3] * 80
    assert table["row"].tolist() == rows.ravel().tolist()
    np.testing.assert_allclose(table["score"], scores.ravel(), rtol=1e-6)
    cli(f"{line} -o found.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "found.npz")["rows"], rows, strict=True)
    assert "is an input" in cli(f"{line} -o b.npy", status=2).stderr


def test_search_names_the_rows_that_have_names(cli, toy, tmp_path):
    names = [f"item, {row}" for row in range(80)]
    for name, view in zip("ab", toy.views, strict=False):
        frame = pd.DataFrame(view, pd.Index(names, name="id")).add_prefix(name)
        frame.to_csv(tmp_path / f"{name}.csv")
    cli("fit a.csv b.csv --method cca -o model.npz")
    table = pd.read_csv(
        io.StringIO(cli("search model.npz --query a.csv --index a.csv -k 1").stdout)
    )
    assert table["query"].tolist() == table["row"].tolist() == names


def test_transform_to_a_view_keeps_float32(cli, toy, tmp_path):
    cli("fit a.npy b.npy -o model.npz")
    np.save(tmp_path / "q.npy", toy.views[0].astype(np.float32))
    cli("transform model.npz a=q.npy --to b -o mapped.npy")
    expected = vf.load_model(tmp_path / "model.npz").predict_view(
        {"a": np.load(tmp_path / "q.npy")}, "b"
    )
    np.testing.assert_array_equal(np.load(tmp_path / "mapped.npy"), expected, strict=True)
    assert (
        "no view 'z'; the model has a, b"
        in cli("transform model.npz a.npy --to z", status=2).stderr
    )
