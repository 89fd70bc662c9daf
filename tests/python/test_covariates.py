"""Covariates are regressed out on the training rows, and the model applies that to new ones."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_views, with_holes
from scipy import sparse
from test_unlabelled import scores_of

pytestmark = pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")


def confounded(rows=150):
    views, labels = make_views(rows)
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"age": random.normal(50, 10, rows), "site": random.choice(["Bern", "Oslo", "Riga"], rows)}
    )
    design = pd.get_dummies(table).to_numpy(float)
    views = [view + design @ random.normal(size=(4, view.shape[1])) for view in views]
    return vf.Views(views), labels, table, design


@pytest.mark.parametrize("cls", [*CLASSES, vf.Auto])
def test_new_rows_do_not_change_with_a_covariates_effect(cls, tmp_path):
    views, labels, table, design = confounded(80)
    cls().fit(views[:60], labels[:60], covariates=table[:60]).save(tmp_path / "model.npz")
    model = vf.load_model(tmp_path / "model.npz")
    assert model.covariates_ == ["age", "site"]
    slopes = [np.linalg.lstsq(design[:60], view[:60])[0][0] for view in views]
    older = [view + 20 * slope for view, slope in zip(views, slopes, strict=True)]
    for answer in (model.transform, model.predict_proba):
        expected = answer(views, covariates=table)
        found = answer(older, covariates=table.assign(age=table.age + 20))
        assert_allclose(found, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_model_is_that_of_least_squares_residuals(form):
    views, _, table, design = confounded()
    left = vf.Views([v - design @ np.linalg.lstsq(design[:100], v[:100])[0] for v in views])
    views = vf.Views([form(view) for view in views])
    model = vf.CCA(3).fit(views[:100], covariates=table[:100])
    expected = vf.CCA(3).fit(left[:100]).transform(left)
    assert_allclose(model.transform(views, covariates=table), expected, atol=1e-8)


def test_with_holes_each_column_is_regressed_on_its_own_rows():
    views, _, table, design = confounded()
    views = with_holes(list(views))
    z = vf.Raw(scale="none").fit(views, covariates=table).transform_views(views, covariates=table)
    for column, found in zip(views[1].T, z[1].T, strict=True):
        seen = ~np.isnan(column)
        expected = column - design @ np.linalg.lstsq(design[seen], column[seen])[0]
        assert_allclose(found[seen], expected[seen], atol=1e-8)


def test_imputed_values_have_the_effects_put_back():
    whole, _, table, _ = confounded()
    views = with_holes(list(whole))
    found = vf.GFA().fit(views, covariates=table).impute(views, covariates=table)
    holes = np.isnan(views[0])
    assert np.abs(found[0] - whole.arrays[0])[holes].mean() < 1.5


def test_batches_that_are_numbered_each_lose_their_mean():
    views, _ = make_views(120)
    batch = np.arange(120) // 30
    views = [view + np.array([0, 9, -7, 3])[batch, None] for view in views]
    fused = vf.PCA().fit_transform(views, covariates=batch)
    assert_allclose(pd.DataFrame(fused).groupby(batch).mean(), 0, atol=1e-9)


def test_a_table_is_joined_by_its_index():
    views, _, table, _ = confounded()
    frames = [pd.DataFrame(view).rename(index="s{}".format) for view in views]
    table = table.rename(index="s{}".format)
    expected = vf.CCA().fit_transform(frames, covariates=table)
    assert_array_equal(vf.CCA().fit_transform(frames, covariates=table[::-1]), expected)


def test_what_cannot_be_removed_is_refused():
    views, _, table, _ = confounded()
    model = vf.CCA().fit(views, covariates=table)
    with pytest.raises(ValueError, match="fitted with the covariate 'age'"):
        model.transform(views)
    with pytest.raises(ValueError, match="'Graz', but in training it was one of Bern, Oslo, Riga"):
        model.transform(views, covariates=table.assign(site="Graz"))
    with pytest.raises(ValueError, match="identifies the rows"):
        vf.CCA().fit(views, covariates=[f"s{row}" for row in range(150)])
    with pytest.raises(ValueError, match="without covariates"):
        vf.CCA().fit(views).transform(views, covariates=table)


def test_evaluate_finds_nothing_where_only_a_covariate_tells_the_classes():
    random = np.random.default_rng(0)
    age = random.normal(size=200)
    views = [age[:, None] + random.normal(size=(200, d)) for d in (6, 9)]
    plain, adjusted = (
        vf.evaluate(views, "multikernel", y=age > 0, covariates=given) for given in (None, age)
    )
    assert np.mean([*scores_of(plain).values()]) > 0.85
    assert np.mean([*scores_of(adjusted).values()]) < 0.6
