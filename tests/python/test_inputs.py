"""The containers that views and labels arrive in."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_frames, make_views
from scipy import sparse


def embed(X, y=None, **parameters):
    return vf.CCA(2, **parameters).fit_transform(X, y)


def test_views_index_by_row_and_by_name():
    frames, _ = make_frames()
    views = vf.Views({"a": frames[0], "b": sparse.csc_array(frames[1].to_numpy())})
    assert (views.shape, len(views), len(list(views))) == ((48, 15), 48, 2)
    for key in (slice(3, 5), [3, 4], np.isin(range(48), [3, 4])):
        assert_array_equal(views[key]["a"], frames[0].iloc[3:5])
        assert_array_equal(views[key]["b"].toarray(), frames[1].iloc[3:5])
        assert list(views[key].index) == ["s3", "s4"]
    assert (views[-1].shape, views[[]].shape) == ((1, 15), (0, 15))
    with pytest.raises(IndexError, match="not by column"):
        views[:, 0]


@pytest.mark.parametrize(
    "spec",
    [
        [6, 9],
        np.array([6, 9]),
        {"a": 6, "b": 9},
        [slice(6), range(6, 15)],
        [slice("a0", "a5"), slice("b0", "b8")],
        {"a": [f"a{i}" for i in range(6)], "b": pd.Index(f"b{i}" for i in range(9))},
    ],
)
def test_one_table_split_into_views(spec):
    frames, _ = make_frames()
    table = pd.concat(frames, axis=1)
    model = vf.CCA(2, views=spec).fit(table)
    assert_allclose(model.transform(table), embed(frames), atol=1e-12)
    assert list(model.feature_names_in_) == list(table.columns)
    assert model.feature_names_[1] == list(frames[1].columns)
    assert_allclose(model.transform(table.iloc[:, ::-1]), embed(frames), atol=1e-12)
    with pytest.raises(ValueError, match="column"):
        model.transform(table.rename(columns={"a0": "other"}))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(
    "spec",
    [[6, 9], [slice(0, 15, 2), slice(1, 15, 2)], [range(6, 15), range(6)], [[3, 1], [9, 8, 7]]],
)
def test_a_loaded_model_splits_a_matrix_as_the_fit_did(spec, convert, tmp_path):
    frames, _ = make_frames()
    table = pd.concat(frames, axis=1)
    X = convert(table)
    model = vf.CCA(2, views=spec).fit(X)
    model.save(tmp_path / "model.npz")
    loaded = vf.load_model(tmp_path / "model.npz")
    assert_allclose(loaded.transform(X), model.transform(X), atol=1e-12)
    if convert is pd.DataFrame:
        with pytest.raises(ValueError, match="by name"):
            loaded.transform(table.to_numpy())


def test_a_table_may_hold_other_columns_and_lack_a_whole_view():
    frames, y = make_frames()
    table = pd.concat(frames, axis=1).assign(note="text")
    model = vf.CCA(2, views=[frame.columns for frame in frames]).fit(table, y)
    assert_allclose(model.transform(frames[1]), model.transform([None, frames[1]]))
    with pytest.raises(ValueError, match="no column 'a3'"):
        model.transform(table.drop(columns="a3"))
    with pytest.raises(ValueError, match="column 'note' of view 'view2' holds"):
        embed(table, views=[6, 10])


def test_frames_and_labels_are_joined_by_index():
    frames, y = make_frames()
    expected = vf.CDCLMP().fit(frames, y).transform(frames)
    shuffled = [frames[0], frames[1].sample(frac=1, random_state=0)]
    model = vf.CDCLMP(head="knn").fit(shuffled, y.sample(frac=1, random_state=1))
    assert_allclose(model.transform(shuffled), expected, atol=1e-9)
    assert model.score(shuffled, y[::-1]) == 1


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_options_are_taken_by_view_name(container):
    (a, b), y = make_views()
    views, given, ordered = {"a": a, "b": b}, container({"b": 0.9, "a": 0.1}), [0.1, 0.9]
    for model in (
        vf.CCA(shrinkage=given).fit(views),
        vf.CCA(shrinkage=given, views={"a": 6, "b": 9}).fit(np.hstack([a, b])),
        vf.CCA(shrinkage=given).partial_fit(views).partial_fit({"b": b, "a": a}),
        vf.CCA(shrinkage=container({1: 0.9, 0: 0.1})).fit([a, b]),
        vf.tune(views, y, "cca", shrinkage=given),
        vf.tune(views, y, "cca", grid={"shrinkage": [given]}),
    ):
        assert model.shrinkage_ == ordered

    def table(value):
        methods = {"own": vf.CCA(2, shrinkage=value), "shared": "gmlda"}
        return vf.evaluate(views, methods, y=y, settings={"shrinkage": value}).to_csv()

    assert table(given) == table(ordered) != table(ordered[::-1])
    with pytest.raises(ValueError, match="the same views"):
        vf.evaluate([(views, y), ({"b": b, "a": a}, y)], vf.CCA(shrinkage=given))


def test_a_fresh_index_beside_a_shuffled_one_is_ambiguous():
    (a, b), y = make_views()
    a, b, y = pd.DataFrame(a), pd.DataFrame(b), pd.Series(y)
    mixed_a, mixed_b, mixed_y = (each.sample(frac=1, random_state=0) for each in (a, b, y))
    model = vf.CDCLMP(head="knn").fit([a, b], y)
    for call in (
        lambda: embed([a, b], mixed_y),
        lambda: embed([mixed_a, mixed_b], y),
        lambda: embed([a, mixed_b]),
        lambda: model.transform([mixed_a, b]),
        lambda: model.score([a, b], mixed_y),
        lambda: vf.evaluate([a, b], "cca", y=y, groups=mixed_y),
    ):
        with pytest.raises(ValueError, match=r"0, 1, 2.*to_numpy.*sort_index"):
            call()
    assert model.score([a, mixed_b.sort_index()], mixed_y.sort_index()) == 1
    assert model.score([mixed_a, b[::-1]], y[::-1]) == 1
    assert model.score([a.rename_axis("id"), mixed_b.rename_axis("id")], mixed_y) == 1


def test_index_levels_are_joined_by_name():
    (a, b), y = make_views(rows=49)
    index = pd.MultiIndex.from_product([range(7), range(7)], names=["user", "item"])
    a, b, y = pd.DataFrame(a, index), pd.DataFrame(b, index), pd.Series(y, index)
    expected = vf.GMLDA().fit_transform([a, b], y)
    for change in (
        lambda each: each.swaplevel(),
        lambda each: each.swaplevel().sort_index(),  # the same tuples as before, for other samples
        lambda each: each.swaplevel().rename_axis([None, "user"]),
        lambda each: each.rename_axis(["u", "i"]),
    ):
        assert_array_equal(vf.GMLDA().fit_transform([a, change(b)], change(y)), expected)


def test_a_key_column_is_not_taken_for_a_feature():
    (a, b), _ = make_frames()
    ids = 1000 + 3 * np.arange(48)
    a, b = a.reset_index(drop=True).assign(id=ids), b.reset_index(drop=True).assign(id=ids)
    mixed = b.sample(frac=1, random_state=0, ignore_index=True)
    for other in (b, mixed, mixed.rename(columns={"id": "mouse"}), b.assign(id=ids + 3.0)):
        for call in (embed, lambda X: embed(vf.Views(X)), lambda X: vf.evaluate(X, "cca")):
            with pytest.raises(ValueError, match=r"column 'id' of view 'view1'.*set_index"):
                call([a, other])
    clean = [frame.drop(columns="id") for frame in (a, b)]
    assert_array_equal(embed([a.set_index("id"), mixed.set_index("id")]), embed(clean))
    counts = [(1e6 * frame).round().set_axis(range(frame.shape[1]), axis=1) for frame in clean]
    with pytest.raises(ValueError, match="'id' holds identifiers"):
        embed([a, clean[1]])
    for frames in ([frame.rank() for frame in clean], counts):
        assert_array_equal(embed(frames), embed([frame.to_numpy() for frame in frames]))


class Container:
    """Slicing it gives another one, as with AnnData."""

    def __len__(self):
        return 48

    def __getitem__(self, key):
        raise AssertionError("it was walked")


class Annotated(Container):
    shape, obs_names, var_names = (48, 9), None, None


@pytest.mark.parametrize(("thing", "advice"), [(Annotated(), "to_df"), (Container(), "NumPy")])
def test_containers_that_numpy_would_walk_are_refused(thing, advice):
    views, _ = make_views()
    model = vf.CCA().fit(views)
    for call in (embed, model.transform, vf.tune, lambda X: vf.evaluate(X, "cca")):
        for X in (thing, [thing, thing], (thing, thing), [views[0], thing], {"view1": thing}):
            with pytest.raises(TypeError, match=advice):
                call(X)
    with pytest.raises(TypeError, match=advice):
        vf.GMLDA().fit(views, thing)


def test_sparse_frames():
    (a, b), _ = make_views()
    a[a < np.quantile(a, 0.7)] = 0
    as_nan = pd.DataFrame(np.where(a == 0, np.nan, a)).astype("Sparse[float]")  # as in pandas 3.0
    for frame in (as_nan, pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(a))):
        assert sparse.issparse(vf.Views([frame]).arrays[0])
        assert_allclose(embed([frame, b]), embed([a, b]), atol=1e-9)
    with_zeros, holed = (pd.DataFrame(own).mask(np.eye(48, 6, dtype=bool)) for own in (a, a + 1))
    with pytest.warns(vf.MissingDataWarning):  # zeros are stored, so the gaps are no zeros
        assert_allclose(
            embed([with_zeros.astype("Sparse[float]"), b]), embed([with_zeros, b]), atol=1e-9
        )
    holed = holed.astype("Sparse[float]")
    with pytest.raises(ValueError, match="zeros or missing"):
        embed([holed, b])
    assert_allclose(
        embed([holed.fillna(0), b]), embed([(a + 1) * (1 - np.eye(48, 6)), b]), atol=1e-9
    )
    assert_allclose(embed([pd.DataFrame(a + 1).astype(pd.SparseDtype(float, 1)), b]), embed([a, b]))


def test_indexes_that_cannot_be_joined():
    (a, b), y = make_frames()
    for views, labels, message in [
        ([a, b.rename({"s7": "other"})], None, "view 'view2' lacks 's7'"),
        ([a.iloc[1:], b], None, "view 'view1' lacks 's0'"),
        ([a, b.rename({"s7": "s8"})], None, "repeats 's8'"),
        ([a, b.reset_index(drop=True)], None, "and 43 more"),
        ([a, b[::-1], b.to_numpy()], None, "'view3' has no index"),
        ([a, b], y.reset_index(drop=True), "y lacks 's0'"),
    ]:
        with pytest.raises(ValueError, match=message):
            embed(views, labels)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([10, 2, -1, 7], dtype=np.int8),
        np.array(["10", "2", "é", "02"]),
        np.array(["10", "2", "b", "a"], dtype=object),
        np.array([b"x", b"\xff", b"a", b"b"]),
        np.array([0.5, 2, 1e-9, -3], dtype=np.float32),
        np.array([True, False, True, False]),
        np.array([str(2**60), str(2**60 + 1), "5", "10"]),
        np.array([2**70, 2**70 + 1, -5, 10]),
        np.array([2**60, 2**60 + 1, 5, 10]),
        np.array(["2020-01-01", "2021-01-01", "1999-05-05", "2022-02-02"], dtype="datetime64[D]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
@pytest.mark.filterwarnings("ignore:the file holds")
@pytest.mark.parametrize("head", ["linear", "knn"])
def test_predictions_keep_the_labels_type(classes, head, tmp_path):
    views, codes = make_views()
    views = [view + 50 * np.eye(4, view.shape[1])[codes] for view in views]  # far apart
    model = vf.CCA(head=head, target="classes").fit(views, classes[codes])
    assert_array_equal(model.predict(views), classes[codes], strict=True)
    assert_array_equal(model.classes_, np.unique(classes), strict=True)
    if classes.dtype.kind != "S":  # bytes are saved as text
        model.save(tmp_path / "model.npz")
        loaded = vf.load_model(tmp_path / "model.npz")
        assert repr(loaded.predict(views).tolist()) == repr(classes[codes].tolist())
        assert loaded.classes_.tolist() == model.classes_.tolist()


def test_labels_in_pandas_types():
    views, codes = make_views()
    names = pd.Series(np.array(list("dcba"))[codes])
    for y in (names, names.astype("category"), pd.Series(codes, dtype="Int64")):
        assert vf.CCA().fit(views, y).predict(views, n_neighbors=1).tolist() == y.tolist()


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
@pytest.mark.parametrize("present", ["a", 1])
def test_a_missing_label_is_not_a_class(present, missing):
    views, _ = make_views()
    other = present * 2
    assert list(vf.CCA().fit(views, [present, other, missing] * 16).classes_) == [present, other]
    with pytest.raises(ValueError, match="every label in y is missing"):
        vf.CCA().fit(views, [missing] * 48)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_contiguous_input_is_not_copied(dtype, order):
    X = np.asarray(np.random.default_rng(0).normal(size=(20000, 40)), dtype, order)
    frame = pd.DataFrame(X)
    tracemalloc.start()
    try:
        vf.CCA(1).fit([X, X[:, ::2]]).transform([X, None])
        vf.CCA(1, views=2).fit(frame).transform(frame)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_unusual_layouts():
    (a, b), _ = make_views()
    expected = embed([a, b])
    unaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(a.shape)
    unaligned[:] = a
    rows, columns = np.indices(a.shape).reshape(2, -1)
    doubled = sparse.csr_matrix(
        (np.repeat(a[:, ::-1] / 2, 2), np.repeat(columns[::-1], 2), np.arange(49) * 12)
    )
    for same in (
        a[::-1, ::-1].copy()[::-1, ::-1],
        a.astype(">f8"),
        a.astype(object),
        a.astype(np.longdouble),
        a.tolist(),
        unaligned,
        doubled,
        sparse.dok_array(sparse.coo_array((a.ravel(), (rows, columns)))),
        np.ma.masked_array(a),
        pd.DataFrame(a).astype("Float64"),
        pd.DataFrame(a).astype(pd.SparseDtype(float, 0)),
    ):
        assert_allclose(embed([same, b]), expected, atol=1e-9)
    assert doubled.nnz == 2 * a.size


A, B = make_views()[0]
BAD_INDICES = sparse.csr_array(A)
BAD_INDICES.indices[-1] = 99


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no view"),
        ([A, None], "absent"),
        (A, r"fit\(\[X, Y\]\)"),
        ([A, B[:, 0]], "view 'view2'.*2D"),
        ([A[0], B[0]], r"reshape\(1, -1\)"),
        ([A, B[:, :0]], "no columns"),
        ([A[:0], B[:0]], "2 samples"),
        ([A, B[..., None]], "view 'view2'.*dim 3"),
        ([A, B + 1j], "Complex"),
        ([A, np.full((48, 2), "x")], "view 'view2'.*string"),
        ([A, np.zeros((48, 2), "datetime64[D]")], "datetime64"),
        ([A, np.ma.masked_all(B.shape)], "no value in any"),
        ([A, pd.DataFrame([[1, None]] * 48, dtype="Int64")], "constant"),
        ([BAD_INDICES, B], "out of range"),
        ([A, sparse.csr_array((48, 2**40))], "limit"),
        ("data.csv", "view 'X'"),
        (None, "view 'X'"),
    ],
)
def test_bad_views(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        embed(X)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"shrinkage": 2}, "shrinkage must be a number from 0 to 1"),
        ({"shrinkage": set()}, "shrinkage must be"),
        ({"shrinkage": {}}, "shrinkage"),
        ({"shrinkage": {"view1": 0.1}}, "lacks view 'view2'"),
        ({"shrinkage": {"genes": 0.1}}, "the views are view1, view2"),
        ({"shrinkage": {"view1": 0.1, 0: 0.2}}, "twice"),
        ({"scale": {"view2": "none"}}, "not 'auto,none'"),
        ({"shrinkage": [0.1] * 3}, "shrinkage"),
        ({"scale": "z"}, "one of auto, view"),
        ({"pca": 1.5}, "whole number"),
        ({"pca": 10**30}, "pca must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"views": [6, 8]}, "add up to 14, but X has 15"),
        ({"views": [["a"], ["b"]]}, "DataFrame"),
        ({"views": [[0], [15]]}, "column that X lacks"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        embed(np.hstack([A, B]), **{"views": [6, 9], **parameters})
