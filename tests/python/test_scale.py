"""Large sparse views, very wide ones and many views take routes of their own."""

import subprocess
import sys

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose
from samples import make_views
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg, svds
from sklearn.metrics import log_loss
from test_formulas_mfedch import TAU, nce, ridge, structure, unit
from viewfold._registry import CLASSES

ROWS = 4100


def documents(rows=ROWS + 500, columns=4200, classes=4):
    """Frequent words follow six topics. Only rare words tell the classes."""
    random = np.random.default_rng(0)
    labels, topics = np.arange(rows) % classes, random.integers(6, size=(rows, 1))
    views = []
    for _ in range(2):
        common = (600 ** random.random((rows, 25))).astype(int) * (1 + topics) % 600
        rare = 600 + classes * random.integers((columns - 600) // classes, size=(rows, 2))
        words = np.hstack([common, rare + labels[:, None]])
        owners = np.repeat(np.arange(rows), words.shape[1])
        views.append(sparse.csr_array((np.ones(words.size), (owners, words.ravel()))))
    return [view[:ROWS] for view in views], labels[:ROWS], [v[ROWS:] for v in views], labels[ROWS:]


TRAIN, LABELS, TEST, TRUTH = documents()


def scaled(model, views=TRAIN):
    """The centred and scaled concatenation, as an operator."""
    joined = sparse.hstack(views).tocsr() @ sparse.diags_array(np.concatenate(model.scales_))
    mean = np.concatenate(model.means_) * np.concatenate(model.scales_)
    return LinearOperator(
        joined.shape,
        matvec=lambda w: joined @ w - mean @ w,
        rmatvec=lambda s: joined.T @ s - (mean * s.sum()).reshape(-1, *s.shape[1:]),
    )


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_the_principal_axes_of_large_views_are_those_of_arpack(scale):
    model = vf.PCA(10, scale=scale).fit(TRAIN)
    axes = np.vstack(model.weights_)
    assert_allclose(axes.T @ axes, np.eye(10), atol=1e-4)
    expected = np.sort(svds(scaled(model), 10, random_state=0)[1])[::-1]
    assert_allclose(np.linalg.norm(model.transform(TRAIN), axis=0), expected, rtol=1e-3)


def test_the_discriminants_of_large_views_span_the_ridge_regression():
    model = vf.LDA(shrinkage=0.3, head="knn").fit(TRAIN, LABELS)
    z = scaled(model)
    sums = z.T @ np.eye(4)[LABELS]
    features = np.count_nonzero(np.concatenate(model.scales_))
    mean_variance = (2 * ROWS - (sums**2 / np.bincount(LABELS)).sum()) / features
    system = LinearOperator(
        [z.shape[1]] * 2, lambda w: 0.7 * (z.T @ (z @ w)) + 0.3 * mean_variance * w
    )
    exact = np.column_stack([cg(system, right, rtol=1e-7)[0] for right in sums.T[:3]])
    assert linalg.subspace_angles(z @ exact, model.transform(TRAIN)).max() < 0.03


@pytest.mark.filterwarnings("ignore:fitted with missing values")
def test_multikernel_on_a_large_view_is_the_exact_one_with_weights_and_absent_rows():
    random = np.random.default_rng(0)
    weights = random.uniform(0.2, 2, ROWS)
    other = np.eye(4)[LABELS] + random.normal(size=(ROWS, 4))
    other[::5] = np.nan
    found, exact = (
        vf.MultiKernel(kernel="linear", ridge=1, scale="view")
        .fit([words, other], LABELS, sample_weight=weights)
        .transform_views([TRAIN[0], np.nan_to_num(other)])
        for words in (TRAIN[0], TRAIN[0].toarray())
    )
    for own, expected in zip(found, exact, strict=True):
        assert np.linalg.norm(own - expected) < 0.05 * np.linalg.norm(expected)


def test_auto_beside_a_large_view_is_calibrated_and_can_be_nonlinear():
    def rings(labels):
        points = np.random.default_rng(len(labels)).normal(size=(len(labels), 2))
        return points / np.linalg.norm(points, axis=1, keepdims=True) * (1 + labels[:, None])

    views, new = [TRAIN[0], rings(LABELS)], [TEST[0], rings(TRUTH)]
    model = vf.Auto().fit(views, LABELS)
    assert model.best_estimator_.chosen_["kernel"] == "gaussian"
    assert model.score(new, TRUTH) > 0.98
    words = vf.MultiKernel().fit(views[:1], LABELS)
    sureness = words.predict_proba(new[:1]).max(axis=1).mean()
    assert sureness == pytest.approx(words.score(new[:1], TRUTH), abs=0.06)


def test_cca_of_large_views_finds_the_topics_in_new_rows():
    model = vf.CCA(5).fit(TRAIN)
    informed = vf.CCA(5).fit([view[:, :600] for view in TRAIN])
    found, best = (
        np.corrcoef(*(z.T for z in fitted.transform_views(new))).diagonal(5)
        for fitted, new in ((model, TEST), (informed, [view[:, :600] for view in TEST]))
    )
    assert found.mean() > best.mean() - 0.02
    first, second = model.transform_views(TRAIN)
    assert_allclose(np.corrcoef(first.T, second.T).diagonal(5), model.correlations_, atol=1e-9)


def test_a_supervised_subspace_is_orthonormal_and_reaches_the_rare_columns():
    axes = np.vstack(vf.DCLMP(20, head="knn").fit(TRAIN, LABELS).weights_)
    assert_allclose(axes.T @ axes, np.eye(20), atol=1e-3)
    guided, plain = (vf.DiscriminativeCCA(pca=pca, head="knn") for pca in (None, 20))
    assert guided.fit(TRAIN, LABELS).score(TEST, TRUTH) > 0.8
    assert plain.fit(TRAIN, LABELS).score(TEST, TRUTH) < 0.5


def test_a_large_view_of_low_rank_has_no_more_components():
    repeated = [view[np.arange(ROWS) % 7] for view in TRAIN]
    assert vf.PCA().fit(repeated).n_components_ == 6
    assert vf.PLS().fit(repeated).n_components_ == 6


@pytest.fixture(scope="module")
def very_wide():
    """Just large enough to get a stand-in, which its first 30 rows alone do not."""
    views, labels = make_views(rows=60, widths=(140_000, 6), classes=3)
    views[0] += 30 * np.random.default_rng(1).normal(size=views[0].shape)
    return views, labels


@pytest.mark.parametrize("settings", [{}, {"preprocess": "sqrt"}, {"scale": "feature"}], ids=str)
def test_folds_that_share_a_gram_product_score_the_models_that_fit_gives(very_wide, settings):
    views, labels = very_wide
    names = "cca pls dclmp cdclmp lpcca alpcca gdmcca slcr dcca ldcca cecca dca cdca gmlda mvda pca"
    names = [*([] if settings else names.split()), "lda", "multikernel", "raw"]
    train, test = np.arange(30), np.arange(30, 60)
    neighbours = {"knn": 1} if not settings else {}
    table = vf.evaluate(
        views, names, y=labels, splits=[(train, test)], metrics="log_loss" if settings else "accuracy",
        settings=settings, sample_rows=30, **neighbours,
    )  # fmt: skip
    for result in table.to_dict()["comparisons"][0]["results"]:
        model = CLASSES[result["name"]](**settings, head="linear" if settings else "knn")
        model.fit([view[:30] for view in views], labels[:30])
        found = next(score["mean"] for score in result["scores"] if score["of"] == "fused")
        new = [view[30:] for view in views]
        if settings:
            assert found == pytest.approx(log_loss(labels[30:], model.predict_proba(new)), rel=1e-5)
            continue
        assert found == pytest.approx(model.score(new, labels[30:]))
        points = model.transform(new)
        expected = linalg.svdvals(points - points.mean(axis=0))[:2]
        assert_allclose(linalg.svdvals(result["sample"]["points"]), expected, rtol=1e-4)


def test_a_head_that_is_calibrated_on_coordinates_is_the_same(very_wide):
    views, labels = very_wide
    views = [views[0] * (views[0] > 70), views[1]]
    dense = vf.LDA(scale="view").fit(views, labels)
    plain = vf.LDA(scale="view").fit([sparse.csr_array(views[0]), views[1]], labels)
    new = [view[:9] / 50 for view in views]
    assert_allclose(dense.predict_proba(new), plain.predict_proba(new), atol=0.01)


@pytest.mark.parametrize("cls", [vf.CDCLMP, vf.CDCA])
def test_a_narrow_metric_keeps_the_distances_between_class_means(cls):
    views, labels = make_views(rows=40, widths=(100_000, 9))
    narrow, whole = (cls(count, head="knn").fit(views, labels) for count in (None, 48))
    assert narrow.n_components_ == 24
    first, second = (np.eye(4)[labels].T @ model.transform(views) for model in (narrow, whole))
    assert_allclose(first @ first.T, second @ second.T, atol=1e-6 * (second**2).sum())


def test_many_views_minimise_the_loss_of_each_against_the_others():
    views, _ = make_views(rows=12, widths=(3,) * 5)
    given = {"n_components": 2, "damping": 0, "smoothing": 0, "scale": "none", "anchor": 200}
    start, fitted = (vf.MFEDCH(max_iter=steps, tol=1e-13, **given).fit(views) for steps in (0, 300))
    xs, origin = [view - view.mean(axis=0) for view in views], np.array(start.weights_)

    def loss(flat):
        weights = flat.reshape(origin.shape)
        z = [unit(x @ own) for x, own in zip(xs, weights, strict=True)]
        total = 200 * 4 * ((weights - origin) ** 2).sum() / 2
        for own in z:
            pair = [own, unit(sum(z) - own)]
            contrast, fit = structure(pair, [ridge(side) for side in pair])
            total += 2 * (nce(*pair, TAU) + nce(*pair[::-1], TAU) + contrast + fit / 12)
        return total

    assert start.loss_history_[0] == pytest.approx(loss(origin), rel=1e-10)
    best = optimize.minimize(loss, origin.ravel(), method="L-BFGS-B", tol=1e-9)
    assert fitted.loss_history_[-1] == pytest.approx(best.fun, rel=1e-6)


@pytest.mark.parametrize("loss", ["simclr", "moco", "invp", "pcl", "byol", "simsiam"])
def test_many_views_may_come_in_any_order(loss):
    views, _ = make_views(widths=(4, 5, 6, 7, 8))
    first, second = (
        vf.MFEDCH(3, sample_loss=loss, max_iter=5).fit(given).transform(given)
        for given in (views, views[::-1])
    )
    assert_allclose(first @ first.T, second @ second.T, atol=1e-6)


def under_a_cap(mebibytes, making, fitting):
    """The errors of a process that may take this much more once it has made its data."""
    script = f"""
import os, resource, numpy as np, scipy.sparse as sp, viewfold as vf
random = np.random.default_rng(0)
views = {making}
vf.CCA(n_jobs=1).fit(list(random.normal(size=(2, 600, 300))))  # OpenBLAS maps its buffers
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + ({mebibytes} << 20),) * 2)
{fitting}
"""
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    return run.stderr


def test_a_refusal_counts_the_memory_in_use_and_names_the_way_out():
    errors = under_a_cap(
        200, "list(random.normal(size=(2, 2000, 1500)))", "vf.CCA(n_jobs=1).fit(views)"
    )
    assert "ValueError: solving in the 3000 dimensions of the views needs about" in errors
    assert "pca" in errors


def test_the_folds_of_a_view_that_is_only_just_large_are_solved_as_it_is():
    making = "[sp.random(4010, 4100, 0.002, 'csr', random_state=random) for _ in 'ab']"
    assert under_a_cap(400, making, "vf.CCA(n_jobs=1).fit(views, np.arange(4010) % 3)") == ""


@pytest.mark.filterwarnings("ignore:fitted with missing values")
def test_large_views_may_have_holes_and_unlabelled_rows():
    holed = TRAIN[0].copy()
    holed.data[::50] = np.nan
    labels = np.where(np.arange(ROWS) % 97 == 0, None, LABELS)
    for cls in (vf.LDA, vf.MultiKernel):
        assert cls().fit([holed, TRAIN[1]], labels).score(TEST, TRUTH) > 0.8


@pytest.mark.filterwarnings("ignore:fitted with missing values")
def test_many_views_stay_aligned_where_rows_lack_some():
    views, _ = make_views(rows=90, widths=(6,) * 5)
    holed = [np.where((np.arange(90) % 5 == m)[:, None], np.nan, x) for m, x in enumerate(views)]
    found, whole = (
        np.mean(np.prod(vf.MFEDCH(3).fit(given).transform_views(views)[:2], axis=0))
        for given in (holed, views)
    )
    assert found > 0.9 * whole > 0
