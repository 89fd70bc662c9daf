"""Write the starting inputs of the fuzzer, a folder per reader, under the given folder."""

import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

BREAK = b"\n--\n"
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
X = np.random.default_rng(0).normal(size=(6, 3)).round(2)
Y = np.array([1, 2, 3, 1, 2, 3])
SPLITS = np.array([[1, 1, 1, 2, 2, 0], [2, 2, 1, 1, 1, 1]]).T


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def unzipped(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as file:
        return BREAK.join(name[:-4].encode() + BREAK + file.read(name) for name in file.namelist())


def cell(*items):
    result = np.empty(len(items), dtype=object)
    for position, item in enumerate(items):
        result[position] = item
    return result


def tables():
    view = b"sample,a,b\nA,1.5,2\nB,-3e2,4\nC,5,6\nD,7,8\n"
    labels = b"sample,class\nD,x\nC,y\nB,x\nA,y\n"
    splits = b"id\tone\nA\ttrain\nB\t2\nC\t1\nD\t0\n"
    yield BREAK.join([view, b"a-b", labels, view.replace(b"A", b"E"), splits])
    yield BREAK.join([view, b"3,2", b"1\n2\n1\n2\n", view, splits])
    yield b'\xef\xbb\xbf# note\r\nTitle;;\r\n"x";"y ""q""";z\r\n1,5;2.000,25;"a\nb"\r\n3;4,5;c\r\n'
    yield b"  a   b\n r1 1.0  2\n r2 TRUE 4\nTotal 2 6\n"
    yield b"0,1,2,3,0\n1.5,2,3,4,1\n2.5,1,1,1,2\n"


def numpy_files():
    for kind in ("<f8", ">f4", "f2", "i1", ">u4", "?", "g"):
        yield saved(np.save, np.asfortranarray(abs(X).astype(kind)))
    archives = [
        saved(np.savez, a=X, b=X.T, y=Y, splits=SPLITS, samples=list("abcdéf")),
        saved(np.savez_compressed, a=X[:, :, None], labels=np.eye(3)[Y - 1], note=b"text"),
    ]
    for layout in ("csr", "csc", "coo"):
        archives.append(saved(scipy.sparse.save_npz, scipy.sparse.csr_array(X).asformat(layout)))
    yield from archives
    yield from map(unzipped, archives)


def mat_files():
    for variables in (
        {"X": cell(X.T, scipy.sparse.csc_array(X.T)), "truth": cell(Y, Y), "R": SPLITS},
        {"X1": X.astype("f4"), "X2": X > 0, "gnd": cell(*"abéabé"), "z": X * 1j},
        {"data": {"views": cell(X, X[:, :1]), "kind": list("aabbcc"), "none": cell()}},
        {"train": X, "test": X[:4], "Y": np.eye(3)[Y - 1], "ids": cell(*"abcdef")},
    ):
        yield saved(scipy.io.savemat, variables)
        yield saved(scipy.io.savemat, variables, do_compression=True)


def models():
    for path in sorted(FIXTURES.glob("model-*.npz")):
        yield path.read_bytes()
        yield unzipped(path.read_bytes())


def main():
    readers = {"table": tables, "numpy": numpy_files, "mat": mat_files, "model": models}
    for reader, inputs in readers.items():
        folder = Path(sys.argv[1]) / reader
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs()):
            (folder / f"seed-{number}").write_bytes(b"\0" + data)


if __name__ == "__main__":
    main()
