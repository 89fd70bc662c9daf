"""Which of a model's views each given view stands for."""

import json

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import make_frames, make_views
from scipy import sparse


def unlike_views(kind, rows=400, seed=0):
    """Two views of one width, and their labels."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    a, b = random.normal(size=(2, rows, 64 if kind == "encoders" else 6))
    if kind == "encoders":  # rows of length 1, each encoder's in a cone of its own
        a, b = a + (np.arange(64) < 32), b + (np.arange(64) >= 32)
        return [v / np.linalg.norm(v, axis=1, keepdims=True) for v in (a, b)], y
    if kind == "spread":
        return [a, 4 * b], y
    return [a + 2 * y[:, None], 3 * b - 2 * y[:, None] + 5], y


@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize(
    ("kind", "scale"),
    [("means", "view"), ("means", "feature"), ("means", "none"), ("spread", "view")]
    + [("encoders", "view"), ("encoders", "none")],
)
def test_swapped_views_of_equal_width_are_refused(kind, scale, convert):
    (a, b), y = unlike_views(kind)
    model = vf.CCA(2, scale=scale).fit({"a": a, "b": b}, y)
    a, b = map(convert, unlike_views(kind, seed=1)[0])
    for call in (model.transform, model.transform_views, model.predict):
        with pytest.raises(ValueError, match="swapped.*given for 'a'.*like 'b'"):
            call([b, a])
    assert_array_equal(model.transform({"b": b, "a": a}), model.transform([a, b]))
    assert model.transform({"a": b, "b": a}).shape == (400, 2)  # names are taken at their word


def test_swapped_halves_rotated_views_and_gross_single_rows_are_refused():
    (a, b), _ = unlike_views("means")
    with pytest.raises(ValueError, match="swapped"):
        vf.CCA(views={"a": 6, "b": 6}).fit(np.hstack([a, b])).transform(np.hstack([b, a]))
    model = vf.CCA().fit([a, b, a[::-1] - 20])
    with pytest.raises(ValueError, match="swapped"):
        model.transform([b, a - 20, a])
    with pytest.raises(ValueError, match="swapped"):
        model.transform([a[:1] - 20, b[:1], a[:1]])


@pytest.mark.parametrize("scale", ["view", "feature", "none"])
@pytest.mark.parametrize("kind", ["means", "spread", "encoders"])
def test_rightly_ordered_views_are_never_refused(kind, scale):
    (a, b), y = unlike_views(kind)
    model = vf.CCA(2, scale=scale).fit([a, b])
    (a, b), y = unlike_views(kind, seed=1)
    gap = b.mean(axis=0) - a.mean(axis=0)
    batches = [[a + gap, b], [a + gap, b + gap], [a + 100, b - 100], [4 * a, 4 * b], [a / 9, b / 9]]
    batches += [[a[y == 1], b[y == 1]], [a[[0] * 50], b[[0] * 50]], [0 * a, 0 * b], [a + gap, None]]
    batches += [[a[at : at + n], b[at : at + n]] for n in (1, 2, 9) for at in range(0, 390, n)]
    for batch in batches:
        assert len(model.transform(batch)) == len(batch[0])


@pytest.mark.parametrize("scale", ["view", "none"])
@pytest.mark.parametrize("gap", [0, 0.5, 2])
def test_like_views_of_one_heavy_tailed_column_are_not_refused(gap, scale):
    a, b = np.random.default_rng(0).standard_t(3, size=(2, 3000, 1)) * 1000
    b += 1000 * gap
    model = vf.CCA(scale=scale).fit([a[:40], b[:40]])
    for n in (1, 3, 10, 100):
        for at in range(0, 3000, n):
            assert len(model.transform([a[at : at + n], b[at : at + n]])) == n


def test_column_names_place_views_and_columns():
    (a, b), _ = make_frames()
    model = vf.CCA(2).fit([a, b])
    expected = model.transform([a, b])
    for given in ([b, a], [a.iloc[:, ::-1], b.rename(columns=str.upper)], {"y": b, "x": a}):
        assert_array_equal(model.transform(given), expected)
    with pytest.raises(ValueError, match="lacks the column 'a2'.*has 'other'"):
        model.transform([a.rename(columns={"a2": "other"}), b])
    with pytest.raises(ValueError, match="no view named 'x'"):
        model.transform({"x": a})


def test_counted_column_names_do_not_place_a_view():
    (a, b), _ = make_frames()
    a, b = a.set_axis(range(6), axis=1), b.iloc[:, :6].set_axis(range(6), axis=1)
    model = vf.CCA(2).fit([a, b.to_numpy()])
    assert_array_equal(model.transform([a.to_numpy(), b]), model.transform([a, b]))


def test_pieces_are_matched_as_new_data_is():
    (a, b), _ = make_frames()
    model = vf.CCA(2).partial_fit({"a": a[:20], "b": b[:20]})
    model.partial_fit({"b": b[20:].iloc[:, ::-1], "a": a[20:]})
    assert_allclose(model.transform([a, b]), vf.CCA(2).fit_transform([a, b]), atol=1e-9)


def test_positions_that_older_files_held_as_names(tmp_path):
    X, spec = np.hstack(make_views()[0]), [[3, 1], [14, 8, 7]]
    model = vf.CCA(2, views=spec).partial_fit(X)
    assert model.feature_names_ == [["x3", "x1"], ["x14", "x8", "x7"]]
    model.save(tmp_path / "new.npz")
    arrays = dict(np.load(tmp_path / "new.npz"))
    about = json.loads(arrays["viewfold_model"].item())
    for view, columns in zip(about["views"], spec, strict=True):
        assert (view.pop("source_columns"), view["feature_names"]) == (columns, [])
        view["feature_names"] = [f"X[:, {column}]" for column in columns]
    about["format"] = 1
    np.savez(tmp_path / "old.npz", **arrays | {"viewfold_model": json.dumps(about).encode()})
    loaded = vf.load_model(tmp_path / "old.npz")
    assert loaded.feature_names_ == model.feature_names_
    assert_array_equal(loaded.transform(X), model.transform(X))


def test_the_program_refuses_swapped_files_unless_they_are_named(cli, tmp_path):
    (a, b), y = unlike_views("means")
    for name, array in {"img": a, "txt": b, "p": a, "q": b, "y": y}.items():
        np.save(tmp_path / name, array)
    cli("fit img.npy txt.npy --labels y.npy --method cca -o m.npz")
    for command in ("predict", "transform"):
        assert "NAME=FILE" in cli(command, "m.npz", "q.npy", "p.npy", status=2).stderr
        expected = cli(f"{command} m.npz p.npy q.npy").stdout
        assert cli(f"{command} m.npz txt=q.npy img=p.npy").stdout == expected
        assert cli(f"{command} m.npz img=q.npy txt=p.npy").stdout != expected


@pytest.mark.parametrize("name", ["m.onnx", "m.PKL", "m.safetensors", "m.json", "m.npz.gz"])
def test_a_name_that_promises_another_format_is_refused(name, tmp_path):
    model = vf.CCA().fit(make_views()[0])
    with pytest.raises(ValueError, match=r"\.npz"):
        model.save(tmp_path / name)
    model.save(tmp_path / "model.v2")
    assert [path.name for path in tmp_path.iterdir()] == ["model.v2"]
