"""Text tables as the field's tools write them: packed, annotated, turned, and with holes."""

import gzip

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse

N = 24
RANDOM = np.random.default_rng(0)
NAMES = [f"TCGA-A1-{at:04}" for at in RANDOM.permutation(N)]
GENES = pd.DataFrame(RANDOM.normal(size=(N, 30)).round(4), NAMES).add_prefix("gene")
LIPIDS = pd.DataFrame(RANDOM.normal(size=(N, 3)).round(4), NAMES, ["Ca µg/l", "b", "c"])
SHEET = pd.DataFrame(
    {"dx": list("ab") * 12, "age": RANDOM.uniform(20, 80, N).round(1), "site": list("xyz") * 8},
    NAMES,
)

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def assert_reads_as(views, *frames):
    for array, names, frame in zip(views.arrays, views.feature_names, frames, strict=True):
        assert_array_equal(array, frame.reindex(views.index))
        assert names == list(frame)
    assert set(views.index) == {name for frame in frames for name in frame.index}


def test_gzip_is_read_in_one_member_or_several(tmp_path):
    GENES.to_csv("genes.csv.gz")
    text = LIPIDS.to_csv(sep="\t").encode()
    (tmp_path / "lipids.tsv.gz").write_bytes(gzip.compress(text[:99]) + gzip.compress(text[99:]))
    views = vf.load("genes.csv.gz", "lipids.tsv.gz").views
    assert views.names == ["genes", "lipids"]
    assert_reads_as(views, GENES, LIPIDS)
    whole = (tmp_path / "genes.csv.gz").read_bytes()
    for damaged in (whole[:-1], whole[:500], whole[:-8] + bytes(8), whole + b"more"):
        (tmp_path / "genes.csv.gz").write_bytes(damaged)
        with pytest.raises(ValueError, match="cut short or damaged"):
            vf.load("genes.csv.gz")


@pytest.mark.parametrize("name", ["z.csv", "z.tsv"])
def test_gzip_is_written(cli, toy, tmp_path, name):
    cli("fit a.npy b.npy --method cca -o m.npz")
    for output in (name, f"{name}.gz"):
        cli("transform m.npz a.npy b.npy -o", output)
    assert gzip.decompress((tmp_path / f"{name}.gz").read_bytes()) == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_used(encoding):
    LIPIDS.to_csv("t.csv", encoding=encoding)
    with pytest.raises(ValueError, match="encoding="):
        vf.load("t.csv")
    assert_reads_as(vf.load("t.csv", encoding=encoding).views, LIPIDS)
    with pytest.raises(ValueError, match="no encoding"):
        vf.load("t.csv", encoding="klingon")
    with pytest.raises(ValueError, match="byte .* is not ascii"):
        vf.load("t.csv", encoding="ascii")


def by_column(corner, **before):
    return pd.DataFrame(before, GENES.columns).join(GENES.T).to_csv(sep="\t", index_label=corner)


def gct_with_annotations():
    header, rows = by_column("id", entrez=7).split("\n", 1)
    return f"#1.3\n30\t{N}\t1\t1\n{header}\ndose\tna" + "\t5" * N + f"\n{rows}"


@pytest.mark.parametrize(
    "text",
    [
        '!Series_title\t"5" disk"\n\n!Sample_title\ta\tb\n!series_matrix_table_begin\n'
        + by_column("ID_REF")
        + "!series_matrix_table_end\n",
        f"#1.2\n30\t{N}\n" + by_column("Name", Description="na"),
        gct_with_annotations(),
        "#version 2.4\n" + by_column("Hugo_Symbol", Entrez_Gene_Id=np.arange(30) * 7 + 100),
    ],
    ids=["geo", "gct", "gct1.3", "cbioportal"],
)
def test_expression_formats_hold_a_sample_per_column(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    assert_reads_as(vf.load("t.txt").views, GENES)


def test_a_clinical_file_of_cbioportal(tmp_path):
    GENES.to_csv("t.csv")
    about = "#Patient Identifier\tSample Identifier\tSubtype\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    rows = "".join(f"P{name}\t{name}\t{dx}\n" for name, dx in SHEET.dx[::-1].items())
    (tmp_path / "y.txt").write_text(f"{about}PATIENT_ID\tSAMPLE_ID\tSUBTYPE\n{rows}")
    assert_array_equal(vf.load("t.csv", labels="y.txt:SUBTYPE").labels, SHEET.dx)


def test_the_names_settle_each_files_orientation():
    GENES.T.to_csv("genes.tsv", sep="\t", index_label=False)
    LIPIDS[::-1].to_csv("lipids.csv")
    LIPIDS.T.to_csv("turned.csv")
    SHEET.to_csv("y.csv")
    assert_reads_as(vf.load("genes.tsv", "lipids.csv").views, GENES, LIPIDS)
    assert_reads_as(vf.load("lipids.csv", "genes.tsv").views, LIPIDS, GENES)
    assert_reads_as(vf.load("genes.tsv", "turned.csv").views, GENES, LIPIDS)
    # The genes would pair these two as well, but the labels name the samples.
    (2 * GENES.T).to_csv("copies.csv")
    assert_reads_as(vf.load("genes.tsv", "copies.csv", labels="y.csv:dx").views, GENES, 2 * GENES)
    model = vf.CCA(1).fit({"genes": GENES, "lipids": LIPIDS})
    assert_reads_as(vf.load("genes.tsv", model=model).views, GENES)


def test_names_that_fit_both_ways_settle_nothing():
    GENES.to_csv("a.csv")
    GENES.T.to_csv("b.csv")
    with pytest.raises(ValueError, match=r'transpose=\["b.csv"\]'):
        vf.load("a.csv", "b.csv")
    assert_reads_as(vf.load("a.csv", "b.csv", transpose=["b"]).views, GENES, GENES)
    GENES.rename(lambda name: f"{name}_left").to_csv("b.csv")
    with pytest.raises(ValueError, match="share no sample name"):
        vf.load("a.csv", "b.csv")


def test_names_that_r_rewrote_join():
    def dotted(name):
        return "X" + name.replace("-", ".")

    genes, lipids = (frame.rename(lambda name: "1" + name) for frame in (GENES, LIPIDS))
    genes.rename(dotted).T.to_csv("a.csv")
    lipids[::-1].to_csv("b.csv")
    assert_reads_as(vf.load("a.csv", "b.csv").views, genes, lipids)
    lipids.rename({lipids.index[1]: lipids.index[0].replace("-", "/")}).to_csv("b.csv")
    with pytest.raises(ValueError, match="dots for dashes"):
        vf.load("a.csv", "b.csv")


@pytest.mark.parametrize("mark", ["", "NA", "NaN", "#N/A", "null", ".", "None"])
@pytest.mark.parametrize("how", ["named", "bare", "r"])
def test_missing_cells_are_nan(mark, how):
    for seed in range(10):
        holes = np.random.default_rng(seed).random(LIPIDS.shape) < 0.4
        holes[np.arange(N), np.arange(N) % 3] = False
        frame = LIPIDS.mask(holes)
        named = how != "bare"
        frame.to_csv(
            "t.csv", na_rep=mark, header=named, index=named, index_label=how != "r" and "id"
        )
        assert_array_equal(vf.load("t.csv").views["t"], frame)


def test_partial_overlap_is_refused_until_a_join_is_chosen():
    genes, lipids = GENES[:18], LIPIDS[10:]
    genes.to_csv("a.csv")
    lipids.to_csv("b.csv")
    SHEET[3:].to_csv("y.csv")
    pd.DataFrame({"split": [1, 2] * 5}, NAMES[:10]).to_csv("s.csv")
    with pytest.raises(ValueError, match='lacks 10 .* lacks 6 .*join="outer".*join="inner"'):
        vf.load("a.csv", "b.csv")
    data = vf.load("a.csv", "b.csv", labels="y.csv:dx", splits="s.csv", join="outer")
    assert_reads_as(data.views, genes, lipids)
    assert list(data.labels) == [None] * 3 + list(SHEET.dx[3:])
    assert data.splits.ravel().tolist() == [1, 2] * 5 + [0] * 14
    with pytest.raises(ValueError, match="group of 3 sample"):
        vf.load("a.csv", "b.csv", groups="y.csv:site", join="outer")


def test_an_outer_join_gathers_labels_and_subjects_from_every_table():
    both = {"dx": SHEET.dx, "patient": [f"P{at // 3}" for at in range(N)], "code": SHEET.dx == "a"}
    GENES.assign(**both)[:21].to_csv("a.csv")
    LIPIDS.assign(**both)[7:].to_csv("b.csv")
    data = vf.load("a.csv", "b.csv", labels="dx", join="outer")
    assert (list(data.labels), list(data.groups)) == (list(SHEET.dx), both["patient"])
    assert "code" not in data.views.feature_names[0]


def test_a_sparse_view_lacks_rows_too():
    io.savemat(
        "a.mat", {"X": sparse.csc_array(GENES[:20]), "samples": np.array(NAMES[:20], object)}
    )
    LIPIDS.to_csv("b.csv")
    views = vf.load("a.mat", "b.csv", join="outer").views
    assert_array_equal(views["a"].toarray(), GENES[:20].reindex(NAMES))


def test_a_sheet_of_labels_may_cover_fewer_samples_or_more():
    GENES[:20].to_csv("t.csv")
    SHEET.assign(age=SHEET.age.mask(SHEET.site == "x")).to_csv("y.csv")
    assert_array_equal(vf.load("t.csv", labels="y.csv:age").labels, pd.read_csv("y.csv").age[:20])
    SHEET[:15].to_csv("y.csv")
    assert list(vf.load("t.csv", labels="y.csv:dx").labels) == [*SHEET.dx[:15], *[None] * 5]
    SHEET.rename({NAMES[0]: "typo"}).to_csv("y.csv")
    with pytest.raises(ValueError, match="misspelt"):
        vf.load("t.csv", labels="y.csv:dx")


def test_a_copy_of_the_labels_is_found_among_holes():
    code = (SHEET.dx == "a").astype(float).mask(np.arange(N) == 0)
    LIPIDS.assign(code=code, dx=SHEET.dx.mask(np.arange(N) == 5)).to_csv("t.csv")
    assert_reads_as(vf.load("t.csv", labels="dx").views, LIPIDS)


@pytest.mark.parametrize(
    ("view", "covariates"),
    [
        ("all.csv", "age,site"),
        ("all.csv", ["age", "site"]),
        ("t.csv", "y.csv:age,site"),
        ("t.csv", "y.csv"),
        ("t.csv", "age,site"),
    ],
)
def test_covariates_are_no_features(view, covariates):
    sheet = SHEET.mask(np.eye(N, 3, dtype=bool))
    LIPIDS.join(sheet[["age", "site"]]).to_csv("all.csv")
    LIPIDS.to_csv("t.csv")
    sheet[::-1].to_csv("y.csv")
    data = vf.load(view, labels="y.csv:dx", covariates=covariates)
    assert_reads_as(data.views, LIPIDS)
    assert list(data.covariates) == ["age", "site"]
    assert_array_equal(data.covariates["age"], sheet.age)
    assert list(data.covariates["site"]) == ["x", "y", None, *SHEET.site[3:]]


def test_new_columns_are_matched_by_name_and_others_ignored():
    model = vf.CCA(2).fit({"genes": GENES, "lipids": LIPIDS})
    LIPIDS[["c", "b", "Ca µg/l"]].assign(extra=1.5, note="x").to_csv("new.csv")
    expected = model.transform({"lipids": LIPIDS})
    assert_allclose(model.transform(vf.load("new.csv", model=model)), expected)


def test_a_mat_file_may_hold_its_views_twice():
    views = np.empty(2, object)
    views[:] = GENES.to_numpy(), LIPIDS.to_numpy()
    io.savemat("d.mat", {"X": views, "X1": views[0], "X2": views[1].T, "Y": np.arange(N) % 2})
    assert_array_equal(vf.load("d.mat").views, GENES.join(LIPIDS))
    io.savemat("d.mat", {"X": views, "X1": views[0] + 1, "X2": views[1] + 1, "Y": np.arange(N) % 2})
    with pytest.raises(ValueError, match="not clear"):
        vf.load("d.mat")


def test_real_cohorts_read_unedited(shared_data):
    cll, infants = shared_data / "cll", shared_data / "infants"
    files = [cll / name for name in ("drug.tsv", "protein.tsv.gz", "gene.csv")]
    data = vf.load(files, labels="IGHV", covariates=cll / "demographic.csv", join="outer")
    drug, protein = (
        pd.read_csv(file, sep="\t", float_precision="round_trip").T for file in files[:2]
    )
    genes = pd.read_csv(files[2], index_col=0)
    assert_reads_as(data.views, drug, protein, genes.drop(columns="IGHV"))
    assert_array_equal(data.labels, genes.IGHV[data.views.index])
    files = [infants / "genera.counts.tsv", infants / "mtb.tsv"]
    data = vf.load(files, labels=f"{infants}/metadata.tsv:diet", covariates="Age")
    tables = (
        pd.read_csv(file, sep="\t", index_col=0, float_precision="round_trip") for file in files
    )
    assert_reads_as(data.views, *tables)
    about = pd.read_csv(infants / "metadata.tsv", sep="\t", index_col="Sample").loc[
        data.views.index
    ]
    assert_array_equal(data.groups, about.Subject)


def test_the_names_of_features_may_stand_last(tmp_path):
    samples = [f"S{at}" for at in range(5)]
    table = pd.DataFrame(np.sin(np.arange(15)).reshape(3, 5), columns=samples).assign(gene=[*"abc"])
    table.to_csv(tmp_path / "t.csv", index=False)
    assert vf.load(tmp_path / "t.csv", transpose=True).views.feature_names == [[*"abc"]]


@pytest.mark.parametrize(("usual", "other"), [("tumour", "ｔｕｍｏｕｒ"), ("опухоль", "Опухоль")])
def test_a_class_is_not_split_by_the_form_of_its_letters(tmp_path, usual, other):
    table = pd.DataFrame({"x": np.sin(np.arange(8)), "kind": [other, *[usual] * 3, *["none"] * 4]})
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match="differ only in their spelling"):
        vf.load(tmp_path / "t.csv", labels="kind")
