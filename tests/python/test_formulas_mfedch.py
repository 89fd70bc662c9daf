"""MFEDCH's whole fits against NumPy, with every W formed and gradients by finite differences."""

import formulas
import numpy as np
import pytest
import viewfold as vf
from scipy import linalg, optimize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from test_formulas import Problem, assert_same_but_for_signs

D = 3
TAU = 0.3
PAIRS = [(0, 1), (1, 0)]
LOSSES = [
    "cmc",
    "simclr",
    "moco",
    "invp",
    "mochi",
    "pcl",
    "hcsc",
    "byol",
    "simsiam",
    "instdisc",
    "pirl",
]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def nce(a, b, tau):
    logits = unit(a) @ unit(b).T / tau
    return np.mean(logsumexp(logits, axis=1) - np.diag(logits))


def ridge(z):
    return linalg.solve(z @ z.T + np.eye(len(z)), z @ z.T)


def structure(ys, ws):
    fit = sum(((y - w @ y) ** 2).sum() + (w**2).sum() for y, w in zip(ys, ws, strict=True))
    return sum(nce(ws[m], ws[v], 1) for m, v in PAIRS), fit


def slope(loss, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([loss(at + step) - loss(at - step) for step in steps], at.shape) / 2e-6


class Anchored(Problem):
    def __init__(self, whiten=True):
        super().__init__((4, 5), sizes=(7, 7))
        left, values, _ = linalg.svd(np.hstack(self.xs), full_matrices=False)
        scores = (left if whiten else left * values)[:, :D]
        self.start = np.vstack([linalg.polar(x.T @ scores)[0] for x in self.xs])

    def rows(self, p):
        return [unit(x @ own) for x, own in zip(self.xs, formulas.split(p, self.xs), strict=True)]

    def loss(self, p, sample, anchor=8):
        z = self.rows(p)
        contrast, fit = structure(z, [ridge(view) for view in z])
        pull = anchor * ((p - self.start) ** 2).sum() / D
        return sum(sample(z[m], z[v], m, v) for m, v in PAIRS) + contrast + fit / len(z[0]) + pull

    def finish(self, p, smoothing):
        z = self.rows(p)
        nearest = np.argsort(cdist(np.hstack(z), np.hstack(z)), axis=1)[:, 1:4]
        steps = np.vstack([(view[:, None] - view[nearest]).reshape(-1, D) for view in z])
        s = steps.T @ steps
        p = p @ linalg.inv(np.eye(D) + smoothing * s * np.trace(s) / (s**2).sum())
        return self.project(p @ linalg.svd(sum(self.rows(p)))[2].T)


@pytest.mark.parametrize(
    ("whiten", "smoothing", "unit_rows"), [(True, 0.5, "views"), (False, 0, "none")]
)
def test_the_anchored_solver_finds_the_minimum_of_the_dense_objective(whiten, smoothing, unit_rows):
    data = Anchored(whiten)
    best = optimize.minimize(
        lambda p: data.loss(p.reshape(-1, D), lambda a, b, m, v: nce(a, b, TAU)),
        data.start.ravel(),
        jac="3-point",
        tol=1e-7,
    )
    model = vf.MFEDCH(
        n_components=D,
        damping=0,
        whiten_start=whiten,
        smoothing=smoothing,
        unit_rows=unit_rows,
        tol=1e-13,
    )
    expected = data.finish(best.x.reshape(-1, D), smoothing)
    assert_same_but_for_signs(
        data.embed(model), unit(expected) if unit_rows == "views" else expected, 1e-5
    )
    assert model.loss_history_[-1] == pytest.approx(best.fun, abs=1e-10)


def invp(anchors, bank):
    others = ~np.eye(len(bank), dtype=bool)
    graph = np.argsort(np.argsort(np.where(others, cdist(bank, bank), np.inf), 1), 1) < 4
    reached = (graph | (graph @ graph)) & others
    logits = anchors @ bank.T / TAU
    hardest = np.sort(np.where(reached, logits, np.inf), 1)[:, :5]
    positives = logsumexp(np.where(np.isfinite(hardest), hardest, -np.inf), axis=1)
    return nce(anchors, bank, TAU) + 0.6 * np.mean(logsumexp(logits, b=others, axis=1) - positives)


class WholeAdam:
    """Adam with one second moment for the whole matrix."""

    mean = square = steps = 0

    def move(self, gradient):
        self.steps += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + 0.001 * (gradient**2).sum()
        size = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        return self.mean / (1 - 0.9**self.steps) / size


@pytest.mark.parametrize("name", ["moco", "invp", "byol", "simsiam", "instdisc", "pirl"])
def test_a_loss_with_moving_targets_follows_its_formula_step_by_step(name):
    data, steps = Anchored(), 4
    p, slow, predictors = data.start, data.start, np.stack([np.eye(D)] * 2)
    bank, optimisers, history = data.rows(p), (WholeAdam(), WholeAdam()), []
    shared = unit(sum(bank))

    def total(p, predictors, keys):
        def sample(z, other, m, v):
            cosine = (unit(z @ predictors[m]) * keys[v]).sum(1).mean()
            if name in ("byol", "simsiam"):
                return 2 - 2 * cosine if name == "byol" else -cosine / 2
            if name == "pirl":
                return (nce(other, keys[m], TAU) + nce(z, keys[m], TAU)) / 2
            return invp(z, keys[v]) if name == "invp" else nce(z, keys[v], TAU)

        return data.loss(p, sample)

    for step in range(steps + 1):
        banks = {"invp": bank, "pirl": bank, "instdisc": [shared] * 2}
        keys = {**banks, "simsiam": data.rows(p)}.get(name, data.rows(slow))
        shared = unit(shared + np.mean(data.rows(p), axis=0))
        bank = [unit(old + new) for old, new in zip(bank, data.rows(p), strict=True)]
        history.append(total(p, predictors, keys))
        remaining = (1 + np.cos(np.pi * step / steps)) / 2
        gradients = (
            slope(lambda at, h=predictors, keys=keys: total(at, h, keys), p),
            slope(lambda at, p=p, keys=keys: total(p, at, keys), predictors),
        )
        length = 0.02 * remaining * np.sqrt(2 * D)
        p = p - length * optimisers[0].move(gradients[0])
        predictors = predictors - length * optimisers[1].move(gradients[1])
        slow = slow + 0.1 * (remaining if name == "byol" else 1) * (p - slow)

    model = vf.MFEDCH(n_components=D, damping=0, sample_loss=name, max_iter=steps).fit(data.train)
    np.testing.assert_allclose(model.loss_history_, history, rtol=1e-7)


def test_the_papers_solver_takes_the_steps_of_algorithm_1():
    data = Problem((4, 5), sizes=(4, 4))
    xs = data.train
    bases = [linalg.svd(x - x.mean(0))[2][:D].T for x in xs]
    state = [
        np.stack([ridge(x) for x in xs]),
        np.vstack([b * np.sign(b[np.abs(b).argmax(0), range(D)]) for b in bases]),
    ]

    def loss(w, p):
        ys = list(map(np.matmul, xs, formulas.split(p, xs)))
        return sum(nce(ys[m], ys[v], TAU) for m, v in PAIRS) + sum(structure(ys, w))

    history, means, squares = [loss(*state)], [0, 0], [0, 0]
    for step in (1, 2, 3):
        for part, of in enumerate([lambda w: loss(w, state[1]), lambda p: loss(state[0], p)]):
            gradient = slope(of, state[part])
            means[part] = 0.9 * means[part] + 0.1 * gradient
            squares[part] = 0.999 * squares[part] + 0.001 * gradient**2
            size = np.sqrt(squares[part] / (1 - 0.999**step)) + 1e-8
            state[part] = state[part] - 0.001 * means[part] / (1 - 0.9**step) / size
        history.append(loss(*state))
    model = vf.MFEDCH(n_components=D, solver="paper", max_iter=3).fit(data.train)
    np.testing.assert_allclose(model.loss_history_, history, rtol=1e-8)


@pytest.mark.parametrize("structure_weight", [0, 1])
@pytest.mark.parametrize("name", LOSSES)
def test_no_sample_loss_collapses_under_its_defaults(name, structure_weight):
    data = Problem((9, 8), sizes=(20, 20))

    def effective_rank(**options):
        model = vf.MFEDCH(
            n_components=6, sample_loss=name, structure_weight=structure_weight, **options
        )
        variances = linalg.svdvals(model.fit(data.train).transform(data.train)) ** 2
        return variances.sum() ** 2 / (variances**2).sum()

    assert effective_rank() > max(2, 0.8 * effective_rank(max_iter=0))
