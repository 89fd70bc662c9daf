"""The machinery of experiments/, on a stand-in data folder of tiny synthetic sets."""

import numpy as np
import pytest
import viewfold as vf
from PIL import Image
from scipy.io import savemat
from scipy.spatial.distance import pdist
from sklearn.neighbors import KNeighborsClassifier

from experiments import best_on_test, sweeps, tables
from experiments.__main__ import EXPERIMENTS, main
from experiments.data import Folder
from experiments.dclmp import estimator
from experiments.study import TEST, TRAIN, Study, Tuned


def two_views(labels, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(labels.max() + 1, 12))
    rows = 1000 * (centres[labels] + 1.5 * random.normal(size=(len(labels), 12)))
    return rows[:, :6], rows[:, 6:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    labels = np.repeat([1, 2, 3], 24)
    np.savez(root / "adni.npz", **dict(zip(["mri", "pet"], two_views(labels))), labels=labels)
    np.savez(root / "orl-networks.npz", **dict(zip("ab", two_views(labels))), labels=labels)

    cell = np.empty((1, 2), object)
    cell[0, 0], cell[0, 1] = two_views(labels)
    (root / "mfedch-paper").mkdir()
    savemat(root / "mfedch-paper/Yale_train4.mat", {"Xpc": cell, "Y": labels[:, None]})

    ages = np.tile(np.arange(20, 26), 15)
    views = dict(zip(["bif", "hog"], two_views(ages)))
    np.savez(root / "agedb.npz", **views, age=ages, person=np.repeat(np.arange(15), 6))

    random = np.random.default_rng(0)
    for name, shape in [("beach", (12, 18, 3)), ("bus", (18, 12, 3))]:
        (root / "corel-1k" / name).mkdir(parents=True)
        for at in range(22):
            picture = Image.fromarray(random.integers(256, size=shape, dtype=np.uint8))
            picture.save(root / "corel-1k" / name / f"{at}.jpg")
    return root


@pytest.fixture
def study(folder, tmp_path):
    return Study(Folder(folder), tmp_path / "runs")


def one(study, name):
    return next(study.present([name]))


def test_every_experiment_runs_and_then_resumes_without_fitting(folder, tmp_path, monkeypatch):
    command = [str(folder), "--out", str(tmp_path), "--repeats", "1"]
    assert main(command) == 0
    pages = {name: (tmp_path / f"{name}.md").read_text() for name in EXPERIMENTS}
    for name, title in [("combination", "Corel-1k"), ("dclmp", "ADNI"), ("age", "AgeDB")]:
        assert title in pages[name]
    for name, page in pages.items():
        own = {"clustering": ["k-means on raw"], "absent": ["auto"], "unlabelled": ["auto"]}
        yardsticks = own.get(name, ["raw", "pca", "lda"])
        assert all(f"| {yardstick} |" in page for yardstick in yardsticks)
        assert "nan" not in page
    assert "| 79.62 |" in pages["mfedch"]

    monkeypatch.delattr(vf, "evaluate")
    monkeypatch.delattr(vf, "cluster")
    assert main(command) == 0
    assert pages == {name: (tmp_path / f"{name}.md").read_text() for name in EXPERIMENTS}


def test_a_folder_without_data_is_an_error(tmp_path, capsys):
    assert main([str(tmp_path), "--out", str(tmp_path / "out")]) == 2
    assert "docs/reproducing.md" in capsys.readouterr().err


def test_a_small_class_is_named(study):
    with pytest.raises(ValueError, match="ADNI needs more than 24 rows .* class 1 has 24"):
        study.drawn(one(study, "ADNI"), 24, repeats=1)


def test_draws_have_the_size_asked_for_and_differ(study):
    data = study.drawn(one(study, "ADNI"), 4, repeats=3, most_tested=10)
    for roles in data.splits.T:
        assert np.unique(data.labels[roles == TRAIN], return_counts=True)[1].tolist() == [4, 4, 4]
        assert np.sum(roles == TEST) == 10
    assert len(np.unique(data.splits == TRAIN, axis=1).T) == 3


def test_stored_splits_serve_their_own_size_only(study):
    data = study.drawn(one(study, "ADNI"), 4, repeats=3)
    data.splits = data.splits[:, ::-1]
    assert np.array_equal(study.drawn(data, 4, repeats=3).splits, data.splits)
    assert np.sum(study.drawn(data, 6, repeats=3).splits == TRAIN) == 3 * 3 * 6


def test_nobody_is_on_both_sides_and_a_share_keeps_the_test_rows(study):
    whole, half = (study.by_person(one(study, "AgeDB"), share) for share in (1, 0.5))
    assert np.array_equal(whole.splits == TEST, half.splits == TEST)
    assert np.all(np.sum(whole.splits == TEST, axis=1) == 1)
    for roles in half.splits.T:
        trained, tested = (set(half.groups[roles == role]) for role in (TRAIN, TEST))
        assert (len(trained), len(tested), trained & tested) == (6, 3, set())


def test_other_data_or_options_are_not_answered_from_an_earlier_run(study):
    data = study.drawn(one(study, "ADNI"), 8, repeats=2)
    for change in (lambda: None, lambda: np.random.default_rng(0).shuffle(data.labels)):
        change()
        for width, knn in [(1, 1), (3, 1), (3, 5)]:
            method = {"pca": vf.PCA(n_components=width)}
            fresh = vf.evaluate(data, method, metrics="accuracy", knn=knn).to_dict()
            kept = study.measure(data, method, knn=knn)["pca"]
            assert kept.result == fresh["comparisons"][0]["results"][1]


def test_tuning_sees_the_training_rows_alone(study):
    data = study.drawn(one(study, "ADNI"), 8, repeats=1)
    train, test = (np.flatnonzero(data.splits[:, 0] == role) for role in (TRAIN, TEST))
    model = vf.tune(data.views[train], data.labels[train], "cca", folds=3, repeats=1)
    vote = KNeighborsClassifier(1).fit(model.transform(data.views[train]), data.labels[train])
    expected = vote.score(model.transform(data.views[test]), data.labels[test])
    assert study.measure(data, {"cca": Tuned("cca")})["cca"].mean() == pytest.approx(expected)


def test_best_on_test_is_the_maximum_over_widths_and_settings(study):
    data = study.drawn(one(study, "ADNI"), 8, repeats=2)
    variants = best_on_test.varied(vf.CCA, "shrinkage", [0.01, 0.9])
    refused = vf.CCA(n_components=99)
    rows = best_on_test.measure(study, data, {"cca": [refused, *variants]}, [2, 4])["cca"]
    separate = [
        study.measure(data, {"cca": vf.CCA(n_components=width, shrinkage=shrinkage)})["cca"].mean()
        for width in (2, 4, 6)
        for shrinkage in (0.01, 0.9)
    ]
    assert best_on_test.best(rows) == pytest.approx(max(separate))
    assert tables.cell(rows[0].score()) == "-"


def test_the_ablation_of_the_within_class_scatter_removes_nothing_else():
    """A class of two equal rows has no such scatter, so the ablation can only rescale."""
    labels = np.repeat(np.arange(20), 2)
    views = [view[labels] for view in two_views(np.arange(20))]
    ablated = sweeps.ABLATIONS["cdclmp, no within-class scatter"].fit_transform(views, labels)
    whole = estimator("cdclmp").fit_transform(views, labels)
    a, b = pdist(ablated), pdist(whole)
    assert a / a.max() == pytest.approx(b / b.max(), abs=1e-5)


def test_gain_is_paired():
    before, after = {"values": [0.5, 0.7, 0.9]}, {"values": [0.51, 0.72, 0.93]}
    assert tables.gain(before, after) == "+2.0 ± 0.6"
