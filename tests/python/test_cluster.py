"""Clustering, through Python and the program."""

import pickle

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn import datasets
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

METHODS = ["cluster", "uomvsc", "e2omvc"]
CLASSES = [vf.ConsensusClustering, vf.UOMvSC, vf.E2OMVC]


def blobs(sizes=(50, 40, 30), widths=(8, 12), apart=2, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = [apart * random.normal(size=(len(sizes), width)) for width in widths]
    return [own[y] + random.normal(size=own[y].shape) for own in centres], y


def accuracy(labels, y):
    counts = contingency_matrix(labels, y)
    return counts[linear_sum_assignment(-counts)].sum() / len(y)


@pytest.mark.parametrize("method", METHODS)
def test_clusters_are_numbered_by_falling_size(method):
    views, y = blobs()
    assert_array_equal(vf.cluster(views, 3, method=method), y)
    assert_array_equal(vf.cluster(views[1], 3, method=method), y)


def test_it_beats_k_means_on_the_halves_of_digits():
    X, y = datasets.load_digits(return_X_y=True)
    views = [X[:, :32], X[:, 32:]]
    plain = KMeans(10, n_init=3, random_state=0).fit_predict(X)
    assert accuracy(vf.cluster(views, 10), y) > max(0.84, accuracy(plain, y) + 0.05)


def test_curved_clusters_and_clusters_that_need_both_views():
    moons = [datasets.make_moons(400, noise=0.06, shuffle=False, random_state=s) for s in (0, 1)]
    assert accuracy(vf.cluster([X for X, _ in moons], 2), moons[0][1]) > 0.98
    y, random = np.arange(450) % 9, np.random.default_rng(0)
    views = [6.0 * own[:, None] + random.normal(size=(450, 2)) for own in (y // 3, y % 3)]
    assert accuracy(vf.cluster(views, 9), y) > 0.98


def test_counts_of_words_need_no_options():
    random = np.random.default_rng(0)
    y = np.arange(200) % 4
    common = 1 / np.arange(1, 601)
    views = []
    for _ in range(2):
        rates = common * (1 + 6 * (random.random((4, 600)) < 0.15) * (common < 0.05))
        views.append(random.poisson(rates[y] * random.lognormal(2, 0.6, (200, 1))))
    found = vf.cluster([sparse.csr_array(view) for view in views], 4)
    assert accuracy(found, y) > 0.9
    assert adjusted_rand_score(vf.cluster(views, 4), found) > 0.98


@pytest.mark.parametrize("method", METHODS)
def test_units_order_types_and_threads_do_not_matter(method):
    (a, b), _ = blobs(apart=0.9, widths=(8, 150))
    expected = vf.cluster([a, b], 3, method=method, n_jobs=1)
    for views in ([1e-8 * a, 1e8 * b], [b, a[:, ::-1]], [a.astype("f4"), sparse.csr_array(b)]):
        assert_array_equal(vf.cluster(views, 3, method=method, n_jobs=2), expected)


@pytest.mark.parametrize("sizes", [(60, 60), (90, 50, 30, 15), (20,) * 12, (8,) * 40])
def test_it_suggests_the_number_of_clear_clusters_and_calls_them_stable(sizes):
    views, y = blobs(sizes, (20, 30))
    model = vf.ConsensusClustering().fit(views)
    assert model.n_clusters_ == len(sizes)
    assert accuracy(model.labels_, y) > 0.99
    assert model.stability_ > 0.8


def test_clusters_of_noise_come_with_a_warning():
    views, _ = blobs((200,), apart=0)
    with pytest.warns(UserWarning, match="no clear clusters"):
        vf.cluster(views)
    assert vf.ConsensusClustering(3).fit(views).stability_ is None
    with pytest.warns(UserWarning, match="no clear clusters"):
        assert vf.ConsensusClustering(3, stability=True).fit(views).stability_ < 0.3


@pytest.mark.filterwarnings("ignore::viewfold.MissingDataWarning")
@pytest.mark.parametrize("cls", CLASSES)
def test_rows_do_not_cluster_by_the_views_that_they_lack(cls):
    views, y = blobs((120, 100, 80), (10, 15, 12), apart=1.2)
    lacking = np.arange(300) % 4
    for m, view in enumerate(views):
        view[lacking == m] = np.nan
    views[0][::7, 2] = np.nan
    model = cls(3).fit(views)
    assert accuracy(model.labels_, y) > 0.97
    assert np.mean(model.predict(views) == model.labels_) > 0.97


@pytest.mark.parametrize("most", [60, 1000])
def test_a_row_without_any_value_gets_no_cluster_and_changes_nothing(most):
    views, _ = blobs(apart=1)
    expected = vf.ConsensusClustering(3, max_rows=most).fit(views)
    with pytest.warns(UserWarning, match="2 rows hold no value .* get the cluster -1"):
        model = vf.ConsensusClustering(3, max_rows=most).fit(
            [np.insert(view, [0, 7], np.nan, axis=0) for view in views]
        )
    assert_array_equal(model.labels_, np.insert(expected.labels_, [0, 7], -1))
    assert_array_equal(model.predict_proba(views), expected.predict_proba(views))


@pytest.mark.parametrize("cls", CLASSES)
def test_rows_do_not_cluster_by_a_covariate(cls):
    views, y = blobs((150, 100, 50))
    random = np.random.default_rng(1)
    site = random.integers(3, size=300)
    views = [view + 8 * random.normal(size=(3, view.shape[1]))[site] for view in views]
    old, new = ([view[rows] for view in views] for rows in (slice(200), slice(200, None)))
    names = np.array(["a", "b", "c"])[site]
    assert accuracy(cls(3).fit_predict(old), y[:200]) < 0.7
    model = cls(3, max_rows=150).fit(old, covariates={"site": names[:200]})
    assert_array_equal(model.labels_, y[:200])
    assert_array_equal(model.predict(new, covariates={"site": names[200:]}), y[200:])
    with pytest.raises(ValueError, match="covariate 'site'"):
        model.predict(new)
    data = vf.Dataset(vf.Views(views), covariates={"site": names})
    assert_array_equal(vf.cluster(data, 3, method=cls._info.name), y)


def test_evaluate_takes_holes_unlabelled_rows_and_covariates():
    views, y = blobs((90, 70, 50), (10, 15, 12))
    site = np.arange(210) % 2
    views = [view + 20 * site[:, None] for view in views]
    views[0][::5] = views[1][1::7, 3] = np.nan
    labels = np.where(np.arange(210) % 3 == 0, np.nan, y)
    table = vf.evaluate((views, labels), METHODS, covariates=site, folds=2).to_frame()
    scores = table[table["metric"] == "cluster_accuracy"].set_index("method")["mean"]
    assert scores[METHODS].min() > 0.97


def test_new_rows_are_assigned_from_any_views_by_a_model_without_rows(tmp_path):
    views, y = blobs((150, 100, 50))
    model = vf.ConsensusClustering(3).fit([view[:200] for view in views])
    new = [view[200:] for view in views]
    assert_array_equal(model.predict(new), y[200:])
    assert np.mean(model.predict([None, new[1]]) == y[200:]) > 0.97
    assert_array_equal(model.predict_proba(new).argmax(axis=1), y[200:])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), y[200:])
    model.save(tmp_path / "model.npz")
    assert_array_equal(vf.load_model(tmp_path / "model.npz").predict(new), y[200:])
    assert not model.model_._fitted.disclosures()


def test_one_matrix_is_split_as_for_any_estimator():
    views, y = blobs()
    model = clone(vf.UOMvSC(3, views=[8, 12], n_neighbors=8)).fit(np.hstack(views))
    assert_array_equal(model.predict(np.hstack(views)), y)
    assert "embedding_weight" in vf.UOMvSC.__doc__


@pytest.mark.parametrize("cls", CLASSES)
def test_the_parameters_are_the_librarys_options(cls):
    assert cls()._settings(None) == {option.name: option.default for option in cls._info.options}


def test_rows_beyond_the_sample_are_assigned():
    views, y = blobs((1500, 1000, 500))
    model = vf.ConsensusClustering(3, max_rows=200).fit(views)
    assert_array_equal(model.labels_, y)
    assert_array_equal(model.predict(views), y)


@pytest.mark.parametrize("method", METHODS)
def test_tiny_and_repeated_rows(method):
    (a, b), _ = blobs()
    for rows in range(3, 8):
        assert set(vf.cluster([a[:rows], b[:rows, :1]], 2, method=method)) == {0, 1}
    repeated = [np.tile(view[:3], (20, 1)) for view in (a, b)]
    assert_array_equal(vf.cluster(repeated, 3, method=method), np.arange(60) % 3)


def test_there_are_no_more_clusters_than_different_rows():
    repeated = [np.tile(view[:3], (20, 1)) for view in blobs()[0]]
    with pytest.warns(UserWarning, match="3 clusters and not 5"):
        assert_array_equal(vf.cluster(repeated, 5), np.arange(60) % 3)


def test_refusals():
    (a, b), _ = blobs()
    first = np.arange(120)[:, None] < 60
    for views, count, message in [
        ([a, b], 1, "n_clusters must be"),
        ([a, b], 120, "more than 120 rows"),
        ([a, b[1:]], 3, "119 rows"),
        ([a, 0 * b], 3, "'view2' is constant"),
        ([a, np.where(b > 5, np.inf, b)], 3, "'view2' has infinity"),
        ([np.nan * a, np.nan * b], 3, "every value of every view is missing"),
        ([np.where(first, a, np.nan), np.where(first, np.nan, b)], 3, "no row has both"),
    ]:
        with pytest.raises(ValueError, match=message):
            vf.cluster(views, count)
    with pytest.raises(ValueError, match="choose from cluster, uomvsc, e2omvc"):
        vf.cluster([a, b], 3, method="cca")


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_evaluate_scores_the_clusters_that_test_rows_are_assigned_to(kind):
    views, y = blobs((60, 50, 40), apart=0.65)
    train, test = np.arange(100), np.arange(100, 150)
    methods = {"cluster": "cluster", "four": vf.UOMvSC(4), "pca": "pca"}
    table = vf.evaluate(([*map(kind, views)], y), methods, splits=[(train, test)]).to_frame()
    scores = table.set_index(["method", "metric"])["mean"]
    sides = [[view[rows] for view in views] for rows in (train, test)]
    raw = vf.Raw().fit(sides[0])
    means = KMeans(3, n_init=100, random_state=1).fit(raw.transform(sides[0]))
    for name, labels in {
        "cluster": vf.ConsensusClustering(3).fit(sides[0]).predict(sides[1]),
        "four": vf.UOMvSC(4).fit(sides[0]).predict(sides[1]),
        "raw": means.predict(raw.transform(sides[1])),
    }.items():
        assert scores[name, "cluster_accuracy"] == pytest.approx(accuracy(labels, y[test]))
        nmi = normalized_mutual_info_score(y[test], labels)
        assert scores[name, "cluster_nmi"] == pytest.approx(nmi)


def test_the_program_clusters_and_then_assigns(cli, tmp_path):
    views, y = blobs()
    names = pd.Index([f"s{row}" for row in range(len(y))], name="sample")
    for name, view in zip("ab", views, strict=True):
        pd.DataFrame(view, names).add_prefix(name).to_csv(tmp_path / f"{name}.csv")
    pd.Series(y, names, name="kind").to_csv(tmp_path / "y.csv")
    notes = cli("cluster a.csv b.csv --labels y.csv -o out.csv --model model.npz").stderr
    assert "3 clusters, of 50, 40, 30 rows" in notes
    assert "stability 1.00" in notes
    assert "accuracy 100.0%" in notes
    cli("predict model.npz b.csv -o again.csv")
    for file in ("out.csv", "again.csv"):
        assert_array_equal(pd.read_csv(tmp_path / file, index_col=0).loc[names, "predicted"], y)
    shown = cli("cluster a.csv b.csv -k 2 -m e2omvc --beta 0.5").stdout.splitlines()
    assert {line[-1] for line in shown[1:]} == {"0", "1"}
    assert "cluster accuracy" in cli("evaluate a.csv b.csv --labels y.csv -m cluster,uomvsc").stdout
    assert "no clusterer 'cca'" in cli("cluster a.csv b.csv -m cca", status=2).stderr
    assert "is a clusterer" in cli("fit a.csv b.csv -m uomvsc -o m.npz", status=2).stderr
    assert "both" in cli("cluster a.csv b.csv -o m.npz --model m.npz", status=2).stderr
    cli("cluster a.csv b.csv -o a.csv", status=2)


def test_the_list_of_methods_starts_with_a_few_and_holds_each_once(cli):
    groups = [
        [line.split("|")[1].strip() for line in part.splitlines() if line.startswith("|")][2:]
        for part in cli("methods").stdout.split("\n#")
    ]
    assert set(groups[0]) == {"cca", "gfa", "mfedch", "multikernel", "scca", "sda"}
    every = [info.name for info in (*vf._core.methods(), *vf._core.clusterers())]
    assert sorted(name for group in groups for name in group) == sorted(every)
