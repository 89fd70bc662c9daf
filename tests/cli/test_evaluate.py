import csv
import io
import json
from itertools import permutations

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import confusion_matrix, normalized_mutual_info_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

TOY = "a.npy b.npy c.npy --labels y.npy"


def results(cli, line):
    report = json.loads(cli(f"evaluate {line} --format json").stdout)
    return {result["name"]: result for result in report["comparisons"][0]["results"]}


def score(result, metric, of="fused", view=None):
    (found,) = (
        s for s in result["scores"] if (s["metric"], s["of"], s["view"]) == (metric, of, view)
    )
    return found


def saved_splits(path):
    return [(roles == 1, roles == 2) for roles in np.load(path).T]


def scaled(views, train):
    centred = [view - view[train].mean(axis=0) for view in views]
    return [view / np.sqrt((view[train] ** 2).sum(axis=1).mean()) for view in centred]


def accuracy(rows, labels, train, test):
    return KNeighborsClassifier(1).fit(rows[train], labels[train]).score(rows[test], labels[test])


def embedded(cli, folder, views, train, method):
    """Every row, embedded by a model that `fit` made from the training rows alone."""
    for name, view in zip("abc", views, strict=True):
        np.save(folder / f"train_{name}.npy", view[train])
    cli(f"fit a=train_a.npy b=train_b.npy c=train_c.npy -m {method} -o m.npz")
    cli("transform m.npz a.npy b.npy c.npy --per-view -o e.npy")
    return [np.load(folder / f"e.{name}.npy") for name in "abc"]


def test_raw_accuracy_and_error_match_scikit_learn(cli, toy, tmp_path):
    raw = results(cli, f"{TOY} -m raw --train-per-class 5 --knn 1 --save-splits s.npy")["raw"]
    errors = results(cli, f"{TOY} -m raw --splits s.npy --metric mae --knn 3")["raw"]
    for at, (train, test) in enumerate(saved_splits(tmp_path / "s.npy")):
        views = scaled(toy.views, train)
        each = [accuracy(view, toy.labels, train, test) for view in views]
        joined = np.hstack(views)
        predicted = KNeighborsRegressor(3).fit(joined[train], toy.labels[train]).predict(joined)
        found = [
            score(raw, "accuracy", "view", "b"),
            score(raw, "accuracy", "mean"),
            score(raw, "accuracy"),
            score(errors, "mae"),
        ]
        expected = [
            each[1],
            np.mean(each),
            accuracy(joined, toy.labels, train, test),
            np.abs(predicted - toy.labels)[test].mean(),
        ]
        assert [s["values"][at] for s in found] == pytest.approx(expected)
    fused = score(raw, "accuracy")
    assert fused["deviation"] == pytest.approx(np.std(fused["values"], ddof=1))


def test_recall_and_curves_match_numpy_on_a_model_of_the_training_rows(cli, toy, tmp_path):
    line = (
        f"{TOY} -m cca --train-fraction 0.5 --repeats 1 --recall-at 1,5 --knn 1 --save-splits s.npy"
    )
    cca = results(cli, line)["cca"]
    ((train, test),) = saved_splits(tmp_path / "s.npy")
    views = embedded(cli, tmp_path, toy.views, train, "cca")
    cosines = [cosine_similarity(a[test], b[test]) for a, b in permutations(views, 2)]
    ranks = np.array([(c > np.diag(c)[:, None]).sum(axis=1) for c in cosines])
    for k in (1, 5):
        assert score(cca, f"recall@{k}", "mean")["mean"] == pytest.approx((ranks < k).mean())
    curve = [accuracy(sum(views)[:, :d], toy.labels, train, test) for d in cca["dimensions"]]
    assert score(cca, "accuracy")["curve"] == pytest.approx(curve)
    centred = sum(views)[test] - sum(views)[test].mean(axis=0)
    plane = centred @ np.linalg.svd(centred)[2][:2].T
    assert np.abs(cca["sample"]["points"]) == pytest.approx(np.abs(plane), abs=1e-6)
    assert score(cca, "accuracy")["versus_raw"]["noise"] is None


def test_clustering_matches_scikit_learn(cli, toy, tmp_path):
    labels = np.where(np.arange(80) % 9 == 0, (toy.labels + 1) % 4, toy.labels)
    rows = toy.views[0][:, :4] + 60 * np.eye(4)[toy.labels]
    np.save(tmp_path / "x.npy", rows)
    np.save(tmp_path / "y.npy", labels)
    line = "x.npy --labels y.npy -m raw --metric clustering --folds 2 --save-splits s.npy"
    raw = results(cli, line)["raw"]
    _, test = saved_splits(tmp_path / "s.npy")[0]
    clusters = KMeans(4, n_init=10, random_state=0).fit_predict(rows[test])
    counts = confusion_matrix(labels[test], clusters)
    matched = counts[linear_sum_assignment(-counts)].sum() / test.sum()
    assert score(raw, "kmeans_accuracy")["values"][0] == pytest.approx(matched)
    nmi = normalized_mutual_info_score(labels[test], clusters)
    assert score(raw, "nmi")["values"][0] == pytest.approx(nmi)


def test_the_difference_from_raw_is_the_corrected_t_test(cli, toy):
    found = results(cli, f"{TOY} -m cca --folds 4 --repeats 3")
    own, raw = (score(found[name], "accuracy") for name in ("cca", "raw"))
    differences = np.subtract(own["values"], raw["values"])
    error = np.sqrt((1 / 12 + 1 / 3) * differences.var(ddof=1))
    assert own["versus_raw"]["noise"] == pytest.approx(stats.t.ppf(0.975, 11) * error)
    p_value = 2 * stats.t.sf(abs(differences.mean()) / error, 11)
    assert own["versus_raw"]["p_value"] == pytest.approx(p_value)


def test_saved_splits_give_the_same_tables(cli, toy):
    drawn = cli(f"evaluate {TOY} -m pls --train-per-class 3,6 --save-splits s.csv").stdout
    assert cli(f"evaluate {TOY} -m pls --splits s.csv").stdout == drawn
    assert cli(f"evaluate {TOY} -m pls --train-per-class 3,6 --seed 1").stdout != drawn


def test_groups_stay_on_one_side(cli, toy, tmp_path):
    groups = np.arange(80) // 7
    np.save(tmp_path / "g.npy", groups)
    cli(f"evaluate {TOY} -m pca --groups g.npy --save-splits s.npy")
    for train, test in saved_splits(tmp_path / "s.npy"):
        assert not set(groups[train]) & set(groups[test])


def test_the_default_metric_follows_the_labels(cli, toy, tmp_path):
    np.save(tmp_path / "size.npy", toy.views[2][:, 0])
    for labels, metrics in [("", {"recall@1"}), ("--labels size.npy", {"mae", "recall@1"})]:
        found = results(cli, f"a.npy b.npy {labels}")
        assert {s["metric"] for s in found["cca"]["scores"]} == metrics


def test_a_failing_method_keeps_the_others(cli, toy):
    done = cli(f"evaluate {TOY} -m cca,pls --set cca.n_components=70")
    assert "cca failed" in done.stderr
    assert "±" in next(line for line in done.stdout.splitlines() if line.startswith("| pls"))
    assert "n_components" in cli(f"evaluate {TOY} -m cca --n-components 70", status=2).stderr


def test_names_stay_text_in_every_format(cli, toy, tmp_path):
    names = ["=1+1", "<script>|_&%"]
    np.savez(tmp_path / "d.npz", **dict(zip(names, toy.views, strict=False)))
    line = "evaluate d.npz --labels y.npy -m cca --metric accuracy,time --best-on-test"
    markdown = cli(f"{line} -o r.csv -o r.tex -o r.json").stdout
    assert r"&lt;script>\|\_\&%" in markdown
    assert "best on test" in markdown
    assert r"\textless{}script\textgreater{}\textbar{}\_\&\%" in (tmp_path / "r.tex").read_text()
    assert json.loads((tmp_path / "r.json").read_text())["comparisons"][0]["views"] == names
    rows = list(csv.DictReader(io.StringIO((tmp_path / "r.csv").read_text())))
    assert {row["view"] for row in rows} == {"", "'=1+1", names[1]}
    assert all(float(row["mean"]) > 0 for row in rows if row["metric"] == "fit_seconds")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{TOY} -m nope", "nope"),
        (f"{TOY} -m cca --set anchor=1", "anchor"),
        (f"{TOY} -m cca --set pls.seed=1", "not among"),
        (f"{TOY} -m cca --shrinkage 7", "shrinkage"),
        (f"{TOY} --folds 3 --train-fraction 0.5", "only one"),
        (f"{TOY} --train-per-class 21", "only 20 rows"),
        (f"{TOY} --train-per-class 1 --knn 5", "4 training rows"),
        (f"{TOY} --metric f1", "accuracy, mae"),
        (f"{TOY} -o results.xyz", "--format"),
        (f"{TOY} --save-splits y.npy", "is an input"),
        ("a.npy b.npy -m cdclmp", "needs labels"),
        ("a.npy b.npy --metric accuracy", "needs labels"),
    ],
)
def test_bad_usage_names_its_cause(cli, toy, line, cause):
    done = cli(f"evaluate {line}", status=2)
    assert cause in done.stderr
    assert not done.stdout


def test_tune_saves_the_model_that_it_chose(cli, toy):
    search = json.loads(cli(f"tune {TOY} -m cdclmp --gamma 0.4 -o m.npz --format json").stdout)
    settings = json.loads(cli("inspect m.npz --json").stdout)["settings"]
    assert settings["gamma"] == 0.4
    for option, value in search["trials"][search["chosen"]]["settings"].items():
        assert str(settings[option]) == str(value)
    assert "chosen" in cli("tune a.npy b.npy -m cca --grid shrinkage=0.1,0.9").stdout


def test_auto_chooses_within_each_split_and_can_predict(cli, toy):
    assert len(results(cli, f"{TOY} -m auto --folds 2 --brief")["auto"]["tuned"]) == 2
    cli(f"fit {TOY} -m auto -o m.npz")
    assert len(cli("predict m.npz a.npy b.npy c.npy").stdout.splitlines()) == 81


@pytest.mark.parametrize("labels", ["a.csv:stage", "stage.csv", "words.csv"])
def test_a_copy_of_the_labels_in_another_table_is_no_feature(cli, toy, tmp_path, labels):
    def write(name, header, columns, rows=range(80)):
        lines = [",".join([f"s{row}", *(str(column[row]) for column in columns)]) for row in rows]
        (tmp_path / name).write_text("\n".join([f"sample,{header}", *lines]))

    a, b, c = (view.T for view in toy.views)
    write("a.csv", "p,q,stage", [a[0], a[1], toy.labels])
    write("b.csv", "r,Stage,s", [b[0], toy.labels, b[1]], range(79, -1, -1))
    write("c.csv", "t,stage", c[:2])  # the same heading on other values
    write("stage.csv", "stage", [toy.labels])
    write("words.csv", "stage", [np.array(["none", "early", "mid", "late"])[toy.labels]])
    data = f"a.csv b.csv c.csv --labels {labels}"
    assert "a copy of" in cli(f"fit {data} -m cca --head knn -o m.npz").stderr
    views = json.loads(cli("inspect m.npz --json --loadings").stdout)["views"]
    assert {view["name"]: view["feature_names"] for view in views} == {
        "a": ["p", "q"],
        "b": ["r", "s"],
        "c": ["t", "stage"],
    }
    assert "80 of 80" in cli(f"predict m.npz {data}").stderr


def test_recall_is_never_counted_where_it_cannot_miss(cli, toy):
    alone = results(cli, f"{TOY} -m cca --folds 80 --brief")
    assert {s["metric"] for s in alone["cca"]["scores"]} == {"accuracy"}
    for line in [
        "evaluate a.npy b.npy --folds 80",
        f"evaluate {TOY} --folds 80 --metric accuracy,recall",
        f"evaluate {TOY} --recall-at 1,16",
        "tune a.npy b.npy --recall-at 40",
    ]:
        assert "ranks the test rows" in cli(f"{line} -m cca", status=2).stderr
    search = json.loads(cli("tune a.npy b.npy -m cca --folds 80 --repeats 1 --format json").stdout)
    assert search["folds"] == 40


def test_raw_scores_a_sparse_view_with_an_offset_as_a_dense_one(cli, toy, tmp_path):
    view = np.where(toy.views[1] > np.linspace(-6, 3, 9), toy.views[1], 0)
    view[:, 4] += 1e9
    np.save(tmp_path / "dense.npy", view)
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(view))
    dense, kept_sparse = (
        results(cli, f"a.npy v={name} --labels y.npy -m raw --brief")["raw"]["scores"]
        for name in ("dense.npy", "sparse.npz")
    )
    assert kept_sparse == dense
