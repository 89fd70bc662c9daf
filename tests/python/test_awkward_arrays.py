"""Arrays that have broken other libraries: every method, through Python and the program."""

import re
import resource
import subprocess
import typing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import CLASSES, make_frames, make_views
from scipy import io, sparse
from scipy.spatial.distance import pdist

SAMPLE_LOSSES = typing.get_args(vf.MFEDCH.__annotations__["sample_loss"])
SHORT = {"max_iter": 4}
OPTIONS = {vf.MFEDCH: SHORT, vf.MultiKernel: {"kernel": "linear"}}
METHODS = [
    *((cls, OPTIONS.get(cls, {})) for cls in CLASSES),
    (vf.MultiKernel, {"kernel": "gaussian", "random_features": 64}),
    (vf.MFEDCH, {**SHORT, "solver": "paper", "scale": "view"}),
    *((vf.MFEDCH, {**SHORT, "sample_loss": loss}) for loss in SAMPLE_LOSSES[1:]),
]
(A, B), Y = make_views()


class Python:
    def __init__(self, cls, options):
        self.cls, self.options, self.info = cls, options, cls._info

    def fit(self, views, y=Y, **options):
        return self.cls(**self.options | options).fit(views, y)

    def transform(self, model, views):
        return model.transform(views)

    def embed(self, views, y=Y, **options):
        embedding = self.transform(self.fit(views, y, **options), views)
        assert np.isfinite(embedding).all()
        assert embedding.std() > 0
        return embedding


class Program(Python):
    """The same calls through files. A refusal is a ValueError here too."""

    def __init__(self, cls, options, run, folder):
        super().__init__(cls, options)
        self.run, self.folder = run, folder

    def write(self, name, data):
        if sparse.issparse(data):
            io.savemat(path := self.folder / f"{name}.mat", {name: data})
        elif isinstance(data, pd.DataFrame):
            data.to_csv(path := self.folder / f"{name}.csv", index=False)
        else:
            np.save(path := self.folder / f"{name}.npy", data)
        return path

    def call(self, *words, views):
        files = [f"view{m + 1}={self.write(f'x{m}', view)}" for m, view in enumerate(views)]
        done = self.run([*words, *files, "--no-transpose"])
        if done.returncode == 2:
            raise ValueError(done.stderr)
        assert done.returncode == 0, done.stderr

    def fit(self, views, y=Y, **options):
        settings = [f"--set={name}={value}" for name, value in (self.options | options).items()]
        labels, path = self.write("y", y), self.folder / "model.npz"
        self.call(
            "fit",
            "--method",
            self.info.name,
            *settings,
            "--labels",
            labels,
            "-o",
            path,
            views=views,
        )
        return vf.load_model(path)

    def transform(self, model, views):
        model.save(path := self.folder / "model.npz")
        self.call("transform", path, "-o", self.folder / "z.npy", views=views)
        return np.load(self.folder / "z.npy")


def name_of(case):
    cls, options = case
    return (
        options.get("solver")
        or options.get("sample_loss")
        or cls._info.name + options.get("kernel", "")
    )


@pytest.fixture(params=METHODS, ids=name_of)
def case(request):
    return SimpleNamespace(cls=request.param[0], options=request.param[1])


@pytest.fixture(params=["python", "program"])
def method(request, case, program, tmp_path):
    if request.param == "python":
        return Python(case.cls, case.options)

    def run(words):
        return subprocess.run(
            [program, *words], capture_output=True, text=True, timeout=60, check=False
        )

    return Program(case.cls, case.options, run, tmp_path)


def assert_close(found, expected, tolerance=1e-6):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_same_distances(found, expected, tolerance=1e-6):
    assert_close(pdist(found), pdist(expected), tolerance)


def is_linear(method):
    return method.cls not in (vf.Raw, vf.KernelCCA, vf.KMSA) and not is_random(method)


def is_random(method):
    return "random_features" in method.options


def test_constant_columns_get_no_weight(method):
    padded = [np.insert(A, [0, 3], [0, 0.1], axis=1), B]
    model = method.fit(padded)
    assert_array_equal(model.scales_[0][[0, 4]], 0)
    if is_linear(method):
        assert_array_equal(model.weights_[0][[0, 4]], 0)
    padded[0][:, 4] = np.arange(48)  # constant only in the training rows
    assert_same_distances(method.transform(model, padded), method.embed([A, B]))


def test_duplicated_and_collinear_columns(method):
    views = [np.column_stack([A, A[:, 0], A[:, 1] - A[:, 2]]), np.column_stack([B, A[:, 0]])]
    method.embed(views)
    if method.cls is vf.CCA:
        assert method.fit(views, shrinkage=0).n_components_ == 6
        assert method.fit(views, shrinkage=0).correlations_[0] == pytest.approx(1)


def test_more_columns_than_rows(method):
    wide, _ = make_views(widths=(60, 3000))
    method.embed(wide)
    if method.cls is vf.CCA:
        with pytest.raises(ValueError, match="shrinkage"):
            method.fit(make_views(widths=(24, 24))[0], shrinkage=0)


def test_too_many_components_is_an_error_that_states_the_bound(method):
    if method.cls in (vf.Raw, vf.MultiKernel):
        pytest.skip("it has no n_components")
    with pytest.raises(ValueError, match=r"at most \d+") as refusal:
        method.fit([A, B], n_components=500)
    bound = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    assert method.embed([A, B], n_components=bound).shape[1] == bound
    assert method.fit([A, B]).n_components_ <= bound
    with pytest.raises(ValueError, match=f"at most {bound}"):
        method.fit([A, B], n_components=bound + 1)


def test_one_column_and_one_row(method):
    views = [A[:, :1], B]
    model = method.fit(views)
    embedding = method.transform(model, views)
    assert embedding.std() > 0
    assert_close(method.transform(model, [view[5:6] for view in views]), embedding[5:6], 1e-12)


def test_a_view_narrower_than_the_components(method):
    if method.cls in (vf.Raw, vf.MultiKernel):
        pytest.skip("it has no n_components")
    views = [A[:, :2], B]
    # These pair a direction of one view with one of the other, and there are only two.
    paired = ("cca", "pls", "lpcca", "alpcca", "dcca", "ldcca", "mpecca", "dca", "scca")
    paired += ("gcca", "fecca", "fegcca", "fedcca", "mulda", "colpp")
    if method.info.name in paired or method.options.get("solver") == "paper":
        with pytest.raises(ValueError, match="at most 2"):
            method.fit(views, n_components=3)
    else:
        assert method.embed(views, n_components=3).shape[1] == 3


def test_duplicate_rows_zero_rows_and_ties(method):
    views = [np.sign(view) for view in (A, B)]
    for view in views:
        view[:12], view[12:24] = 0, view[24:36]
    embedding = method.embed(views)
    assert_array_equal(method.embed(views), embedding)
    assert_close(embedding[12:24], embedding[24:36], 1e-12)


def test_labels_of_any_kind(method):
    y = np.append(Y[:-1], 7)  # a class of one, and gaps
    expected = method.embed([A, B], y)
    assert_array_equal(method.embed([A, B], y + 1), expected)
    assert_same_distances(method.embed([A, B], np.array(list("zyxwvuts"))[y]), expected)


def test_the_units_and_origin_of_a_view_do_not_matter(method):
    expected = method.embed([A, B])
    assert_close(method.embed([A * 1e-8, B * 1e8]), expected)
    assert_close(method.embed([A + 1e6, B]), expected)


def test_the_order_of_views_and_columns_does_not_matter(method):
    if is_random(method):
        pytest.skip("the random frequencies go by position")
    expected = method.embed([A, B])
    assert_same_distances(method.embed([B, A]), expected)
    assert_same_distances(method.embed([A[:, ::-1], np.roll(B, 4, axis=1)]), expected)


def test_types_and_layouts(method):
    # Every type holds these exactly.
    a, b = np.round(4 * A), (B > 0).astype(float)
    expected = method.embed([a, b])
    a.flags.writeable = b.flags.writeable = False
    for views, tolerance in [
        ([a.astype(np.int16), b.astype(bool)], 1e-6),
        ([np.asfortranarray(a), np.repeat(b, 2, axis=1)[:, ::2]], 1e-6),
        ([sparse.csr_array(a), sparse.csc_array(b)], 1e-6),
        ([a, sparse.csr_array(b)], 1e-6),
        ([a.astype(np.float32), b.astype(np.float16)], 1e-3),
    ]:
        before = [view.copy() for view in views]
        assert_close(method.embed(views), expected, tolerance)
        assert all((view != old).sum() == 0 for view, old in zip(views, before, strict=True))


def test_infinity_is_refused(method):
    bad = B.copy()
    bad[6, 2] = -np.inf
    for call in (method.fit, lambda views: method.transform(method.fit([A, B]), views)):
        with pytest.raises(ValueError, match=r"(?s)(?=.*view2)(?=.*row 7)(?=.*column 3)"):
            call([A, bad])


def test_views_that_cannot_be_fitted(method):
    with pytest.raises(ValueError, match=r"(?s)(?=.*47)(?=.*48)"):
        method.fit([A, B[1:]])
    with pytest.raises(ValueError, match=r"(?s)(?=.*view2)(?=.*constant)"):
        method.fit([A, np.full_like(B, 0.1)])
    if method.info.yardstick:
        method.embed([A])
    else:
        with pytest.raises(ValueError, match="two views"):
            method.fit([A])


@pytest.mark.parametrize(
    ("y", "message"), [(np.ones(48), "two classes"), (np.arange(48), "its own label")]
)
def test_labels_that_teach_nothing(method, y, message):
    if method.info.predicts_numbers and len(set(y)) > 1:
        method.embed([A, B], y)
    elif method.info.needs_labels:
        with pytest.raises(ValueError, match=message):
            method.fit([A, B], y)
    else:
        assert_array_equal(method.embed([A, B], y), method.embed([A, B]))


def test_other_columns_at_transform(method):
    (a, b), _ = make_frames()
    model = method.fit([a, b])
    with pytest.raises(ValueError, match=r"view2.* 8 columns.* 9"):
        method.transform(model, [a, b.iloc[:, 1:]])
    with pytest.raises(ValueError, match=r"view2.*'b8'.*'other'"):
        method.transform(model, [a, b.rename(columns={"b8": "other"})])
    assert_allclose(
        method.transform(model, [a, b.iloc[:, ::-1]]), method.transform(model, [a, b]), atol=1e-10
    )


@pytest.fixture
def little_memory():
    """3 GiB, for this process and the program."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, limits)


def test_a_wide_sparse_view_is_never_made_dense(method, little_memory):
    if isinstance(method, Program) and method.cls not in (vf.CCA, vf.CDCLMP):
        pytest.skip("slow, and the program reads the file in the same way for every method")
    # It would take 3.3 GiB, and its covariance 1,500 GiB.
    (a, b), y = make_views(rows=1000)
    rows, columns = np.indices(b.shape).reshape(2, -1)
    wide = sparse.csr_array((b.ravel(), (rows, columns * 50_000)), shape=(1000, 450_000))
    if method.cls is vf.Raw:  # whose embedding is the view itself
        options = {"reference_rows": 0}
    elif method.cls is vf.MultiKernel:
        options = {"random_features": 4} if is_random(method) else {}
    else:
        options = {"n_components": 1} | ({} if is_linear(method) else {"landmarks": 3})
    if method.cls is vf.MFEDCH:
        options["max_iter"] = 1
    found = method.transform(method.fit([a, wide], y, **options), [a[:3], wide[:3]])
    assert_same_distances(found, method.embed([a, b], y, **options)[:3])


def test_a_size_that_cannot_fit_is_refused_with_the_estimate(method, little_memory):
    rows = 50_000
    # On sparse views, most methods hold little but their weights.
    options = {"n_components": rows // 4} if hasattr(method.cls(), "n_components") else {}
    if method.cls in (vf.KernelCCA, vf.KMSA):
        options = {"landmarks": rows}
    if method.cls is vf.Raw:  # which is large only if it keeps its rows
        options = {"head": "knn"}
    if is_random(method):
        options = {"random_features": rows}
    y = np.arange(rows) % (rows // 2 if method.info.needs_labels and is_linear(method) else 4)
    with pytest.raises(ValueError, match=r"needs about [\d.]+ GiB of memory"):
        method.fit([sparse.eye_array(rows, format="csr")] * 2, y, target="classes", **options)
