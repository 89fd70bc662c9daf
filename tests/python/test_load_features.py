"""What is no feature: in tables, and in DataFrames."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal

N = 60
RANDOM = np.random.default_rng(0)
Y = np.arange(N) // 20
NOISE = pd.DataFrame(RANDOM.normal(size=(N, 3)).round(4), columns=["p", "q", "r"])
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(RANDOM.integers(0, 900, N)), "D")

NOT_DATA = [
    {"RID": np.arange(1001, 1001 + N)},
    {"no": RANDOM.permutation(N) + 1},
    {"entry": np.sort(RANDOM.choice(150, N, replace=False))[::-1]},
    {"tube": 1000 * Y + np.arange(N)},
    {"drawn": DAYS.strftime("%Y%m%d").astype(int)},
    {"visit_date": (DAYS - pd.Timestamp("1899-12-30")).days},
    {"dx_code": np.array([7, -1, 2.5])[Y]},
    {"is_b": (Y == 1) * 1, "is_c": Y == 2},
]


pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.mark.parametrize("columns", NOT_DATA, ids="+".join)
def test_it_is_left_out_unless_selected(columns):
    NOISE.assign(**columns, dx=np.array(list("abc"))[Y]).to_csv("t.csv", index=False)
    data = vf.load("t.csv", labels="dx")
    assert_array_equal(data.views["t"], NOISE)
    assert all(name in " ".join(data.notes) for name in columns)
    chosen = ["p", *columns]
    selected = vf.load("t.csv:" + ",".join(chosen), labels="dx")
    assert selected.views.feature_names == [chosen]

    # Two new rows without labels show no pattern, and get the model's columns all the same.
    pd.read_csv("t.csv").head(2).to_csv("new.csv", index=False)
    for trained in (data, selected):
        model = vf.PCA(2).fit(trained.views)
        new = vf.load("new.csv", model=model)
        assert_allclose(model.transform(new.views), model.transform(trained.views)[:2], atol=1e-9)


@pytest.mark.parametrize("columns", NOT_DATA, ids="+".join)
def test_a_frame_that_holds_it_is_refused_unless_selected(columns):
    frame, name = NOISE.assign(**columns), next(iter(columns))
    for call in (
        lambda: vf.CCA(1).fit([frame, NOISE], Y),
        lambda: vf.CCA(1).fit(vf.Views([frame, NOISE])[:], Y),
        lambda: vf.CCA(1, views=2).fit(frame, Y),
        lambda: vf.evaluate([frame, NOISE], "cca", y=Y),
        lambda: vf.tune({"a": frame, "b": NOISE}, Y, method="cca"),
    ):
        with pytest.raises(ValueError, match=f"'{name}'.*views="):
            call()
    model = vf.CCA(1, views=[["p", *columns], ["q", "r"]]).fit(frame, Y)
    assert model.feature_names_[0] == ["p", *columns]


def test_whole_measurements_stay():
    table = NOISE.assign(
        age=np.sort(RANDOM.integers(20, 80, N)),
        population=np.sort(RANDOM.choice(10**7, N, replace=False)),
        pixel=RANDOM.integers(0, 256, N),
        BID=RANDOM.poisson(30, N),
        mutation=(Y == 0) * 1,
        nearly=np.r_[1, Y[1:]],
    )
    table.assign(dx=Y).to_csv("t.csv", index=False)
    assert_array_equal(vf.load("t.csv", labels="dx").views["t"], table)
    assert vf.PCA(2).fit(table, Y).feature_names_ == [list(table)]


def test_tiny_tables_and_chance_matches_stay():
    tiny = pd.DataFrame({"dose": [1, 2, 3, 4, 5, 6], "mutation": [0, 0, 0, 1, 1, 1]})
    tiny.assign(dx=list("aaabbb")).to_csv("t.csv", index=False)
    assert_array_equal(vf.load("t.csv", labels="dx").views["t"], tiny)
    for name in "ab":
        counts = pd.DataFrame(RANDOM.poisson(40, (10, 3000))).add_prefix("g")
        counts.to_csv(f"{name}.csv", index=False)
    assert_array_equal(vf.load("a.csv", "b.csv").views["b"], counts)


def test_measured_labels_in_other_units_are_a_copy():
    years = RANDOM.uniform(1, 80, N)
    NOISE.assign(months=12 * years, years=years).to_csv("t.csv", index=False)
    assert_array_equal(vf.load("t.csv", labels="years").views["t"], NOISE)
    with pytest.raises(ValueError, match="'months' holds a copy of the labels"):
        vf.PCA(2).fit(vf.load("t.csv").views, years)
    assert vf.PCA(2).fit(vf.load("t.csv:p,months").views, years).n_features_in_ == 2


def test_without_a_header_the_column_is_named_by_position():
    NOISE.to_csv("t.csv", header=False)
    with pytest.raises(ValueError, match="column 1 holds serial numbers.*FILE:COLUMNS"):
        vf.load("t.csv")
    assert_array_equal(vf.load("t.csv:2-").views["t"], NOISE)


@pytest.mark.parametrize("delimiter", "\t ,")
@pytest.mark.parametrize("values", [[0.5, 1.25, -2, 7], [5, 1, 9, 2]])
@pytest.mark.parametrize("name", ['"{}"', "s{}"])
def test_r_writes_one_variable_under_a_short_header(tmp_path, name, values, delimiter):
    rows = [f"{name.format(at + 1)}{delimiter}{value}\n" for at, value in enumerate(values)]
    (tmp_path / "t.txt").write_text('"x"\n' + "".join(rows))
    views = vf.load("t.txt").views
    assert (views.feature_names, views["t"].ravel().tolist()) == ([["x"]], values)


def test_r_writes_a_sheet_of_text_under_a_short_header():
    names = [f"s{at}" for at in range(N)]
    NOISE.set_axis(names).to_csv("t.csv")
    sheet = pd.DataFrame({"source": "colon", "group": np.array(list("abc"))[Y]}, names)
    sheet[::-1].to_csv("y.tsv", sep="\t", index_label=False)
    assert_array_equal(vf.load("t.csv", labels="y.tsv:group").labels, sheet.group)


def test_with_samples_as_columns_annotations_are_no_samples():
    samples, genes = [f"s{at}" for at in range(12)], [f"g{at}" for at in range(20)]
    counts = pd.DataFrame(RANDOM.poisson(50, (20, 12)), genes, samples)
    start = np.arange(20) * 1000
    about = pd.DataFrame({"Chr": "chr1", "Start": start, "Strand": "+", "Length": 701}, genes)
    labels = pd.DataFrame([[0, 1] * 6], ["Label"], samples)
    for table, corner in [
        (about.join(counts), "Geneid"),
        (counts.set_axis(start), "EntrezGeneID"),
        (counts.set_axis(start / 7).assign(Total=counts.sum(axis=1).to_numpy()), "wavelength"),
        (pd.concat([labels, counts]), "Sample"),
    ]:
        table.to_csv("t.csv", index_label=corner)
        views = vf.load("t.csv", transpose=True).views
        assert_array_equal(views["t"], counts.T)
        assert list(views.index) == samples
    about.assign(score=0.5).join(counts).to_csv("t.csv")
    with pytest.raises(ValueError, match='"score".*not named like the samples'):
        vf.load("t.csv", transpose=True)
