"""Preprocessing steps, MultiKernel and Auto, against scikit-learn."""

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose
from samples import make_views
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC

COUNTS = np.random.default_rng(0).poisson(np.geomspace(0.3, 30, 12), (60, 12)).astype(float)


def clr(train, x):
    logs = np.log(x + min(1, train[train > 0].min()))
    return logs - logs.mean(axis=1, keepdims=True)


def tfidf(train, x):
    return TfidfTransformer().fit(train).transform(x).toarray()


STEPS = {
    "sqrt": lambda _, x: np.sqrt(x),
    "log": lambda _, x: np.log1p(x),
    "clr": clr,
    "tfidf": tfidf,
    "sqrt_tfidf": lambda train, x: tfidf(np.sqrt(train), np.sqrt(x)),
}


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize("step", STEPS)
def test_a_step_is_learned_on_the_training_rows_and_saved(step, unit, store, tmp_path):
    train, new = COUNTS[:40] * unit, COUNTS[40:] * unit
    model = vf.Raw(preprocess={"genes": step}, scale="none")
    model.fit({"other": train[:, :2], "genes": store(train)}).save(tmp_path / "m.npz")
    expected = STEPS[step](train, new) - STEPS[step](train, train).mean(axis=0)
    found = vf.load_model(tmp_path / "m.npz").transform({"genes": store(new), "other": new[:, :2]})
    assert_allclose(found, np.c_[new[:, :2] - train[:, :2].mean(axis=0), expected], atol=1e-12)


@pytest.mark.parametrize("step", ["sqrt", "log", "tfidf"])
def test_a_step_keeps_a_huge_view_sparse(step):
    rows, columns = np.nonzero(COUNTS)
    wide = sparse.csr_array((COUNTS[rows, columns], (rows, columns * 20_000)), shape=(60, 240_000))
    many = sparse.vstack([wide] * 1000, format="csr")  # 115 GB if it were dense
    y = np.arange(60) % 2
    found = vf.LDA(preprocess=step).fit([wide], y).predict_proba([many])[-60:]
    assert_allclose(found, vf.LDA(preprocess=step).fit([COUNTS], y).predict_proba([COUNTS]), 1e-5)


def test_a_step_that_cannot_apply_is_refused():
    for step, views, message in (
        ("clr", [COUNTS - 1], "row 1, column 1, but clr needs"),
        ("log,log,log", [COUNTS, COUNTS], "3 values for 2 views"),
        ("nope=log", [COUNTS], "no view of that name"),
        ("cube", [COUNTS], "preprocess must be"),
    ):
        with pytest.raises(ValueError, match=message):
            vf.Raw(preprocess=step).fit(views)
    with pytest.raises(ValueError, match="all the rows at once"):
        vf.Raw(preprocess="tfidf").partial_fit([COUNTS])


@pytest.mark.parametrize(
    ("kernel", "rows", "features", "tolerance"),
    [
        ("linear", 80, None, 1e-8),
        ("linear", 1200, None, 0.02),  # each kernel's size comes from a sample of the rows
        ("gaussian", 80, 40000, 0.05),
        ("gaussian", 1200, 4096, 0.1),
        ("gaussian", 1200, 500, 0.25),
    ],
)
def test_multikernel_is_kernel_ridge_on_the_weighted_kernels(kernel, rows, features, tolerance):
    views, y = make_views(rows=rows + 50, widths=(3, 4))
    options = {"bandwidth": 1, "random_features": features} if features else {}
    model = vf.MultiKernel(kernel=kernel, ridge=2, **options)
    model.fit([x[:rows] for x in views], y[:rows])
    total = 0
    for x, share in zip(views, model.view_weights_.values(), strict=True):
        squares = cdist(x, x[:rows], "sqeuclidean")
        mean = squares[:rows].sum() / (rows * (rows - 1))
        own = x @ x[:rows].T if kernel == "linear" else np.exp(-squares / mean)
        own = KernelCenterer().fit(own[:rows]).transform(own)
        total = total + share * own / own[:rows].diagonal().mean()
    targets = np.eye(4)[y[:rows]]
    ridge = KernelRidge(alpha=2, kernel="precomputed").fit(total[:rows], targets - targets.mean(0))
    expected = ridge.predict(total[rows:])
    expected -= expected.mean(axis=1, keepdims=True)
    logits = np.log(model.predict_proba([x[rows:] for x in views])) - np.log(targets.mean(0))
    logits -= logits.mean(axis=1, keepdims=True)
    assert np.linalg.norm(logits / logits.std() - expected / expected.std()) < tolerance * 200**0.5


def test_the_weights_tell_a_useful_view_from_noise():
    (a, b), y = make_views(rows=200)
    noise = np.random.default_rng(1).normal(size=(200, 30))
    weights = vf.MultiKernel().fit({"a": a, "noise": noise, "b": b}, y).view_weights_
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["noise"] < 0.05
    assert min(weights["a"], weights["b"]) > 0.25


def test_a_curved_boundary_gets_the_gaussian_kernel():
    x, other = np.random.default_rng(0).normal(size=(2, 3000, 2))
    y = x[:, 0] * x[:, 1] > 0
    model = vf.MultiKernel(random_features=512).fit([x[:2000], other[:2000]], y[:2000])
    assert model.chosen_["kernel"] == "gaussian"
    assert model.score([x[2000:], other[2000:]], y[2000:]) > 0.95


def test_a_skewed_number_is_predicted_by_its_median():
    x, other, noise = np.random.default_rng(0).normal(size=(3, 1200, 1))
    y = np.exp(x + noise)[:, 0]
    errors = {}
    for loss in ("absolute", "squared"):
        model = vf.MultiKernel(loss=loss).fit([x[:600], other[:600]], y[:600])
        errors[loss] = np.abs(model.predict([x[600:], other[600:]]) - y[600:]).mean()
    assert errors["absolute"] < min(
        1.06 * np.abs(np.exp(x[600:, 0]) - y[600:]).mean(), errors["squared"]
    )


def test_auto_transforms_counts_and_says_so():
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    logs = random.normal(size=(120, 40)) * 1.5 + np.geomspace(1, 9, 40)
    logs[:, :20] += y[:, None]  # the signal is in the small counts
    views = {"counts": np.exp(logs).round(), "signed": random.normal(size=(120, 5))}
    model = vf.Auto().fit(views, y)
    assert model.best_params_["preprocess"] == "log,none"
    assert "log loss" in model.reason_
    assert_allclose(vf.tune(views, y).predict_proba(views), model.predict_proba(views))
    assert vf.Auto(preprocess="sqrt").fit(views, y).best_params_["preprocess"] == "sqrt"


def test_auto_beats_three_of_scikit_learns_models_on_digits():
    pixels, digits = load_digits(return_X_y=True)
    peers = [LogisticRegression(), SVC(C=10), ExtraTreesClassifier(200, random_state=0)]
    errors, losses = np.zeros(4), np.zeros(2)
    for seed in range(4):
        x, new, y, truth = train_test_split(
            pixels, digits, train_size=60, stratify=digits, random_state=seed
        )
        models = [vf.Auto(views=2), *(make_pipeline(StandardScaler(), peer) for peer in peers)]
        errors += [1 - model.fit(x, y).score(new, truth) for model in models]
        losses += [log_loss(truth, model.predict_proba(new)) for model in models[:2]]
    assert errors[0] < errors[1:].min()
    assert losses[0] < 0.85 * losses[1]
