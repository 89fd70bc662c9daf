"""A cohort with missing cells, views and labels, and with a confounder, from files."""

import json

import numpy as np
import pandas as pd
import pytest
import viewfold as vf

DATA = "a.csv b.tsv --join outer"


@pytest.fixture
def cohort(toy, tmp_path):
    """Samples 0 to 9 lack a, 70 to 79 lack b, and every fifth lacks its label."""
    names = pd.Index([f"P{row}" for row in range(80)], name="id")
    age = np.random.default_rng(0).normal(60, 9, 80)
    a, b = (
        pd.DataFrame(view + age[:, None] / 3, names).add_prefix(name)
        for name, view in zip("ab", toy.views, strict=False)
    )
    a.iloc[20, 1] = b.iloc[21, 2] = np.nan
    a[10:].to_csv(tmp_path / "a.csv", na_rep="NA")
    b[:70].to_csv(tmp_path / "b.tsv", sep="\t")
    kind = np.where(np.arange(80) % 5 == 0, None, np.array(list("wxyz"))[toy.labels])
    about = pd.DataFrame({"kind": kind, "age": age, "site": list("ST") * 20 + ["U"] * 40}, names)
    about.to_csv(tmp_path / "about.csv")
    return a, b, about


def test_fit_inspect_and_predict_keep_every_sample(cli, cohort, toy, tmp_path):
    for said in (
        cli(f"fit {DATA} --labels about.csv:kind -m gfa -o model.npz"),
        cli(f"inspect {DATA}"),
        cli("inspect model.npz"),
    ):
        assert (said.stdout + said.stderr).count("10 of 80") == 2
    cli(f"predict model.npz {DATA} -o predicted.csv")
    found = pd.read_csv(tmp_path / "predicted.csv", index_col=0).loc[cohort[2].index]
    frames = {"a": cohort[0][10:], "b": cohort[1][:70]}
    frames = {name: frame.reindex(found.index) for name, frame in frames.items()}
    assert list(found.predicted) == list(vf.load_model(tmp_path / "model.npz").predict(frames))
    assert (found.predicted == np.array(list("wxyz"))[toy.labels]).mean() > 0.5  # chance is 0.25


@pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")
def test_impute_writes_what_python_gives(cli, cohort, tmp_path):
    cli(f"impute {DATA} -o whole.csv")
    data = vf.load(tmp_path / "a.csv", tmp_path / "b.tsv", join="outer")
    expected = vf.GFA().fit(data).impute(data.views)
    found = pd.read_csv(tmp_path / "whole.csv", index_col=0)
    assert list(found.columns) == [*cohort[0].columns, *cohort[1].columns]
    np.testing.assert_allclose(found.loc[data.views.index], np.hstack(expected), rtol=1e-9)


def test_a_model_removes_its_covariates_from_new_rows(cli, cohort, tmp_path):
    cli(f"fit {DATA} --covariates about.csv:age,site -m pls -o model.npz")
    assert "covariate 'age'" in cli(f"transform model.npz {DATA}", status=2).stderr
    cli(f"transform model.npz {DATA} --covariates about.csv:age,site -o fused.csv")
    fused = pd.read_csv(tmp_path / "fused.csv", index_col=0)
    assert fused.corrwith(cohort[2].age).abs().max() < 0.1


def test_permute_agrees_with_python(cli, cohort, tmp_path):
    found = json.loads(cli(f"permute {DATA} --covariates about.csv:age --json").stdout)
    data = vf.load(tmp_path / "a.csv", tmp_path / "b.tsv", join="outer")
    expected = vf.cca_permutation_test(data, covariates=cohort[2][["age"]])
    assert found["n_samples"] == 60
    assert found["p_values"] == list(expected.p_values)
    assert found["p_values"][0] < 0.01
    assert "20 samples that lack a view" in cli(f"permute {DATA}").stdout


def test_the_leukaemia_files_reach_predictions_with_every_patient(cli, shared_data, tmp_path):
    drug, gene, protein = (
        shared_data / "cll" / n for n in ("drug.tsv", "gene.csv", "protein.tsv.gz")
    )
    cli("tune -m auto --join outer --labels IGHV -o model.npz", drug, gene, protein)
    cli("predict model.npz --join outer -o predicted.csv", drug, gene, protein)
    assert len(pd.read_csv(tmp_path / "predicted.csv")) == 277
