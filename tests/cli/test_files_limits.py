"""Files that claim too much are refused by name, with 1 GiB of memory."""

import gzip
import io
import resource
import struct
import subprocess
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from files import A, cell, save_v73

MAT_HEADER = b"MATLAB 5.0".ljust(124) + b"\0\1IM"


def npy_header(shape):
    file = io.BytesIO()
    about = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, about)
    return file.getvalue()


def mat_array(kind, rows, cols, body_bytes):
    """What precedes the contents of a v5 array."""
    return struct.pack("<10I2H4s", 14, 40 + body_bytes, 6, 8, kind, 0, 5, 8, rows, cols, 1, 1, b"X")


def huge_npy(path):
    path.write_bytes(npy_header((10**6, 10**6)) + bytes(64))


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file,
        file.open("a.npy", "w") as member,
    ):
        member.write(npy_header((300, 2**17)))
        for _ in range(300):
            member.write(bytes(2**20))


def gzip_bomb(path):
    """8 GiB in all, of which only the first few members may be unpacked."""
    path.write_bytes(gzip.compress(b"0," * 2**22) * 1000)


def huge_sparse(path):
    with open(path, "wb") as file:
        np.savez(file, format=b"coo", shape=[2 * 10**9, 5], data=[1.0], row=[0], col=[0])


def huge_mat(path):
    path.write_bytes(MAT_HEADER + mat_array(6, 10**6, 10**6, 16) + struct.pack("<2Id", 9, 8, 1))


def mat_bomb(path):
    packed = zlib.compress(mat_array(6, 2**20, 400, 8 * 400 * 2**20) + bytes(2**20))
    path.write_bytes(MAT_HEADER + struct.pack("<2I", 15, len(packed)) + packed)


def many_cells(path):
    path.write_bytes(MAT_HEADER + mat_array(1, 10**5, 10**4, 0))


def deep_cells(path):
    levels = (mat_array(1, 1, 1, 48 * level) for level in reversed(range(100_000)))
    path.write_bytes(MAT_HEADER + b"".join(levels))


def cell_inside_itself(path):
    def loop(file):
        file["X"][0, 0] = file["X"].ref

    save_v73(path, {"X": cell(A, A)}, loop)


def huge_v73(path):
    def add(file):
        node = file.create_dataset("Z", (10**6, 10**6), "f8", chunks=(8, 8))
        node[0, 0] = 1
        node.attrs["MATLAB_class"] = np.bytes_("double")

    save_v73(path, {}, add)


def link_to_another_file(path):
    save_v73(path.with_name("other.mat"), {"X": A})
    save_v73(path, {}, lambda file: file.update(X=h5py.ExternalLink("other.mat", "X")))


def wide_table(path):
    path.write_bytes(b"1," * 3_000_000 + b"1\n")


def ragged_table(path):
    path.write_bytes((b"1," * 20_000 + b"1\n") * 30 + b"1\n" * 100_000)


CASES = {
    huge_npy: "claims 1000000 x 1000000",
    zip_bomb: "limit of 500 times",
    gzip_bomb: "limit of 500 times",
    huge_sparse: "limit for a side",
    huge_mat: "do not match its shape",
    mat_bomb: "limit of 500 times",
    many_cells: "more cells",
    deep_cells: "nested deeper than the limit of 16",
    cell_inside_itself: "nested deeper than the limit of 16",
    huge_v73: "limit of 500 times",
    link_to_another_file: "damaged",
    wide_table: "more columns than the limit",
    ragged_table: "GiB of memory",
}


@pytest.mark.parametrize("write", CASES)
def test_refused_within_a_gibibyte(program, tmp_path, write):
    write(tmp_path / "data")
    done = subprocess.run(
        [program, "inspect", "--threads", "2", tmp_path / "data"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 2, done.stderr
    assert CASES[write] in done.stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [("d.sav", "as CSV"), ("d.h5", "as .h5ad"), ("d.csv.xz", "unpack"), ("d.mat", "-v7")],
)
def test_other_formats_say_what_to_save_as(cli, tmp_path, name, words):
    (tmp_path / name).write_text("anything")
    assert words in cli("inspect", name, status=2).stderr
