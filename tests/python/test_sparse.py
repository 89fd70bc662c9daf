"""SparseCCA and SparseDA against plain NumPy statements, on planted columns, and in use."""

import json

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_planted
from scipy import sparse

BOTH = [vf.SparseCCA, vf.SparseDA]


def standard(x):
    return (x - x.mean(0)) / x.std(0)


def shrink(gradient, keep):
    level = np.sort(np.abs(gradient))[-keep - 1] if keep < len(gradient) else 0
    weights = np.sign(gradient) * np.maximum(np.abs(gradient) - level, 0)
    return weights / np.linalg.norm(weights)


def settle(cross, weights, keep):
    for _ in range(120):
        for m, row in enumerate(cross):
            weights[m] = shrink(sum(map(np.matmul, row, weights)), keep[m])
    return weights


def pmd(views, design, keep):
    views = [*map(standard, views)]
    cross = [[d * a.T @ b for d, b in zip(row, views)] for row, a in zip(design, views)]
    starts = np.linalg.eigh(np.block(cross))[1].T[::-1]
    cuts, found = np.cumsum([x.shape[1] for x in views])[:-1], []
    for start, counts in zip(starts, np.transpose(keep)):
        found.append(w := settle(cross, np.split(start, cuts), counts))
        cross = [
            [c - (a @ c @ b) * np.outer(a, b) for c, b in zip(row, w)] for row, a in zip(cross, w)
        ]
    return [np.column_stack(own) for own in zip(*found)]


def diablo(views, targets, design, keep):
    blocks, found = [*map(standard, [*views, targets])], []
    for counts in np.transpose(keep):
        cross = [[d * a.T @ b for d, b in zip(row, blocks)] for row, a in zip(design, blocks)]
        start = [np.zeros(x.shape[1]) for x in views] + [
            np.linalg.svd(np.hstack(cross[-1]))[0][:, 0]
        ]
        found.append(w := settle(cross, start, [*counts, targets.shape[1]])[:-1])
        hats = [np.outer(t, t) / (t @ t) for t in map(np.matmul, blocks, w)]
        blocks = [x - hat @ x for x, hat in zip(blocks, [*hats, np.mean(hats, axis=0)])]
    return [np.column_stack(own) for own in zip(*found)]


def assert_same_directions(model, expected):
    for found, own in zip(model.weights_, expected, strict=True):
        assert_array_equal(found != 0, own != 0)
        found = found / np.linalg.norm(found, axis=0)
        assert_allclose(found * np.sign((found * own).sum(0)), own, atol=1e-5)


# The shapes take the shortlist, the plain passes and the Cholesky factor.
@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "widths"), [(60, (650, 40)), (80, (40, 30, 25)), (300, (30, 25))])
def test_the_formulas(rows, widths, convert):
    views, factors = make_planted(rows, widths, 6)
    y = np.argmax(factors @ [[1, -1, 0], [0.5, 0.5, -1]], axis=1)
    keep = [[5, 7], [8, 4], [3, 3]][: len(widths)]
    design = np.array([[0, 1, 0.3], [1, 0, 0], [0.3, 0, 0]])[: len(widths), : len(widths)]
    given = [*map(convert, views)]
    model = vf.SparseCCA(n_features=keep, design=design).fit(given)
    assert_same_directions(model, pmd(views, design, keep))
    assert [[*map(len, view)] for view in model.selected_features_] == keep
    assert_allclose(np.std(model.transform_views(given), axis=1), 1)
    with_labels = np.pad(design, (0, 1), constant_values=1) * (1 - np.eye(len(widths) + 1))
    model = vf.SparseDA(n_features=keep, design=design).fit(given, y)
    assert_same_directions(model, diablo(views, np.eye(3)[y], with_labels, keep))


def test_a_numeric_target_is_one_column_of_labels():
    views, factors = make_planted(160, (60, 40), 6)
    y = 50 + 10 * factors[:, 1]
    model = vf.SparseDA(1, n_features=6, design=0).fit([x[:80] for x in views], y[:80])
    design = [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert_same_directions(model, diablo([x[:80] for x in views], y[:80, None], design, [[6], [6]]))
    assert model.score([x[80:] for x in views], y[80:]) > 0.75


def test_with_every_column_it_is_pls():
    views, _ = make_planted(50, (20, 14), 5)
    found, expected = vf.SparseCCA(3).fit(views), vf.PLS(3, scale="feature").fit(views)
    assert_same_directions(found, [w / np.linalg.norm(w, axis=0) for w in expected.weights_])


@pytest.mark.parametrize("seed", range(3))
def test_planted_columns_are_found_among_thousands(seed):
    views, factors = make_planted(100, (4000, 500), 25, sizes=(1,), seed=seed)
    for cls in BOTH:
        model = cls(1, n_features=25).fit(views, factors[:, 0] > 0)
        assert model.get_support(0)[:25].sum() >= 23


def test_repeated_rows_do_not_hide_them():
    views, _ = make_planted(100, (4000, 500), 25, sizes=(1,), seed=1)
    found = vf.bootstrap(vf.SparseCCA(1, n_features=25), views, n_resamples=100)
    assert found.loadings[0].lower[:25].mean() > 0.4 and found.correlations.lower[0] > 0.85


@pytest.mark.filterwarnings("ignore:the solver did not converge")
def test_sweeps_settle_even_on_noise():
    unsettled = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        views = [random.normal(size=(60, width)) for width in (300, 200, 100)[: 2 + seed % 2]]
        for cls in BOTH:
            unsettled += (
                cls(3, head="knn").fit(views, np.arange(60) % 3).stop_reason_ != "converged"
            )
    assert unsettled <= 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_view_and_its_copy(sign):
    (x,), _ = make_planted(30, (4,), 1)
    assert_allclose(vf.SparseCCA(n_features=2).fit([x, sign * x]).correlations_, 1)


def test_copies_of_a_column_are_kept_together():
    (a, b), _ = make_planted(60, (30, 20), 1, sizes=(3,))
    model = vf.SparseCCA(1, n_features=1).fit([np.column_stack([a, a[:, 0]]), b])
    assert model.selected_features_ == [[["x0", "x30"]], [["x0"]]]


def frames(rows=90):
    views, factors = make_planted(rows, (80, 60), 5)
    named = {
        name: pd.DataFrame(x).add_prefix(name[0]) for name, x in zip(("genes", "lipids"), views)
    }
    return named, np.where(factors[:, 0] > 0, "high", "low")


@pytest.mark.parametrize("preprocess", ["none", "log"])
def test_new_rows_need_only_the_selected_columns(preprocess):
    views, y = frames()
    model = vf.SparseDA(n_features=4, preprocess=preprocess).fit(views, y)
    cut = [x.loc[:, model.get_support(name)].iloc[:, ::-1] for name, x in views.items()]
    expected = model.predict_proba(views)
    for given in (
        cut,
        cut[::-1],
        [cut[0].assign(other=1.5), views["lipids"]],
        pd.concat(cut, axis=1),
    ):
        assert_allclose(model.predict_proba(given), expected, atol=1e-10)
    assert_allclose(model.transform(cut[1]), model.transform_views(views)[1], atol=1e-10)
    with pytest.raises(ValueError, match=f"lacks the column '{cut[0].columns[0]}'"):
        model.transform({"genes": cut[0].iloc[:, 1:]})
    for whole in (model.explained_variance_ratio, lambda given: vf.bootstrap(model, given, y)):
        with pytest.raises(ValueError, match="needs all 80 columns"):
            whole(cut)


def test_a_step_on_whole_rows_needs_every_column():
    views, y = frames()
    model = vf.SparseDA(n_features=4, preprocess="clr").fit({k: x**2 for k, x in views.items()}, y)
    with pytest.raises(ValueError, match="genes"):
        model.transform({"genes": views["genes"].loc[:, model.get_support(0)] ** 2})


def test_options_by_view_and_their_mistakes(tmp_path):
    views, y = frames()
    model = vf.SparseDA(n_features={"lipids": [3, 2, 4]}).fit(views, y)
    assert [[*map(len, view)] for view in model.selected_features_] == [[20] * 3, [3, 2, 4]]
    model.save(tmp_path / "m.npz")
    assert vf.load_model(tmp_path / "m.npz").n_features == [[20], [3, 2, 4]]
    for options, message in [
        ({"n_features": 0}, "n_features must be a whole number"),
        ({"n_features": 2.5}, "n_features must be a whole number"),
        ({"n_features": [1, 2, 3]}, "3 values for 2 views"),
        ({"design": [[0, 1], [2, 0]]}, "symmetric"),
        ({"design": [1, 1]}, "a row and a column for each"),
        ({"design": 0}, "links view number 1 to nothing"),
        ({"pca": 5}, "leave pca unset"),
    ]:
        with pytest.raises(ValueError, match=message):
            vf.SparseCCA(**options).fit(views)


def test_tuning_follows_a_path_to_each_views_size():
    (a, _), factors = make_planted(150, (300, 300), 5, sizes=(0.9,))
    b = np.random.default_rng(1).normal(size=(150, 300))
    b[:, :100] += 0.45 * factors
    model = vf.tune([a, b], method="scca", n_components=1)
    assert model.search_["metric"] == "correlation"
    assert model.n_features[0] <= 10 and model.n_features[1] >= 50
    assert len(model.search_["trials"]) <= 3 * 7 + 1  # the grid would be 7 x 7
    assert_array_equal(
        model.weights_[1], vf.SparseCCA(**model.get_params()).fit([a, b]).weights_[1]
    )


def test_the_program(cli, tmp_path):
    views, y = frames()
    for name, frame in (*views.items(), ("y", pd.DataFrame({"kind": y}))):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    cli("fit genes.csv lipids.csv --labels y.csv -m sda --n-features 4:2,3 -o m.npz")
    model = vf.SparseDA(n_features=[[4, 2], 3]).fit(views, y)
    described = json.loads(cli("inspect m.npz --json").stdout)
    assert [view["selected_features"] for view in described["views"]] == model.selected_features_
    assert_allclose(described["explained_variance_ratio"], model.explained_variance_ratio_)
    assert model.selected_features_[0][1][0] in cli("inspect m.npz").stdout
    views["genes"].loc[:, model.get_support(0)].to_csv(tmp_path / "panel.csv", index=False)
    cli("transform m.npz panel.csv -o z.npy")
    assert_allclose(np.load(tmp_path / "z.npy"), model.transform_views(views)[0], atol=1e-6)


def test_the_tumours_of_the_mixomics_vignette(shared_data):
    def read(name):
        return pd.read_csv(shared_data / "breast-tcga" / f"{name}.csv", index_col=0).squeeze()

    keep = {"mrna": [8, 25], "mirna": [14, 5], "protein": [10, 5]}
    model = vf.SparseDA(n_features=keep).fit(
        {v: read(f"train-{v}") for v in keep}, read("train-subtype")
    )
    predicted = model.predict({view: read(f"test-{view}") for view in ("mrna", "mirna")})
    assert (predicted != read("test-subtype")).sum() <= 5
