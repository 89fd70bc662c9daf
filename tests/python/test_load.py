"""vf.load, over the library's readers."""

import gc

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_frames, make_views
from scipy import io, sparse


def test_tables_keep_their_names(tmp_path):
    (a, b), y = make_frames()
    y = y.map(dict(enumerate("wxyz"))).rename("kind")
    for name, table in (("a", a), ("b", b[::-1]), ("y", y)):
        table.to_csv(tmp_path / f"{name}.csv")
    data = vf.load({"genes": tmp_path / "a.csv"}, tmp_path / "b.csv", labels=tmp_path / "y.csv")
    assert (data.views.names, list(data.views.index)) == (["genes", "b"], list(a.index))
    assert_array_equal(data.views["b"], b)
    assert_array_equal(data.labels, y)

    model = vf.CDCLMP().fit(data.views, y[::-1])
    assert model.feature_names_[0] == list(a.columns)
    assert_allclose(model.transform([a, b]), vf.CDCLMP().fit_transform([a, b], y), atol=1e-9)
    assert vf.load(tmp_path / "a.csv", model=model).views.names == ["genes"]
    unnamed = vf.CDCLMP().fit([a, b], y)
    assert_allclose(unnamed.transform(data.views), model.transform(data.views), atol=1e-9)


def test_a_mat_file_with_a_sparse_view_and_samples_in_columns(tmp_path):
    (a, b), y = make_views()
    io.savemat(tmp_path / "d.mat", {"X1": a.T, "X2": sparse.csc_array(b.T), "gnd": y + 1})
    data = vf.load(tmp_path / "d.mat")
    assert_array_equal(data.labels, y + 1, strict=True)
    first, second = data.views
    del data
    gc.collect()
    assert_array_equal(first, a)
    assert_array_equal(second.toarray(), b)


def test_refusals_name_python_arguments(tmp_path):
    (tmp_path / "t.csv").write_text("0,1,2\n" + "1.5,2.5,3.5\n4.5,1.5,0.5\n" * 5)
    with pytest.raises(ValueError, match="header=True"):
        vf.load(tmp_path / "t.csv")
    assert vf.load(tmp_path / "t.csv", header=True).views.shape == (10, 3)
    for call in (vf.load, vf.load_model):
        with pytest.raises(ValueError, match="missing.npz"):
            call(tmp_path / "missing.npz")
    np.savez(tmp_path / "data.npz", x=np.eye(3))
    with pytest.raises(ValueError, match="model"):
        vf.load_model(tmp_path / "data.npz")
