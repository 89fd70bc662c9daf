"""Results must not depend on units, nor claim more than the data shows."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from samples import make_views
from scipy import linalg, sparse
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV

SHRUNK = [
    *(vf.CCA, vf.LDA, vf.DiscriminativeCCA, vf.CECCA, vf.GMLDA, vf.MvDA),
    *(vf.LPCCA, vf.ALPCCA, vf.SLCR, vf.GDMCCA, vf.LDCCA, vf.MPECCA),
]


def noise(rows, *widths, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(rows, width)) for width in widths]


def figure(results, method, metric):
    frame = results.to_frame()
    return frame[(frame.method == method) & (frame.metric == metric)].iloc[-1]


@pytest.mark.parametrize("method", SHRUNK)
def test_units_do_not_matter_with_ten_rows_a_column(method):
    views, y = make_views(rows=90, widths=(4, 5))
    units = [10.0 ** np.arange(-2, view.shape[1] - 2) for view in views]
    rescaled = list(map(np.multiply, views, units))
    plain, mixed = (pdist(method().fit_transform(each, y)) for each in (views, rescaled))
    assert_allclose(mixed, plain, atol=1e-6 * plain.max())


@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
@pytest.mark.parametrize("seed", range(3))
def test_default_cca_is_the_textbook_one_with_ten_rows_a_column(fit, seed):
    x, y = noise(40, 4, 3, seed=seed)
    x[:, 1] = x[:, 0] + 0.01 * y[:, 0]  # the signal is a small difference of two columns
    x *= [100, 100, 1, 0.01]
    expected = np.cos(linalg.subspace_angles(x - x.mean(0), y - y.mean(0)))[::-1]
    assert_allclose(getattr(vf.CCA(), fit)([x, y]).correlations_, expected, atol=1e-4)


@pytest.mark.parametrize("spread", [0.3, 0])
def test_lda_finds_a_quiet_column_that_separates_the_classes(spread):
    x, other = noise(100, 4, 3)
    y = np.arange(100) % 2
    x = np.c_[30 * x[:, 1:], 0.1 * (y + spread * x[:, 0])]
    scores = vf.LDA().fit_transform([x, 30 * other], y)[:, 0]
    joined = np.c_[x, other]
    expected = LinearDiscriminantAnalysis().fit_transform(joined, y)[:, 0] if spread else y
    assert abs(np.corrcoef(scores, expected)[0, 1]) > 0.9999


@pytest.mark.parametrize("method", [vf.CCA(), vf.CCA(shrinkage=0.9), vf.KernelCCA()], ids=repr)
@pytest.mark.parametrize("widths", [(8, 9), (60, 70), (8, 9, 7)])
def test_canonical_correlations_descend(method, widths):
    views = [x * np.geomspace(1, 20, x.shape[1]) for x in noise(40, *widths)]
    model = method.fit(views)
    assert np.all(np.diff(model.correlations_) <= 0)
    assert_allclose(model.correlations(views), model.correlations_, atol=1e-7)


def test_beating_raw_is_not_better_unless_it_beats_the_constant_guess():
    y = np.arange(400) < 40
    results = vf.evaluate(noise(400, 5, 5), [vf.Raw(scale="feature")], y=y, knn=1)
    comparison = results.to_dict()["comparisons"][0]
    assert comparison["constant"]["scores"][0]["mean"] == pytest.approx(0.9)
    assert "constant guess" in results.to_markdown()
    assert "constant guess" in results.to_html()

    class Collapsed:
        def fit(self, views, labels):
            pass

        def transform(self, views):
            return np.zeros((len(views[0]), 1))

    found = figure(
        vf.evaluate(noise(400, 5, 5), [Collapsed()], y=y, knn=1), "Collapsed", "accuracy"
    )
    assert found.versus_raw > found.noise
    assert (found.verdict, found.exceeds_noise) == ("chance", False)


def test_held_out_correlations_tell_noise_from_signal():
    views = noise(100, 300, 300)
    model = vf.CCA(2).fit(views)
    assert model.correlations_[0] > 0.9
    assert np.abs(model.held_out_correlations(views)).max() < 0.3
    shared = noise(100, 1, seed=1)[0]
    assert vf.CCA(1).held_out_correlations([x + shared for x in views])[0] > 0.95


def test_held_out_correlations_keep_groups_whole():
    groups = np.arange(120) // 4
    views = [x[groups] for x in noise(30, 80, 80)]
    assert vf.CCA(1).held_out_correlations(views)[0] > 0.9
    assert abs(vf.CCA(1).held_out_correlations(views, groups=groups)[0]) < 0.5


def test_the_program_prints_held_out_correlations(cli, tmp_path):
    views = noise(100, 300, 200)
    np.savez(tmp_path / "noise.npz", a=views[0], b=views[1])
    expected = f"held-out rows: {vf.CCA().held_out_correlations(views)[0]:.3f}"
    assert expected in cli("fit noise.npz -m cca -o m.npz").stdout
    assert expected in cli("inspect m.npz").stdout
    assert "not checked" in cli("fit noise.npz -m cca -o m.npz --brief").stdout


def test_plots_say_which_rows_they_show():
    views, new = noise(100, 300, 300), noise(100, 300, 300, seed=1)
    model = vf.CCA(2).fit(views)

    def title(plot, rows):
        return plot(model, rows, ax=Figure().subplots()).get_title()

    held_out = model.held_out_correlations(views)[0]
    assert f"training rows\nheld out: r = {held_out:.2f}" in title(vf.plot.view_against_view, views)
    assert "not the training set" in title(vf.plot.view_against_view, new)
    assert title(vf.plot.embedding, views) == "the 100 training rows"


def test_the_score_without_labels_is_the_mean_correlation():
    views, _ = make_views(rows=80)
    train, test = vf.Views(views)[:50], vf.Views(views)[50:]
    model = vf.CCA(2).fit(train)
    a, b = model.transform_views(test)
    expected = np.mean([np.corrcoef(a[:, k], b[:, k])[0, 1] for k in range(2)])
    assert model.score(test) == pytest.approx(expected)
    split = [(np.arange(50), np.arange(50, 80))]
    results = vf.evaluate(views, [model], splits=split, metrics="correlation")
    assert figure(results, "cca", "correlation")["mean"] == pytest.approx(expected)
    search = GridSearchCV(vf.CCA(2), {"shrinkage": [0.1, 0.5]}).fit(vf.Views(views))
    assert search.best_score_ > 0.5


@pytest.mark.parametrize(
    ("values", "trend", "asks"),
    [
        (np.random.default_rng(0).integers(20, 80, 600), 0, True),
        (np.random.default_rng(0).integers(0, 60, 600), 0.05, True),
        (np.arange(600) % 30 + 20, 0.1, True),
        (np.random.default_rng(0).integers(0, 60, 600), 0, False),
        (np.arange(600) % 30 + 101, 0, False),
        (np.random.default_rng(0).integers(3, 9, 600), 1, False),
    ],
)
def test_whole_numbers_that_could_be_measurements_need_a_metric(values, trend, asks):
    centres = noise(200, 10, 10, seed=1)
    views = [x + c[values] + trend * values[:, None] for x, c in zip(noise(600, 10, 10), centres)]
    for run in (lambda: vf.evaluate(views, "pca", y=values), lambda: vf.tune(views, values, "raw")):
        if asks:
            with pytest.raises(ValueError, match="--metric mae"):
                run()
        else:
            run()
    assert figure(vf.evaluate(views, "pca", y=values, metrics="mae"), "pca", "mae")["mean"] > 0


@pytest.mark.parametrize("kind", ["identical", "one view identical", "groups"])
def test_a_row_of_the_same_item_is_a_hit(kind):
    items = np.arange(200) // 5
    base = noise(40, 6)[0][items]
    jitter = [1e-3 * x for x in noise(200, 6, 6, seed=1)]
    views = [base + jitter[0] * (kind == "groups"), base + jitter[1] * (kind != "identical")]
    split = [(np.arange(150), np.arange(150, 200))]
    results = vf.evaluate(views, "cca", splits=split, groups=items if kind == "groups" else None)
    assert figure(results, "cca", "recall@1")["mean"] == 1
    chance = results.to_dict()["comparisons"][0]["constant"]["scores"][0]["mean"]
    assert chance == pytest.approx(5 / 50)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_row_in_other_units_is_named(store, recwarn):
    views, y = make_views(rows=200)
    vf.LDA().fit([store(views[0]), views[1]], y)
    assert not recwarn
    views[0][[5, 17]] *= 1000
    views[0] = store(views[0])
    for run in (vf.LDA().fit, vf.tune, lambda x, y: vf.evaluate(x, "pca", y=y)):
        with pytest.warns(UserWarning, match="view 'view1'.* rows 6, 18,"):
            run(views, y)


def test_a_bad_row_is_named_by_its_sample(cli, tmp_path):
    views, _ = make_views()
    views[1][3] *= 1000
    frames = [pd.DataFrame(x).add_prefix("c").add_prefix("s", axis=0) for x in views]
    with pytest.warns(UserWarning, match=r"row 4 \('s3'\)"):
        vf.CCA().fit(frames)
    for name, frame in zip("ab", frames, strict=True):
        frame.to_csv(tmp_path / f"{name}.csv", index_label="sample")
    assert "row 4 ('s3')" in cli("fit a.csv b.csv -m cca -o m.npz -q").stderr
