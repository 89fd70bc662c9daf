"""Trained heads: what they predict, how sure they are, and what a model file gives away."""

import csv
import pickle

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_views
from sklearn import metrics
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

FROM_MOMENTS = [cls for cls in CLASSES if cls._info.from_moments]


def halves(views, y, train):
    return [x[:train] for x in views], y[:train], [x[train:] for x in views], y[train:]


def noise(rows, *widths):
    random = np.random.default_rng(1)
    return [random.normal(size=(rows, width)) for width in widths]


def test_the_head_approaches_the_bayes_probabilities():
    views, y = make_views(rows=8000, widths=(4, 3))
    keep = (y > 0) | (np.arange(8000) % 20 == 0)  # one class is rare
    X, y, new, _ = halves([x[keep] for x in views], y[keep], 5000)
    expected = LinearDiscriminantAnalysis().fit(np.hstack(X), y).predict_proba(np.hstack(new))
    model = vf.Raw().fit(X, y)
    assert np.abs(model.predict_proba(new) - expected).mean() < 0.015
    alone = LinearDiscriminantAnalysis().fit(X[1], y).predict_proba(new[1])
    assert np.abs(model.predict_proba([None, new[1]]) - alone).mean() < 0.015


@pytest.mark.parametrize("cls", [*CLASSES, vf.Auto])
def test_probabilities_are_calibrated_on_wide_views(cls):
    views, y = make_views(rows=1160, widths=(150, 150))
    views = [x + 9 * e for x, e in zip(views, noise(1160, 150, 150), strict=True)]
    X, y, new, truth = halves(views, y, 160)
    model = cls().fit(X, y)
    for given in (new, [new[0], None]):
        found = model.predict_proba(given)
        assert_allclose(found.sum(axis=1), 1)
        assert_array_equal(model.predict(given), found.argmax(axis=1))
        assert abs(found.max(axis=1).mean() - model.score(given, truth)) < 0.12


@pytest.mark.parametrize("cls", [vf.LDA, vf.CDCLMP, vf.MFEDCH, vf.MultiKernel, vf.Auto])
def test_noise_gets_the_shares_of_the_classes(cls):
    X, y, new, truth = halves(noise(700, 200, 200), np.arange(700) % 5 == 0, 200)
    assert (
        metrics.log_loss(truth, cls().fit(X, y).predict_proba(new)) < 0.55
    )  # the shares give 0.50


@pytest.mark.parametrize("cls", [vf.LDA, vf.MultiKernel, vf.Auto])
def test_repeated_subjects_do_not_pass_for_skill(cls):
    groups = np.arange(600) // 4
    views = [x[groups] + 0.1 * e for x, e in zip(noise(150, 60, 60), noise(600, 60, 60))]
    X, y, new, truth = halves(views, groups % 2, 240)
    losses = [
        metrics.log_loss(truth, cls().fit(X, y, groups=given).predict_proba(new))
        for given in (None, groups[:240])
    ]
    assert losses[1] < 0.76 < losses[0]


def test_any_subset_of_the_views_predicts():
    views, y = make_views(rows=1500, widths=(4, 4, 4))
    views = [x + 4 * e for x, e in zip(views, noise(1500, 4, 4, 4), strict=True)]
    X, y, (a, b, c), truth = halves(views, y, 500)
    for model in (vf.LDA().fit(X, y), vf.MultiKernel().fit(X, y)):
        subsets = ([a, b, c], [a, None, c], [a, None, None])
        losses = [metrics.log_loss(truth, model.predict_proba(given)) for given in subsets]
        assert losses == sorted(losses)
        assert losses[-1] < np.log(4)


@pytest.mark.parametrize("cls", [vf.Raw, vf.PCA, vf.MultiKernel, vf.Auto])
def test_measurements_get_a_regression_head(cls):
    views = noise(400, 5, 4)
    values = 30 + views[0] @ np.arange(5.0) - 2 * views[1][:, 0]
    X, y, new, truth = halves(views, values, 300)
    model = cls().fit(X, y)
    assert_allclose(model.predict(new), truth, atol=0.1)
    assert_array_equal(model.predict(new), model.predict_mean(new))
    assert model.score(new, truth) == metrics.r2_score(truth, model.predict(new))
    with pytest.raises(ValueError, match="predicts numbers"):
        model.predict_proba(new)


def test_whole_number_ages_are_numbers_and_codes_are_classes():
    ages = np.random.default_rng(0).integers(20, 80, 400)
    views = [x + ages[:, None] / 10 for x in noise(400, 6, 6)]
    assert vf.CCA().fit(views, ages).predict(views).dtype == float
    assert vf.CCA(target="classes").fit(views, ages).predict(views).dtype == ages.dtype
    views, y = make_views(rows=30, classes=30)  # one row of each class
    assert_array_equal(vf.Raw().fit(views, y).predict(views), y, strict=True)


@pytest.mark.parametrize("cls", FROM_MOMENTS)
@pytest.mark.parametrize("shape", [(60, 40), (500, 30), (5000, 6)], ids=str)
def test_pieces_give_the_head_of_one_fit(cls, shape):
    views, y = make_views(rows=shape[0], widths=(shape[1], 7))
    options = {"preprocess": "sqrt", "class_weight": "balanced" if shape[0] == 500 else None}
    labels = [y] if cls._info.needs_labels else [y, y + views[1][:, 0]]
    for given in labels[: 1 if options["class_weight"] else 2]:
        pieces = cls(**options)
        for rows in np.split(np.arange(len(y)), [1, 20, len(y) // 2]):
            pieces.partial_fit([x[rows] for x in views], given[rows])
        whole = cls(**options).fit(views, given)
        for new in (views, [None, views[1]]):
            assert_allclose(pieces.predict_mean(new), whole.predict_mean(new), atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        vf.Raw(),
        vf.LDA(),
        vf.MFEDCH(),
        vf.MultiKernel(),
        vf.Auto(),
        vf.CCA(head="knn", reference_rows=9),
    ],
    ids=repr,
)
def test_evaluate_scores_the_model_that_fit_ships(model):
    views, y = make_views(rows=150, widths=(20, 9))
    y, weights, groups = np.minimum(y, 2), np.arange(150) % 3 + 1.0, np.arange(150) // 2
    weights = None if model.head == "knn" else weights
    X, train, new, truth = halves(views, y, 90)
    rows = {"groups": groups, "sample_weight": weights}
    fitted = clone(model).fit(X, train, **{k: v if v is None else v[:90] for k, v in rows.items()})
    found, chances = fitted.predict(new), fitted.predict_proba(new)
    expected = {
        "accuracy": metrics.accuracy_score(truth, found),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, found),
        "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
        "log_loss": -np.log(np.maximum(chances[np.arange(60), truth], 1e-15)).mean(),
    }
    split = [(np.arange(90), np.arange(90, 150))]
    results = vf.evaluate(views, {"it": model}, y=y, splits=split, metrics=list(expected), **rows)
    frame = results.to_frame().query("method == 'it'")
    fused = frame[frame.of == "fused"]
    assert dict(zip(fused.metric, fused["mean"], strict=True)) == pytest.approx(expected)
    alone = frame[(frame.view == "view2") & (frame.metric == "accuracy")]["mean"].item()
    assert alone == pytest.approx(fitted.score([None, new[1]], truth))
    result = results.to_dict()["comparisons"][0]["results"][-1]["diagnostics"]
    assert_array_equal(result["confusion"], metrics.confusion_matrix(truth, found))
    pooled = metrics.roc_auc_score(np.eye(3)[truth].ravel(), chances.ravel())
    assert metrics.auc(*np.transpose(result["roc"])) == pytest.approx(pooled, abs=0.01)
    confidence, _, counts = np.transpose(result["calibration"])
    assert confidence @ counts == pytest.approx(chances.max(axis=1).sum())


def test_r2_and_tuning_for_each_metric():
    views, y = make_views(rows=120)
    values = y + views[0][:, 0]
    X, train, new, truth = halves(views, values, 80)
    split = [(np.arange(80), np.arange(80, 120))]
    frame = vf.evaluate(views, "cca", y=values, splits=split, metrics="r2").to_frame()
    assert frame["mean"].iloc[-1] == pytest.approx(vf.CCA().fit(X, train).score(new, truth))
    for metric, best in (("log_loss", min), ("auc", max), ("balanced_accuracy", max), ("r2", max)):
        given = values if metric == "r2" else y
        record = vf.tune(views, given, "pca", metric=metric, grid={"n_components": [1, 4]}).search_
        means = [trial["mean"] for trial in record["trials"]]
        assert (record["metric"], means[record["chosen"]]) == (metric, best(means))


@pytest.mark.parametrize("cls", [vf.LDA, vf.MultiKernel, vf.Auto])
def test_weights_move_the_head(cls):
    y = np.arange(1400) % 10 == 0
    X, y, new, truth = halves([x + 0.4 * y[:, None] for x in noise(1400, 3, 3)], y, 400)

    def recall(model):
        return model.predict(new)[truth].mean()

    assert recall(cls().fit(X, y)) < 0.35
    assert recall(cls(class_weight="balanced").fit(X, y)) > 0.55
    assert recall(cls(class_weight={True: 9}).fit(X, y)) > 0.55
    assert recall(cls().fit(X, y, sample_weight=np.where(y, 9, 1))) > 0.55
    kept = np.arange(400) % 3 > 0
    without = cls().fit([x[kept] for x in X], y[kept]).predict_proba(new)
    assert_allclose(cls().fit(X, y, sample_weight=kept).predict_proba(new), without)


def test_weights_that_cannot_act_are_refused():
    views, y = make_views()
    for model, weights, message in (
        (vf.LDA(class_weight={7: 2}), None, "class '7'"),
        (vf.LDA(class_weight="balanced", head="knn"), None, "head=knn"),
        (vf.LDA(), -np.ones(48), "not negative"),
        (vf.LDA(), np.ones(47), "47"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(views, y, sample_weight=weights)


def recovered_share(path, rows):
    """Of the rows, how many some array of the file gives back: as it is, or through the weights."""
    saved = np.load(path)
    scaled = (rows - saved["view0_mean"]) * saved["view0_scale"]
    matrices = [
        m for name in saved.files if (a := saved[name]).ndim == 2 and a.size for m in (a, a.T)
    ]
    guesses = [m for m in matrices if m.shape[1] == rows.shape[1]]
    if len(weights := saved["view0_weights"]) == rows.shape[1]:
        guesses += [m @ np.linalg.pinv(weights) for m in matrices if m.shape[1] == weights.shape[1]]
    cosines = np.abs(
        metrics.pairwise.cosine_similarity(scaled, np.vstack([*guesses, rows.mean(0)]))
    )
    return (cosines.max(axis=1) > 0.999).mean()


@pytest.mark.parametrize("widths", [(25, 25), (150, 120)], ids=["tall", "wide"])
@pytest.mark.parametrize("numbers", [False, True])
def test_no_training_row_can_be_recovered_from_a_default_file(widths, numbers, tmp_path, recwarn):
    views, y = noise(70, *widths), np.arange(70) % 3
    y = y + views[1][:, 0] if numbers else y
    for cls in (*CLASSES, vf.Auto):
        if "landmarks" in cls().get_params() or (
            numbers and cls._info.needs_labels and cls is not vf.MultiKernel
        ):
            continue
        model = cls().fit(views, y)
        model.save(path := tmp_path / "m.npz")
        assert recovered_share(path, views[0]) == 0, cls
        with np.load(path) as saved:
            assert not [name for name in saved.files if 70 in saved[name].shape], cls
            assert saved["class_values"].size == 0
        with pytest.raises(ValueError, match="holds no training rows"):
            pickle.loads(pickle.dumps(model)).predict(views, n_neighbors=1)
    assert not [w for w in recwarn if "file" in str(w.message)]


@pytest.mark.parametrize(
    "model", [vf.CDCLMP(head="knn"), vf.Raw(reference_rows=70), vf.KernelCCA()], ids=repr
)
def test_saving_says_when_it_writes_rows(model, tmp_path):
    views = noise(70, 25, 25)
    with pytest.warns(UserWarning, match="holds.* training rows"):
        model.fit(views, np.arange(70) % 3).save(tmp_path / "m.npz")
    assert recovered_share(tmp_path / "m.npz", views[0]) == 1


def test_the_program_writes_probabilities_and_numbers(cli, toy, tmp_path):
    assert "holds" not in cli("fit a.npy b.npy --labels y.npy -m auto -o m.npz").stderr
    header, *rows = csv.reader(cli("predict m.npz a.npy b.npy --probabilities").stdout.splitlines())
    assert header == ["predicted", "mean", "p_0", "p_1", "p_2", "p_3"]
    expected = vf.Auto().fit(toy.views[:2], toy.labels).predict_proba(toy.views[:2])
    assert_allclose(np.array(rows, float)[:, 2:], expected, atol=1e-9)
    assert "head=knn" in cli("predict m.npz a.npy b.npy --knn 3", status=2).stderr
    assert "holds 80" in cli("fit a.npy b.npy --labels y.npy --head knn -o m.npz -q").stderr

    np.save(tmp_path / "v.npy", values := toy.views[0][:, 0] + toy.views[1][:, 1])
    cli("fit a.npy b.npy --labels v.npy -m multikernel -o m.npz")
    header, *rows = csv.reader(cli("predict m.npz a.npy b.npy").stdout.splitlines())
    assert header == ["predicted"]
    assert_allclose(np.array(rows, float)[:, 0], values, atol=0.1)


def test_a_model_tuned_for_a_vote_keeps_its_size(tmp_path):
    views, y = noise(90, 4, 3), np.arange(90) % 3
    tuned = vf.tune(views, y, method="cca", knn=15)
    with pytest.warns(UserWarning, match="training rows"):
        tuned.save(tmp_path / "model.npz")
    new = noise(200, 4, 3)
    expected = tuned.predict(new, n_neighbors=15)
    assert (expected != tuned.predict(new, n_neighbors=1)).any()
    assert_array_equal(vf.load_model(tmp_path / "model.npz").predict(new), expected)


def test_a_vote_on_fractions_is_scored_by_r2():
    views = noise(120, 4, 3)
    train, y, test, truth = halves(views, views[0][:, 0], 80)
    model = vf.Raw(head="knn").fit(train, y)
    assert model.score(test, truth) == metrics.r2_score(truth, model.predict(test))


@pytest.mark.parametrize(("target", "metric"), [("numbers", "mae"), ("classes", "accuracy")])
def test_target_sets_the_default_metric(target, metric):
    views = noise(200, 4, 3)
    ages = np.round(40 + 4 * views[0][:, 0]).astype(int)
    assert vf.Auto(target=target).fit(views, ages).search_["metric"] == metric
    table = vf.evaluate(views, [vf.LDA(target=target)], y=ages, folds=2).to_frame()
    assert metric in set(table["metric"])


def test_auto_holds_a_step_that_is_set():
    views, y = [np.exp(x) for x in noise(60, 4, 3)], np.arange(60) % 2
    trials = vf.Auto(preprocess="none").fit(views, y).search_["trials"]
    assert {trial["settings"]["preprocess"] for trial in trials} == {"none"}
