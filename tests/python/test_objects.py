"""AnnData, MuData, Arrow, Polars and columns of vectors go straight in."""

import anndata
import mudata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import cell_data, make_views


def test_an_anndata_brings_its_views_and_takes_the_results(tmp_path):
    cells = cell_data()
    arrays, kind = [cells.X, cells.obsm["protein"].to_numpy()], cells.obs.kind
    expected = vf.CCA(2).fit(arrays, kind.to_numpy())
    model = vf.CCA(2).fit(cells, kind[::-1])
    assert model.feature_names_ == [list(cells.var_names), list(cells.obsm["protein"])]
    vf.annotate(cells, model)
    assert_allclose(cells.obsm["X_viewfold"], expected.transform(arrays))
    assert_array_equal(cells.obs.viewfold_predicted, expected.predict(arrays))
    assert_allclose(cells.obsm["viewfold_probabilities"], expected.predict_proba(arrays))
    assert vf.Views(cells).names == ["X", "protein"]  # results are no views
    assert vf.evaluate(cells, "cca", y=kind, repeats=1) is not None

    model = vf.CCA(2, views=["counts", "X_pca"]).fit(cells)
    model.save(tmp_path / "m.npz")
    expected = vf.CCA(2).fit_transform([cells.layers["counts"], cells.obsm["X_pca"]])
    for fitted in (model, vf.load_model(tmp_path / "m.npz")):
        assert_allclose(fitted.transform(cells[:, ::-1]), expected, atol=1e-9)
    with pytest.raises(ValueError, match="no matrix 'adt'.*protein"):
        vf.CCA(views=["X", "adt"]).fit(cells)
    with pytest.raises(ValueError, match="split the data first"):
        vf.evaluate(cells, [model], y=kind)
    assert vf.Views.split(cells, model.views).names == ["counts", "X_pca"]


def test_a_view_under_another_name_is_not_taken_for_absent():
    cells = cell_data()
    model = vf.CCA(2).fit({"rna": cells, "protein": cells.obsm["protein"]})
    with pytest.raises(ValueError, match="no matrix 'rna'.*no view 'X'"):
        model.transform(cells)
    model, without = vf.CCA(2).fit(cells), anndata.AnnData(cells.X, var=cells.var)
    assert_allclose(model.transform(without), model.transform([cells.X, None]))


def test_annotate_finds_the_covariates_in_obs():
    cells = cell_data()
    model = vf.CCA(2).fit(cells, covariates=cells.obs[["donor"]])
    vf.annotate(cells, model)
    assert_allclose(cells.obsm["X_viewfold"], model.transform(cells, covariates=cells.obs.donor))


def test_modalities_are_paired_by_cell():
    rna = cell_data()
    protein = anndata.AnnData(rna.obsm["protein"][::-1])
    expected = vf.CCA(2).fit_transform(rna)
    assert_allclose(vf.CCA(2).fit_transform([rna, protein]), expected)
    with mudata.set_options(pull_on_update=False):
        both = mudata.MuData({"rna": rna, "prot": protein})
        partial = mudata.MuData({"prot": protein, "rna": rna[5:].copy()})
    vf.annotate(both, vf.CCA(2).fit(both))
    assert_allclose(both.obsm["X_viewfold"], expected)
    assert_array_equal(
        vf.Views(partial)["rna"].toarray(), rna[5:].to_df().reindex(partial.obs_names)
    )


@pytest.mark.parametrize("table", [pa.table, pl.DataFrame, pd.DataFrame])
def test_tables_of_numbers(table):
    (a, b), _ = make_views()
    left, right = (
        {f"{own}{at}": column for at, column in enumerate(view.T)}
        for own, view in zip("ab", (a, b), strict=True)
    )
    expected = vf.CCA(2).fit_transform([a, b])
    model = vf.CCA(2).fit([table(left), table(right)])
    assert_allclose(model.transform(table(right | left)), expected, atol=1e-9)
    model = vf.CCA(2, views=[list(left), list(right)]).fit(table(right | left))
    assert_allclose(model.transform(table(left | right)), expected, atol=1e-9)


@pytest.mark.parametrize("table", [pa.table, pl.DataFrame, pd.DataFrame])
def test_columns_of_vectors(table):
    (a, b), y = make_views()
    data = table({"text": ["words"] * len(y), "old": list(a), "new": b.tolist(), "x": a[:, 0]})
    expected = vf.CCA(2).fit_transform([a, b])
    assert_allclose(vf.CCA(2).fit_transform(data), expected)
    assert_allclose(vf.CCA(2).fit_transform([data["old"], data["new"]]), expected)
    model = vf.CCA(1, views={"number": ["x"], "vector": "new"})
    assert_allclose(model.fit_transform(data), vf.CCA(1).fit_transform([a[:, :1], b]))
    assert_array_equal(
        vf.Views(table({"v": [[1, 2], None, [3, 4]]}))["v"], [[1, 2], [np.nan] * 2, [3, 4]]
    )
    assert_array_equal(vf.Views(table({"v": [[1.0, None]]}))["v"], [[1, np.nan]])
    with pytest.raises(ValueError, match="from 1 to 2 numbers"):
        vf.Views(table({"v": [[1.0, 2.0], [3.0]]}))
