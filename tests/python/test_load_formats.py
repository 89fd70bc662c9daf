"""The formats that Python's libraries read, each on a file that its own library wrote."""

import bz2
import gzip
import shutil
import sys
import zipfile
from pathlib import Path

import anndata
import h5py
import ml_dtypes
import mudata
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from samples import cell_data
from scipy import io, sparse
from viewfold import _formats
from viewfold._formats._parts import Result

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
N = 12
RANDOM = np.random.default_rng(0)
NAMES = [f"TCGA-{at:02}" for at in range(1, N + 1)]
A, B = RANDOM.normal(size=(N, 4)).round(6), RANDOM.normal(size=(N, 3)).astype(np.float32)
KIND = ["x", "y"] * (N // 2)
TABLE = pd.DataFrame(A, NAMES).add_prefix("m").mask(np.eye(N, 4, dtype=bool)).assign(kind=KIND)

pytestmark = [
    pytest.mark.usefixtures("in_scratch_folder"),
    pytest.mark.filterwarnings("ignore::FutureWarning:mudata", "ignore::anndata.OldFormatWarning"),
]


def assert_is_table(data):
    assert_array_equal(data.views, TABLE.drop(columns="kind"))
    assert (list(data.views.index), list(data.labels)) == (NAMES, KIND)
    assert data.views.feature_names[0][0] == "m0"


def test_a_workbook_as_people_keep_it():
    book = openpyxl.Workbook()
    book.active.append(["Notes from 2020"])
    sheet = book.create_sheet("Data raw")
    sheet["B2"] = "Results, final"
    sheet.merge_cells("B2:E2")
    sheet.append([])
    sheet.append([None, "sample", *TABLE, "drawn"])
    for name, row in TABLE.iterrows():
        cells = ["#N/A" if pd.isna(cell) else cell for cell in row]
        sheet.append([None, name, *cells, pd.Timestamp("2020-01-31")])
    sheet["D12"] = str(sheet["D12"].value)
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for row in A:
        hidden.append(list(row))
    book.save("book.xlsx")
    assert_is_table(vf.load("book.xlsx", labels="kind"))
    assert_is_table(vf.load("book.xlsx:Data raw:m0-m1", "book.xlsx:m2,m3", labels="kind"))
    assert_array_equal(vf.load("book.xlsx:old").views, A)


def test_a_workbook_with_its_numbers_typed_as_text():
    text = TABLE.map(lambda cell: "" if pd.isna(cell) else str(cell).replace(".", ","))
    text.to_excel("book.xlsx")
    assert_is_table(vf.load("book.xlsx", labels="kind"))


def test_several_sheets_are_chosen_by_name():
    with pd.ExcelWriter("book.xlsx") as book:
        TABLE[["m0", "m1"]].to_excel(book, sheet_name="left")
        TABLE[["m2", "m3"]].T.to_excel(book, sheet_name="right")
        TABLE[["kind"]][::-1].to_excel(book, sheet_name="about")
    with pytest.raises(ValueError, match="left, right, about"):
        vf.load("book.xlsx")
    assert_is_table(vf.load("book.xlsx", views=["left", "right"], labels="book.xlsx:about"))


def write_stream(path):
    table = pa.table(TABLE)
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=5)


def write_folder(path):
    Path(path).mkdir()
    for at in (0, 6):
        TABLE[at : at + 6].to_parquet(f"{path}/part-{at}.parquet")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.parquet", TABLE.astype({"kind": "category", "m0": "Float64"}).to_parquet),
        ("t.parquet/", write_folder),
        ("t.parquet.gzip", lambda path: TABLE.to_parquet(path, compression="gzip")),
        ("t.xls", lambda path: TABLE.to_csv(path, sep="\t")),
        ("t.feather", lambda path: pyarrow.feather.write_feather(TABLE, path)),
        ("t.arrow", pl.DataFrame(TABLE.reset_index(names="id").to_dict("list")).write_ipc),
        ("t.arrows", write_stream),
    ],
)
def test_parquet_and_arrow(name, write):
    write(name)
    assert_is_table(vf.load(name, labels="kind"))


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 5 + N), pd.RangeIndex(N, name="id")])
def test_an_index_that_pandas_stores_as_a_range_pairs_the_rows(index):
    table = pd.DataFrame(A, index).add_prefix("m")
    table.to_parquet("a.parquet")
    table[::-1].to_parquet("b.parquet")
    assert_array_equal(vf.load("a.parquet", "b.parquet").views, np.c_[A, A])


def test_columns_of_vectors_are_views():
    ids = 2**60 + np.arange(N)
    columns = {
        "id": ids,
        "text": ["the same few words"] * N,
        "image": [{"bytes": b"\xff"}] * N,
        "old": pa.array([None, *A[1:]]),
        "new": pa.FixedSizeListArray.from_arrays(B.ravel(), 3),
        "tokens": [[1] * (at + 1) for at in range(N)],
        "score": A[:, 0],
    }
    pq.write_table(pa.table(columns), "e.parquet", row_group_size=5)
    pd.DataFrame({"id": ids, "kind": KIND})[::-1].to_parquet("y.parquet", index=False)
    data = vf.load("e.parquet", labels="y.parquet")
    assert (data.views.names, list(data.labels)) == (["old", "new"], KIND)
    assert_array_equal(data.views["old"], [[np.nan] * 4, *A[1:]])
    assert_array_equal(data.views["new"], B, strict=True)
    assert_array_equal(
        vf.load("e.parquet:new:2-3", "e.parquet:score").views, np.c_[B[:, 1:], A[:, 0]]
    )
    with pytest.raises(ValueError, match="differ in length"):
        vf.load("e.parquet:tokens")


def test_h5ad():
    cells = cell_data()
    cells.write_h5ad("c.h5ad", compression="gzip")
    data = vf.load("c.h5ad", labels="kind")
    assert data.views.names == ["X", "protein"]
    assert (data.views["X"] != cells.X).nnz == 0
    assert_array_equal(data.views["protein"], cells.obsm["protein"])
    assert data.views.feature_names == [list(cells.var_names), list(cells.obsm["protein"])]
    assert_array_equal(data.views.index, cells.obs_names)
    assert_array_equal(data.labels, cells.obs.kind)
    assert_array_equal(data.groups, cells.obs.donor)
    views = vf.load("c.h5ad:counts:g1,g3", "c.h5ad:X_pca").views
    assert_array_equal(views, np.c_[cells.layers["counts"][:, [1, 3]], cells.obsm["X_pca"]])


def two_modalities():
    cells = cell_data()
    with mudata.set_options(pull_on_update=False):
        data = mudata.MuData({"rna": cells, "prot": anndata.AnnData(cells.obsm["protein"][:9:-1])})
    data.obs["site"] = ["u", "v"] * 20
    return data


def test_h5mu_whose_modalities_hold_other_cells():
    cells = two_modalities()
    cells.write("c.h5mu")
    data = vf.load("c.h5mu", labels="kind", covariates="site")
    assert data.views.names == ["rna", "prot"]
    assert_array_equal(data.views["prot"], cells["prot"].to_df().reindex(data.views.index))
    assert_array_equal(data.covariates["site"], cells.obs.site)
    assert len(vf.load("c.h5mu", join="inner").views) == cells["prot"].n_obs
    assert vf.load("c.h5mu:X_pca", "c.h5mu:prot").views.names == ["rna/X_pca", "prot"]


def test_typed_categories_stay_categories():
    cells = cell_data()
    cells.obs["batch"] = pd.Categorical([0, 1, None, 10] * 10)
    cells.obs["leiden"] = pd.Categorical([*map(str, range(20))] * 2)
    cells.write_h5ad("c.h5ad")
    data = vf.load("c.h5ad", labels="leiden", covariates="batch")
    assert list(data.covariates["batch"][:4]) == ["0", "1", None, "10"]
    assert list(data.labels) == list(cells.obs.leiden)


def test_barcodes_may_repeat_within_one_file():
    cells = cell_data()
    cells.obs_names = [*cells.obs_names[:20]] * 2
    cells.obs["kind"] = ["NK/T", "B"] * 20
    cells.write_h5ad("c.h5ad")
    data = vf.load("c.h5ad", labels="kind")
    model = vf.CCA(2).fit(data)
    vf.annotate("c.h5ad", model)
    with pytest.warns(UserWarning, match="not unique"):
        assert_allclose(anndata.read_h5ad("c.h5ad").obsm["X_viewfold"], model.transform(data))
    with pytest.raises(ValueError, match="repeat"):
        _formats.write(Path("c.h5ad"), [Result("mean", np.ones(1))], np.array(["AAC0-1"]))


def test_matrix_market_and_a_10x_folder():
    counts = sparse.coo_array(RANDOM.poisson(0.5, (5, N)))
    Path("sample").mkdir()
    with gzip.open("sample/matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, counts)
    assert_array_equal(vf.load("sample/matrix.mtx.gz").views["matrix"].toarray(), counts.toarray())
    kinds = ["Gene Expression"] * 3 + ["Antibody Capture"] * 2
    features = pd.DataFrame({"id": list("abcde"), "name": ["P", "P", "Q", "R", "S"], "kind": kinds})
    features.to_csv("sample/features.tsv.gz", sep="\t", header=False, index=False)
    Path("sample/barcodes.tsv").write_text("\n".join(NAMES))
    views = vf.load("sample/").views
    assert (views.names, list(views.index)) == (["rna", "prot"], NAMES)
    assert views.feature_names == [["a", "b", "Q"], ["R", "S"]]
    assert_array_equal(sparse.hstack(views.arrays).toarray(), counts.T.toarray())
    Path("sample/barcodes.tsv").write_text("\n".join(NAMES[1:]))
    with pytest.raises(ValueError, match="11 barcodes"):
        vf.load("sample")


def test_safetensors():
    short = B.astype(ml_dtypes.bfloat16)
    tensors = {"a": A.astype(np.float16), "b": short, "labels": np.arange(N) % 3}
    safetensors.numpy.save_file(tensors, "e.safetensors")
    data = vf.load("e.safetensors")
    assert_array_equal(data.views["a"], tensors["a"])
    assert_array_equal(data.views["b"], short.astype(np.float32), strict=True)
    assert_array_equal(data.labels, tensors["labels"])


def test_files_that_r_wrote():
    rows = np.arange(1, N + 1)
    genes, counts = np.sin(np.outer(rows, np.arange(1, 16))), np.outer(rows, [1.0, 2, 3, 4]) % 5
    counts[1, 2] = np.nan
    data = vf.load(FIXTURES / "r-study.RData", labels="subtype")
    assert (data.views.names, list(data.views.index)) == (["genes", "counts"], NAMES)
    assert_allclose(data.views, np.c_[genes, counts])
    assert list(data.labels) == KIND
    names = ["r-sheet.rds", "r-sparse.rds", "r-bare.rds", "r-genes.tsv"]
    data = vf.load([FIXTURES / name for name in names], labels="kind")
    sheet, by_column, bare, dotted = data.views
    assert data.views.feature_names[0] == ["dose", "smoker", "visits"]
    assert_allclose(sheet[:2], [[np.cos(1), np.nan, 3], [np.cos(2), 1, np.nan]])
    assert list(data.labels) == ["é", "b", None] * 4
    assert_allclose(by_column.toarray(), genes.clip(0))
    assert_allclose([bare, dotted], [genes, genes])


@pytest.mark.parametrize(
    "name", ["xlsx", "parquet", "feather", "h5ad", "h5mu", "mtx", "safetensors", "rds"]
)
def test_a_damaged_file_is_refused_by_name(name):
    Path(f"d.{name}").write_text("anything")
    with pytest.raises(ValueError, match=f"^d.{name}: cannot read it"):
        vf.load(f"d.{name}")


def huge_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" ")
        archive.filelist[0].file_size = 2**31


def huge_h5ad(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", compression="gzip")


def huge_parquet(path):
    pq.write_table(pa.table({"x": pa.nulls(2**26, pa.bool_())}), path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.xlsx", huge_workbook),
        ("d.h5ad", huge_h5ad),
        ("d.parquet", huge_parquet),
        ("d.rds", lambda path: path.write_bytes(bz2.compress(bytes(2**24)) * 1000)),
        (
            "d.mtx",
            lambda path: path.write_text("%%MatrixMarket matrix array real general\n99999 99999\n"),
        ),
    ],
)
def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, name, write):
    write(tmp_path / name)
    with pytest.raises(ValueError, match="over the limit of 256 MiB"):
        vf.load(name)


def test_what_to_install_is_named(cli, monkeypatch):
    TABLE.to_excel("t.xlsx")
    monkeypatch.setenv("VIEWFOLD_PYTHON", "no-such-python")
    assert "pip install 'viewfold[formats]'" in cli("inspect t.xlsx", status=2).stderr
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    monkeypatch.delitem(sys.modules, "viewfold._formats._sheets", raising=False)
    with pytest.raises(ImportError, match=r"viewfold\[excel\]"):
        vf.load("t.xlsx")


@pytest.mark.parametrize(
    "command",
    [
        "transform m.npz t.csv:m0,m1 t.csv:m2,m3 --per-view -o",
        "predict m.npz t.csv:m0,m1 t.csv:m2,m3 --probabilities -o",
        "impute m.npz t.csv:m0,m1 t.csv:m2,m3 -o",
        "search m.npz --query a=t.csv:m0,m1 --index b=t.csv:m2,m3 -k 2 -o",
    ],
)
def test_parquet_gets_the_columns_of_the_csv_file(cli, command):
    TABLE.to_csv("t.csv")
    with pytest.warns(vf.MissingDataWarning):
        model = vf.CCA(2).fit(
            {"a": TABLE[["m0", "m1"]], "b": TABLE[["m2", "m3"]]}, np.arange(N) % 2
        )
    model.save("m.npz")
    for output in ("out.csv", "out.parquet"):
        cli(f"{command} {output}")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), pd.read_csv("out.csv"))


def stored(path):
    """Every array and attribute in an HDF5 file."""
    found = {}

    def note(name, node):
        found[name] = repr((node[()] if isinstance(node, h5py.Dataset) else None, dict(node.attrs)))

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def test_the_program_adds_results_to_an_h5ad_file(cli):
    cells = cell_data()
    cells.write_h5ad("c.h5ad")
    cells.write_h5ad("copy.h5ad")
    before = stored("c.h5ad")
    model = vf.CCA(2).fit(cells, cells.obs.kind)
    model.save("m.npz")
    protein = cells.obsm["protein"][:4:-1]
    protein.to_csv("some.csv")
    cli("predict m.npz some.csv --probabilities -o c.h5ad")
    vf.annotate("copy.h5ad", model)
    after = anndata.read_h5ad("c.h5ad")
    assert_allclose(anndata.read_h5ad("copy.h5ad").obsm["X_viewfold"], model.transform(cells))
    assert_array_equal(after.obs.viewfold_predicted[:4:-1], model.predict({"protein": protein}))
    assert np.isnan(after.obsm["viewfold_probabilities"][:5]).all()
    assert list(after.uns["viewfold_probabilities_columns"]) == ["B", "T"]
    assert {name for name, _ in before.items() - stored("c.h5ad").items()} == {"obs"}

    whole = Path("c.h5ad").read_bytes()
    with pytest.raises(ValueError, match="stranger"):
        _formats.write(Path("c.h5ad"), [Result("mean", np.ones(1))], np.array(["stranger"]))
    with pytest.raises(ValueError, match="cannot hold this output"):
        vf._core.write_text("c.h5ad", "a table of results")
    assert (Path("c.h5ad").read_bytes(), list(Path().glob(".viewfold*"))) == (whole, [])


def test_results_are_added_to_an_h5mu_file():
    cells = two_modalities()
    cells.write("c.h5mu")
    model = vf.PCA(2).fit({"rna": cells["rna"]}, cells.obs.site)
    vf.annotate("c.h5mu", model)
    after = mudata.read_h5mu("c.h5mu")
    assert_allclose(after.obsm["X_viewfold"], model.transform(cells), atol=1e-6)
    assert_array_equal(after.obs.viewfold_predicted, model.predict(cells))
    assert_array_equal(after["prot"].X, cells["prot"].X)


def test_clusters_and_imputed_views_have_keys_of_their_own(cli):
    cells = two_modalities()
    cells.write("c.h5mu")
    for name, modality in cells.mod.items():
        modality.to_df().to_csv(f"{name}.csv")
    cli("cluster rna.csv prot.csv --join outer -k 2 -o c.h5mu")
    cli("impute rna.csv prot.csv --join outer -o c.h5mu")
    after = mudata.read_h5mu("c.h5mu")
    assert list(after.obs.viewfold_cluster.cat.categories) == [0, 1]
    assert "X_viewfold_prot" not in after.obsm and "viewfold_predicted" not in after.obs
    protein = pd.DataFrame(
        after.obsm["viewfold_imputed_prot"],
        after.obs_names,
        after.uns["viewfold_imputed_prot_columns"],
    )
    assert protein.notna().all(axis=None)
    assert_allclose(protein.loc[cells["prot"].obs_names, ["CD3", "CD4", "CD8"]], cells["prot"].X)


def test_citeseq_reads_unedited(shared_data):
    cells = anndata.read_h5ad(shared_data / "citeseq" / "pbmc.h5ad")
    rna, protein = vf.load(shared_data / "citeseq" / "pbmc.h5ad").views
    assert_array_equal(sparse.csr_array(rna).toarray(), cells.to_df())
    assert_array_equal(protein, cells.obsm["protein_expression"])
    shutil.copyfile(shared_data / "citeseq" / "pbmc.h5ad", "old.h5ad")  # anndata 0.7 wrote it
    model = vf.CCA(2).fit(cells, np.where(protein[:, 0] > 50, "high", "low"))
    vf.annotate("old.h5ad", model)
    assert_array_equal(anndata.read_h5ad("old.h5ad").obs.viewfold_predicted, model.predict(cells))
    folder = shared_data / "citeseq" / "filtered_feature_bc_matrix"
    assert (
        sum(view.sum() for view in vf.load(folder).views)
        == io.mmread(folder / "matrix.mtx.gz").sum()
    )
