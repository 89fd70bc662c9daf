"""MFEDCH's stochastic solver, against NumPy."""

import dask
import dask.array as da
import numpy as np
import pytest
import viewfold as vf
import viewfold.dask as vd
from samples import make_pairs, recall, unit
from scipy.linalg import eigh
from scipy.special import logsumexp

pytestmark = pytest.mark.filterwarnings("ignore:the solver did not converge")


def scaled(model, views):
    return [(x - m) * s for x, m, s in zip(views, model.means_, model.scales_, strict=True)]


def shrunk_covariance(x):
    amount, covariance = np.sqrt(x.shape[1] / len(x)) / 2, x.T @ x / len(x)
    return (1 - amount) * covariance + amount * x.var(axis=0).mean() * np.eye(x.shape[1])


def start_of(rows, count):
    """Correlation-weighted CCA, as one generalised eigenproblem."""
    joined, ends = np.hstack(rows), np.cumsum([x.shape[1] for x in rows])
    between, within = joined.T @ joined / len(joined), np.zeros((ends[-1], ends[-1]))
    for x, end in zip(rows, ends, strict=True):
        own = slice(end - x.shape[1], end)
        between[own, own], within[own, own] = 0, shrunk_covariance(x)
    values, vectors = eigh(between, within)
    parts = np.split(vectors[:, -count:] * values[-count:], ends[:-1])
    return [p * np.sqrt(len(x)) / np.linalg.norm(x @ p) for x, p in zip(rows, parts, strict=True)]


def assert_same_up_to_rotation(ours, theirs):
    a, b = np.vstack(ours), np.vstack(theirs)
    np.testing.assert_allclose(a @ a.T, b @ b.T, atol=1e-4 * np.abs(b @ b.T).max())


@pytest.mark.parametrize("widths", [(9, 7), (9, 7, 8), (90, 7)])
def test_the_start_is_correlation_weighted_cca(widths):
    views = make_pairs(120, widths, factors=4)
    model = vf.MFEDCH(3, solver="stochastic", max_iter=0).fit(views)
    assert_same_up_to_rotation(model.weights_, start_of(scaled(model, views), 3))


def test_a_step_follows_the_preconditioned_gradient():
    views, tau, rate = make_pairs(60, (6, 5), factors=4), 0.2, 0.7
    options = {"solver": "stochastic", "max_iter": 1, "tau_sample": tau, "learning_rate": rate}
    model = vf.MFEDCH(3, **options).fit(views)
    rows = scaled(model, views)
    start = np.vstack(start_of(rows, 3))

    def loss(weights):
        logits = unit(rows[0] @ weights[:6]) @ unit(rows[1] @ weights[6:]).T / tau
        return (logsumexp(logits, 0) + logsumexp(logits, 1) - 2 * np.diag(logits)).mean()

    nudges = 1e-6 * np.eye(start.size).reshape(-1, *start.shape)
    slope = np.reshape([loss(start + h) - loss(start - h) for h in nudges], start.shape) / 2e-6
    steps = [
        np.linalg.solve(shrunk_covariance(x), part)
        for x, part in zip(rows, np.split(slope, [6]), strict=True)
    ]
    expected = start - rate * tau * np.vstack(steps)
    assert_same_up_to_rotation(model.weights_, [expected])
    np.testing.assert_allclose(model.loss_history_, [loss(start), loss(expected)], rtol=1e-4)


@pytest.fixture(scope="module")
def pairs():
    views = make_pairs(3000, (80, 72), factors=70, noise=1.0)
    return [view[:2000] for view in views], [view[2000:] for view in views]


def test_many_rows_retrieve_better_by_default_than_anchored_or_cca(pairs):
    train, test = pairs
    model = vf.MFEDCH().fit(train)
    assert model.stop_reason_ == "recall on held-out rows stopped rising"
    for rival in (vf.MFEDCH(solver="anchored", max_iter=5), vf.CCA()):
        assert recall(*model.transform_views(test)) > recall(
            *rival.fit(train).transform_views(test)
        )


@pytest.mark.parametrize(
    ("rows", "options"),
    [(1700, {}), (2000, {"anchor": 8}), (2000, {"smoothing": 0}), (2000, {"n_components": 75})],
)
def test_fewer_rows_and_the_anchored_solvers_options_keep_that_solver(pairs, rows, options):
    views = [view[:rows] for view in pairs[0]]
    automatic = vf.MFEDCH(max_iter=1, **options).fit(views)
    anchored = vf.MFEDCH(solver="anchored", max_iter=1, **options).fit(views)
    np.testing.assert_array_equal(automatic.weights_[0], anchored.weights_[0])


def test_options_that_it_lacks_are_refused_and_the_others_count(pairs):
    with pytest.raises(ValueError, match="has no anchor"):
        vf.MFEDCH(solver="stochastic", anchor=1).fit(pairs[0])
    plain = vf.MFEDCH(max_iter=2).fit(pairs[0])
    assert plain.n_iter_ == 2
    for options in ({"structure_weight": 1}, {"sample_loss": "simclr"}, {"batch_size": 1500}):
        other = vf.MFEDCH(max_iter=2, **options).fit(pairs[0])
        assert other.loss_history_[0] > plain.loss_history_[0] + 0.1


def test_training_that_hurts_the_held_out_rows_is_undone(pairs):
    wild = vf.MFEDCH(learning_rate=1e3).fit(pairs[0])
    assert wild.n_iter_ == 0
    np.testing.assert_array_equal(wild.weights_[0], vf.MFEDCH(max_iter=0).fit(pairs[0]).weights_[0])


def test_a_mapped_file_dask_and_any_threads_give_one_model(tmp_path):
    views = make_pairs(70_000, (6, 5), factors=4, noise=0.1)  # three rounds to a pass
    for name, view in zip("ab", views, strict=True):
        np.save(tmp_path / name, view)

    def model(**more):
        return vf.MFEDCH(solver="stochastic", max_iter=250, **more)

    expected = model(n_jobs=1).fit(views)
    mapped = model(n_jobs=2).fit([np.load(tmp_path / f"{name}.npy", "r") for name in "ab"])
    np.testing.assert_array_equal(mapped.weights_[0], expected.weights_[0])
    with dask.config.set(scheduler="synchronous"):
        spread = vd.fit(model(), [da.from_array(view, (9000, -1)) for view in views])
    np.testing.assert_allclose(spread.loss_history_, expected.loss_history_, rtol=1e-3)
    assert_same_up_to_rotation(spread.weights_, expected.weights_)


@pytest.mark.parametrize("solver", ["anchored", "stochastic"])
def test_the_rows_of_a_group_are_positives(solver):
    views, groups = make_pairs(60, (6, 5), factors=4), np.arange(60) % 13
    options = {"tau_sample": 0.2, "structure_weight": 0, "max_iter": 0, "batch_size": 60}
    options |= {"smoothing": 0} if solver == "anchored" else {}
    model = vf.MFEDCH(3, solver=solver, **options).fit(views, groups=groups)
    first, second = model.transform_views(views)
    logits, same = first @ second.T / 0.2, groups == groups[:, None]
    positives = ((logits + logits.T) * same).sum(axis=1) / same.sum(axis=1)
    expected = (logsumexp(logits, 0) + logsumexp(logits, 1) - positives).mean()
    assert model.loss_history_[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"solver": "anchored", "max_iter": 3, "batch_size": 700}])
def test_pieces_give_the_weights_of_one_fit(pairs, options):
    views, model = dict(zip("ab", pairs[0], strict=True)), vf.MFEDCH(preprocess="sqrt", **options)
    for names, rows in ("ab", slice(1)), ("ba", slice(1, 900)), ("ab", slice(900, None)):
        piece = {name: views[name][rows].copy() for name in names}
        model.partial_fit(piece)
        piece["a"][:] = 0  # as a reader that fills one buffer would
    whole = vf.MFEDCH(preprocess="sqrt", **options).fit(views)
    assert_same_up_to_rotation(model.weights_, whole.weights_)


@pytest.mark.parametrize("solver", ["anchored", "stochastic"])
def test_many_pieces_leave_a_bounded_uniform_sample(solver, monkeypatch):
    monkeypatch.setattr(vf._sample, "_MOST_NUMBERS", 2500 * 17)
    views = make_pairs(10_500, (9, 8), factors=6)
    train, test = [view[:10_000] for view in views], [view[10_000:] for view in views]
    model = vf.MFEDCH(6, solver=solver)
    for first in range(0, 10_000, 1000):
        model.partial_fit([view[first : first + 1000] for view in train])
    kept = np.isin(train[0][:, 0], model._pieces.sample.rows().arrays[0][:, 0])
    assert kept.sum() == 2500
    assert kept.reshape(10, -1).mean(axis=1) == pytest.approx([0.25] * 10, abs=0.05)
    assert model.n_samples_seen_ == 10_000
    whole = vf.MFEDCH(6, solver=solver).fit(train)
    assert recall(*model.transform_views(test)) > recall(*whole.transform_views(test)) - 0.03


def test_tuning_tries_widths_temperatures_and_the_start_on_one_fold(pairs):
    search = vf.tune(pairs[0], metric="recall").search_
    assert search["folds"] == 1
    varied = [set(trial["settings"]) - {"solver"} for trial in search["trials"]]
    assert varied == [set(), {"max_iter"}, {"tau_sample"}, {"tau_sample"}, {"n_components"}]
    assert all(trial["error"] is None for trial in search["trials"])
    fixed = vf.tune(pairs[0], method="mfedch", metric="recall", n_components=8, tau_sample=0.1)
    assert (fixed.n_components_, len(fixed.search_["trials"])) == (8, 2)
