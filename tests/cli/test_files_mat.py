import fcntl
import struct

import numpy as np
import pytest
import scipy.io
from files import A, B, Y, cell, contents, save_v73, shapes
from scipy.sparse import csc_array

NAMES = [["ant", "bée", "cat"][label - 1] for label in Y]
SAVERS = {
    "v6": scipy.io.savemat,
    "v7": lambda path, variables: scipy.io.savemat(path, variables, do_compression=True),
    "v7.3": save_v73,
}
LAYOUTS = {
    "cell": {"X": cell(A, B), "Y": Y},
    "columns": {"foo": cell(A.T, B.T), "bar": Y[:, None].astype("u1"), "k": np.array([3.0])},
    "mixed sides": {"p": A.T, "q": B, "r2": Y},
    "integers and sparse": {"data": cell(A.astype("i2"), csc_array(B)), "truelabel": cell(Y, Y)},
    "labels in a cell": {"X1": A, "X2": B, "gt": cell(*Y[:, None])},
    "labels with the views": {"data": cell(A, B, Y)},
    "one-hot labels": {"X1": A, "X2": B, "Y": np.eye(3)[Y - 1]},
    "graphs and a palette": {
        "X": cell(A, B),
        "W": cell(np.eye(12), np.eye(12)),
        "y": Y,
        "c": B[:2],
    },
    "splits": {"X1": A, "X2": B, "Y": Y, "R": np.c_[Y % 2 + 1, Y - 1]},
}


@pytest.mark.parametrize("version", SAVERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_needs_no_flags(cli, tmp_path, version, layout):
    SAVERS[version](tmp_path / "d.mat", LAYOUTS[layout])
    values, labels = contents(cli, tmp_path, "d.mat")
    np.testing.assert_allclose(values, np.c_[A, B], atol=1e-12)
    assert labels == [str(label) for label in Y]


@pytest.mark.parametrize(
    ("version", "labels"), [("v7", cell(*NAMES)), ("v7", NAMES), ("v7.3", cell(*NAMES))]
)
def test_text_labels(cli, tmp_path, version, labels):
    SAVERS[version](tmp_path / "d.mat", {"X": cell(A, B), "species": labels})
    assert contents(cli, tmp_path, "d.mat")[1] == NAMES


def test_a_struct_beside_an_object(cli, tmp_path):
    thing = scipy.io.matlab.MatlabObject(np.array([(1.0,)], dtype=[("x", object)]), "thing")
    data = {"thing": thing, "left": A, "right": B, "kind": Y}
    scipy.io.savemat(tmp_path / "d.mat", {"other": thing, "data": data})
    assert shapes(cli, "d.mat") == (12, 3, [3, 5])
    assert "2 MATLAB object" in cli("inspect d.mat").stdout


@pytest.mark.parametrize(
    ("variables", "words", "flags", "expected"),
    [
        ({"X": cell(A, A)}, "12 or 3 samples", "--transpose", (3, None, [12, 12])),
        ({"X": cell(A, B), "Z": cell(B, A)}, "Z{2} (12 x 3)", "--views Z", (12, None, [5, 3])),
        ({"a": A, "b": B, "u": Y, "v": Y % 2}, "v (1 x 12)", "--labels v", (12, 2, [3, 5])),
        ({"a": A, "b": B, "y": Y[:11]}, "looks like labels", "--labels none", (12, None, [3, 5])),
        ({"a": A, "b": B[:11], "y": Y}, "b (11 x 5)", "--views a", (12, 3, [3])),
        (
            {"train": B, "test": B[:7]},
            "test (7 x 5)",
            "--views test --no-transpose",
            (7, None, [5]),
        ),
        ({"X": cell(A, B * 1j), "y": Y}, "complex", "--views X{1}", (12, 3, [3])),
    ],
)
def test_doubt_lists_the_candidates(cli, tmp_path, variables, words, flags, expected):
    scipy.io.savemat(tmp_path / "d.mat", variables)
    assert words in cli("inspect d.mat", status=2).stderr
    assert shapes(cli, "d.mat", *flags.split()) == expected


def test_a_model_finds_its_views_and_one_row(cli, tmp_path):
    scipy.io.savemat(tmp_path / "d.mat", {"X": cell(A.T, B.T, A.T**2), "Y": Y})
    scipy.io.savemat(tmp_path / "one.mat", {"X": cell(A[:1].T ** 2, B[:1].T)})
    cli("fit d.mat --views 3,2 --method raw -o m.npz")
    cli("transform m.npz d.mat -o all.npy")
    cli("transform m.npz one.mat -o one.npy")
    assert np.load(tmp_path / "all.npy").shape == (12, 8)
    np.testing.assert_allclose(np.load(tmp_path / "one.npy"), np.load(tmp_path / "all.npy")[:1])


@pytest.mark.parametrize("version", SAVERS)
def test_a_file_cut_short_is_refused(cli, tmp_path, version):
    SAVERS[version](tmp_path / "d.mat", LAYOUTS["cell"])
    whole = (tmp_path / "d.mat").read_bytes()
    for length in (100, 132, len(whole) // 2, len(whole) - 9, len(whole) - 1):
        (tmp_path / "d.mat").write_bytes(whole[:length])
        assert "cut short" in cli("inspect d.mat", status=2).stderr


def test_any_changed_byte_of_compressed_data_is_refused(cli, tmp_path):
    SAVERS["v7"](tmp_path / "d.mat", {"X": cell(A, B)})
    whole = (tmp_path / "d.mat").read_bytes()
    for at in range(len(whole) - 1, 128, -37):
        (tmp_path / "d.mat").write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        assert "damaged" in cli("inspect d.mat", status=2).stderr


def test_stray_bytes_at_the_end_are_harmless(cli, tmp_path):
    SAVERS["v7"](tmp_path / "d.mat", LAYOUTS["cell"])
    with open(tmp_path / "d.mat", "ab") as file:
        file.write(b"\r\n<stray bytes>\r\n")
    assert shapes(cli, "d.mat") == (12, 3, [3, 5])


def test_big_endian(cli, tmp_path):
    body = struct.pack(">8i2h4s2i", 6, 8, 6, 0, 5, 8, 12, 5, 1, 1, b"X", 9, B.nbytes)
    body += B.astype(">f8").tobytes("F")
    header = b"MATLAB 5.0".ljust(124) + b"\1\0MI" + struct.pack(">2i", 14, len(body))
    (tmp_path / "d.mat").write_bytes(header + body)
    np.testing.assert_allclose(contents(cli, tmp_path, "d.mat", "--no-transpose")[0], B)


def test_output_opens_in_scipy(cli, tmp_path):
    np.savez(tmp_path / "d.npz", **{"1 a": A, "b": B, "samples": [f"é{n}" for n in range(12)]})
    cli("fit d.npz --method raw --set scale=none -o m.npz")
    cli("transform m.npz d.npz --per-view -o e.mat")
    found = scipy.io.loadmat(tmp_path / "e.mat", squeeze_me=True)
    np.testing.assert_allclose(found["v1_a"], A - A.mean(axis=0))
    assert found["samples"][11] == "é11"


def test_a_v73_file_that_another_program_has_locked(cli, tmp_path):
    save_v73(tmp_path / "d.mat", {"X": cell(A, B), "Y": Y})
    with open(tmp_path / "d.mat") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert shapes(cli, "d.mat") == (12, 3, [3, 5])
