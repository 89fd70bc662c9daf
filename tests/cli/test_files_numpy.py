import numpy as np
import pytest
import scipy.sparse
from files import A, B, Y, cell, contents, shapes


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["<f8", ">f8", "f4", ">f4", "f2", "g", "i1", ">i4", "u8", "?"])
def test_any_numeric_type_and_order(cli, tmp_path, kind, order):
    stored = (A % 4).astype(kind, order=order)
    np.save(tmp_path / "a.npy", stored)
    np.testing.assert_allclose(contents(cli, tmp_path, "a.npy")[0], stored.astype(float), atol=1e-5)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_one_archive_holds_everything(cli, tmp_path, save):
    names = [f"s{row}" for row in range(12)]
    save(tmp_path / "d.npz", a=A, b=B, kind=np.array(["x", "é", "z"])[Y - 1], samples=names)
    values, labels = contents(cli, tmp_path, "d.npz")
    np.testing.assert_allclose(values, np.c_[A, B], atol=1e-12)
    assert labels == ["x", "é", "z"] * 4
    assert (tmp_path / "centred.samples.csv").read_text().split() == ["sample", *names]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_sparse_archives(cli, tmp_path, layout):
    thin = np.where(B > 0, B, 0)
    scipy.sparse.save_npz(tmp_path / "s.npz", scipy.sparse.csr_array(thin).asformat(layout))
    np.testing.assert_allclose(contents(cli, tmp_path, "s.npz")[0], thin, atol=1e-12)


@pytest.mark.parametrize("order", "CF")
def test_columns_of_a_mapped_file(cli, tmp_path, order):
    large = np.random.default_rng(0).normal(size=(70_000, 8)).copy(order)
    np.save(tmp_path / "a.npy", large)
    values = contents(cli, tmp_path, "a.npy:6-", "a.npy:2-3", "a.npy:4,1")[0]
    np.testing.assert_allclose(values, large[:, [5, 6, 7, 1, 2, 3, 0]], atol=1e-12)


def test_a_vector_is_one_row_for_a_model(cli, tmp_path):
    np.save(tmp_path / "b.npy", B)
    np.save(tmp_path / "row.npy", B[4])
    cli("fit b.npy --method raw --set scale=none -o m.npz")
    cli("transform m.npz row.npy -o e.npy")
    np.testing.assert_allclose(np.load(tmp_path / "e.npy"), B[4:5] - B.mean(axis=0))


def test_unequal_rows_are_not_taken_for_columns(cli, tmp_path):
    np.savez(tmp_path / "d.npz", a=B, b=B[:9])
    assert "--transpose" in cli("inspect d.npz", status=2).stderr
    assert shapes(cli, "d.npz", "--transpose") == (5, None, [12, 9])


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (cell(A, B), "pickled"),
        (B * 1j, "real numbers"),
        (np.zeros(3, "f8,i4"), "record array"),
        (np.ones((4, 3, 2)), "reshape"),
        (np.ones((0, 3)), "empty"),
    ],
)
def test_other_arrays_are_refused(cli, tmp_path, array, words):
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "a.npz", a=array)
    for name in ("a.npy", "a.npz"):
        assert words in cli("inspect", name, status=2).stderr


def test_damage_is_refused(cli, tmp_path):
    np.save(tmp_path / "a.npy", B)
    np.savez(tmp_path / "a.npz", a=B)
    plain, zipped = ((tmp_path / name).read_bytes() for name in ("a.npy", "a.npz"))
    for data in (plain[:-1], plain[:50], zipped[:-30], zipped.replace(B[3].tobytes(), bytes(40))):
        (tmp_path / "broken").write_bytes(data)
        assert "cut short" in cli("inspect broken", status=2).stderr


def test_reordered_columns_are_matched_by_name(cli, tmp_path):
    (tmp_path / "train.csv").write_text("x,y\n1,2\n3,5\n4,4\n")
    (tmp_path / "test.csv").write_text("Y,x\n2,1\n5,3\n4,4\n")
    (tmp_path / "other.csv").write_text("y,z\n1,2\n")
    cli("fit train.csv --method raw -o m.npz")
    assert cli("transform m.npz test.csv").stdout == cli("transform m.npz train.csv").stdout
    assert "lacks the column 'x'" in cli("transform m.npz other.csv", status=2).stderr


def test_labels_that_a_double_would_merge_are_refused(cli, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(12.0).reshape(4, 3))
    np.save(tmp_path / "y.npy", 10**17 + np.array([0, 1, 0, 1]))
    assert "too large to tell" in cli("inspect x.npy --labels y.npy", status=2).stderr
