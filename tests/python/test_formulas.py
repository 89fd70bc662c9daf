"""Every closed-form method against a plain NumPy statement of it, on rows it has not seen."""

import formulas
import numpy as np
import pytest
import viewfold as vf
from scipy import linalg

LINEAR = {
    "pca": vf.PCA,
    "lda": vf.LDA,
    "cca": vf.CCA,
    "pls": vf.PLS,
    "lpcca": vf.LPCCA,
    "alpcca": vf.ALPCCA,
    "gdmcca": vf.GDMCCA,
    "slcr": vf.SLCR,
    "dcca": vf.DiscriminativeCCA,
    "ldcca": vf.LDCCA,
    "mpecca": vf.MPECCA,
    "cecca": vf.CECCA,
    "gmlda": vf.GMLDA,
    "mvda": vf.MvDA,
    "dca": vf.DCA,
    "dclmp": vf.DCLMP,
    "cdclmp": vf.CDCLMP,
    "cdca": vf.CDCA,
}
SHAPES = {"tall": (7, 6), "wide": (50, 9), "three": (7, 45, 6)}


class Problem:
    """Training and test rows of classes of unequal sizes, raw and standardised."""

    def __init__(self, widths, sizes=(14, 11, 8, 4), seed=0):
        rng = np.random.default_rng(seed)
        self.y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        n = len(self.y)
        sources = rng.normal(size=(n + 10, 5))
        sources[:n] += rng.normal(size=(len(sizes), 5))[self.y]
        views = [
            sources @ rng.normal(size=(5, w)) + rng.normal(3, size=(n + 10, w)) for w in widths
        ]
        self.train, self.test = [v[:n] for v in views], [v[n:] for v in views]
        self.xs, self.new = zip(*map(formulas.standardise, self.train, self.test), strict=True)

    def embed(self, estimator):
        return np.vstack(estimator.fit(self.train, self.y).transform_views(self.test))

    def project(self, stacked):
        return np.vstack(list(map(np.matmul, self.new, formulas.split(stacked, self.xs))))


def falling(scores):
    """The order of CCA's components: by the mean correlation of the views' training scores."""
    return np.argsort(
        [-np.corrcoef(component).sum() for component in np.transpose(scores, (2, 0, 1))]
    )


def assert_same_but_for_signs(actual, expected, tolerance=1e-8):
    signs = np.sign((actual * expected).sum(0))
    np.testing.assert_allclose(actual * signs, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize(
    ("name", "shape"), [(n, s) for n in LINEAR for s in SHAPES if (n, s) != ("dca", "three")]
)
def test_linear_method(name, shape):
    data = Problem(SHAPES[shape])
    expected = data.project(getattr(formulas, name)(data.xs, data.y, 3))
    assert_same_but_for_signs(data.embed(LINEAR[name](n_components=3)), expected)


@pytest.mark.parametrize("name", LINEAR)
def test_linear_method_on_enough_columns_for_the_large_routes(name):
    data = Problem((215, 205), sizes=(110, 90, 70, 40))
    expected = data.project(getattr(formulas, name)(data.xs, data.y, 3))
    assert_same_but_for_signs(data.embed(LINEAR[name](n_components=3)), expected)


@pytest.mark.parametrize("name", [n for n in LINEAR if "n_probes" in LINEAR[n]().get_params()])
def test_approximate_neighbours_give_nearly_the_exact_embedding(name):
    data = Problem((16, 14), sizes=(8000, 5000, 4000))
    exact, near = (data.embed(LINEAR[name](n_components=2, n_probes=p)) for p in (0, 16))
    assert 0 < linalg.subspace_angles(exact, near).max() < 0.1


@pytest.mark.parametrize("name", ["dclmp", "cdca"])
def test_classes_of_equal_size(name):
    data = Problem(SHAPES["three"], sizes=(9, 9, 9, 9))
    expected = data.project(getattr(formulas, name)(data.xs, data.y, 3))
    assert_same_but_for_signs(data.embed(LINEAR[name](n_components=3)), expected)


@pytest.mark.parametrize("name", ["lda", "dca", "dcca"])
@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
def test_classes_with_one_mean_give_no_direction(name, fit):
    data = Problem(SHAPES["tall"])
    means = [np.array([x[data.y == k].mean(0) for k in range(4)]) for x in data.train]
    alike = [x - mean[data.y] for x, mean in zip(data.train, means, strict=True)]
    with pytest.raises(ValueError, match="allows no components"):
        getattr(LINEAR[name](), fit)(alike, data.y).transform(alike)


def test_gdmcca_iterates_to_the_dense_answer_on_many_rows():
    data = Problem((7, 6), sizes=(600, 450))
    expected = data.project(formulas.gdmcca(data.xs, data.y, 2))
    shrinkage = [formulas.oas(x.T @ x, len(x)) for x in data.xs]
    assert_same_but_for_signs(data.embed(vf.GDMCCA(2, shrinkage=shrinkage)), expected, 1e-5)


def test_raw_is_the_standardised_views_side_by_side():
    data = Problem(SHAPES["three"])
    np.testing.assert_allclose(vf.Raw().fit(data.train).transform(data.test), np.hstack(data.new))


def test_damping_and_a_unit_fused_row():
    data = Problem(SHAPES["tall"])
    damped = []
    for x, new in zip(data.xs, data.new, strict=True):
        quieter = 1 / (1 + 0.3 * x.var(0) / x.var(0).mean())
        damped.append(formulas.standardise(x * quieter, new * quieter)[1])
    expected = np.hstack(damped) / np.linalg.norm(np.hstack(damped), axis=1, keepdims=True)
    model = vf.Raw(damping=0.3, unit_rows="fused").fit(data.train)
    np.testing.assert_allclose(model.transform(data.test), expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("estimator", "solve"),
    [
        (vf.KernelCCA(n_components=3, shrinkage=0.3), lambda k: formulas.kcca(k, 0.3, 3)),
        (vf.KMSA(n_components=3, shrinkage=0.3, max_iter=3), lambda k: formulas.kmsa(k, 0.3, 3, 3)),
    ],
    ids=["kcca", "kmsa"],
)
def test_kernel_method(estimator, solve, shape):
    data = Problem(SHAPES[shape])
    coefficients = solve([formulas.centred_kernel(x, x) for x in data.xs])
    rows = map(formulas.centred_kernel, data.new, data.xs)
    expected = np.vstack(list(map(np.matmul, rows, coefficients)))
    if isinstance(estimator, vf.KernelCCA):
        kernels = map(formulas.centred_kernel, data.xs, data.xs)
        expected = expected[:, falling(list(map(np.matmul, kernels, coefficients)))]
    assert_same_but_for_signs(data.embed(estimator), expected, 1e-6)


def test_nystrom_landmarks_approach_the_exact_kernel():
    data = Problem((3, 3), sizes=(200, 200))
    exact, approximate = (
        data.embed(vf.KernelCCA(n_components=1, shrinkage=0.5, landmarks=count))
        for count in (400, 200)
    )
    assert abs(np.corrcoef(exact[:, 0], approximate[:, 0])[0, 1]) > 0.99


@pytest.mark.parametrize("reduced", [vf.ALPCCA(n_neighbors=0), vf.KernelCCA(kernel="linear")])
def test_reduces_to_cca(reduced):
    data = Problem(SHAPES["tall"])
    assert_same_but_for_signs(data.embed(reduced), data.embed(vf.CCA()))


def test_linear_kernel_cca_solves_the_dual_problem():
    data = Problem((50, 45))
    n = len(data.y)
    # The dual spreads the ridge over n dimensions and the primal over D; match them in each view.
    ratio = [0.3 / 0.7 * x.shape[1] / n for x in data.xs]
    model = vf.KernelCCA(n_components=2, kernel="linear", shrinkage=[r / (1 + r) for r in ratio])
    coefficients = formulas.kcca([x @ x.T for x in data.xs], 0.3, 2)
    actual = model.fit(data.train).transform_views(data.test)[0]
    order = falling([x @ x.T @ c for x, c in zip(data.xs, coefficients, strict=True)])
    expected = data.new[0] @ data.xs[0].T @ coefficients[0][:, order]
    assert_same_but_for_signs(actual / actual.std(0), expected / expected.std(0))


def test_gdmcca_without_its_graph_spans_what_cca_does():
    data = Problem(SHAPES["tall"])
    ours, plain = (
        data.embed(method(n_components=3, shrinkage=0, **more))
        for method, more in [(vf.GDMCCA, {"gamma": 0}), (vf.CCA, {})]
    )
    assert_same_but_for_signs(ours / ours.std(0), plain / plain.std(0))


def test_cca_with_full_shrinkage_has_the_directions_of_pls():
    data = Problem((6, 6))
    ours, plain = data.embed(vf.CCA(shrinkage=1)), data.embed(pls := vf.PLS())
    plain = plain[:, falling(pls.transform_views(data.train))]
    assert_same_but_for_signs(ours / ours.std(0), plain / plain.std(0))


def test_the_permutation_statistic_is_wilks_lambda_of_the_remaining_components():
    """Against the published algorithm with its own permutations, so only to sampling error."""
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(40, 3)), rng.normal(size=(40, 5))
    y[:, :2] += x[:, :2] * [2, 0.35]
    qx, qy = (linalg.orth(v - v.mean(0)) for v in (x, y))
    left, correlations, right = linalg.svd(qx.T @ qy)
    u, v = qx @ left, qy @ right.T

    def wilks(rows):
        return [-np.log(1 - linalg.svdvals(rows[:, k:].T @ v[:, k:]) ** 2).sum() for k in range(3)]

    null = np.array([wilks(rng.permutation(u)) for _ in range(3000)])
    expected = np.maximum.accumulate((null >= wilks(u)).mean(0))
    result = vf.cca_permutation_test([x, y], n_permutations=20000)
    np.testing.assert_allclose(result.correlations, correlations)
    np.testing.assert_allclose(result.p_values, expected, atol=0.025)
