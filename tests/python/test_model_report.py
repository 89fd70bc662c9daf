"""The pictures and tables of a model hold the numbers that they claim to."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from matplotlib import pyplot
from numpy.testing import assert_allclose
from samples import make_planted
from viewfold.report.__main__ import main

matplotlib.use("agg")
ARRAYS, FACTORS = make_planted(400, (30, 20), 4)
VIEWS = {name: pd.DataFrame(x).add_prefix(name) for name, x in zip("ab", ARRAYS, strict=True)}
VIEWS["a"] = VIEWS["a"].rename(columns={"a0": "=<script>$x"})
Y = np.where(FACTORS[:, 0] > 0, "high", "low")
MODEL = vf.SparseCCA(n_features=4).fit(VIEWS, Y)
SELECTED = pd.concat([x.loc[:, MODEL.get_support(name)] for name, x in VIEWS.items()], axis=1)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_ellipses_hold_most_of_their_class():
    y = np.arange(400) % 2
    ax = vf.plot.embedding(MODEL, VIEWS, y)
    points = ax.transData.transform(MODEL.transform(VIEWS)[y == 1])
    assert ax.patches[1].contains_points(points, radius=0).mean() == pytest.approx(0.95, abs=0.03)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("component 1", "component 2")


def test_whole_number_ages_get_a_colour_bar_and_codes_do_not():
    ages = np.round(40 + 5 * FACTORS[:, 0])
    for model in (MODEL, vf.SparseDA(n_features=4).fit(VIEWS, ages)):
        assert vf.plot.embedding(model, VIEWS, ages).collections[0].colorbar is not None
    assert len(vf.plot.embedding(MODEL, VIEWS, np.arange(400) % 20).get_legend().get_texts()) == 20


def test_variance_circle_and_intervals():
    bars = vf.plot.explained_variance(MODEL).patches
    assert_allclose(
        [bar.get_height() for bar in bars], 100 * MODEL.explained_variance_ratio_.ravel()
    )
    points = vf.plot.correlation_circle(MODEL).collections[0].get_offsets()
    expected = np.vstack([own[MODEL.get_support(m)] for m, own in enumerate(MODEL.loadings_)])
    assert_allclose(sorted(points.tolist()), sorted(expected.tolist()))
    found = vf.bootstrap(MODEL, VIEWS, n_resamples=20)
    lines = vf.plot.loadings(MODEL, "b", component=2, intervals=found).collections[0].get_segments()
    kept = MODEL.weights_[1][:, 1] != 0
    assert_allclose(sorted(line[0, 0] for line in lines), sorted(found.loadings[1].lower[kept, 1]))


def test_the_tables_and_the_pictures_made_of_them(tmp_path):
    report = vf.report.ModelReport(MODEL, VIEWS, Y, n_resamples=20)
    heatmap, edges = (pd.DataFrame(report.tables[name]) for name in ("heatmap", "network"))
    names = [name.partition(":")[2] for name in heatmap.columns[1:]]
    expected = ((SELECTED - SELECTED.mean()) / SELECTED.std(ddof=0)).loc[heatmap["sample"], names]
    assert_allclose(heatmap.iloc[:, 1:], expected)
    assert_allclose(
        vf.plot.heatmap(MODEL, VIEWS, Y).child_axes[0].images[0].get_array().T, expected
    )
    assert abs(np.corrcoef(expected.T)[0, :8]).min() > 0.35  # a factor's columns lie together
    r = SELECTED.corr()
    assert len(edges) == (r.iloc[:8, 8:].abs() >= 0.5).sum().sum() > 0
    assert_allclose(
        edges.correlation, [*map(lambda a, b: r.at[a, b], edges.feature, edges.other_feature)]
    )
    assert len(vf.plot.network(MODEL, VIEWS).patches) == len(edges)
    report.save_tables(tmp_path)
    assert "'=<script>$x" in (tmp_path / "loadings.csv").read_text()


def test_long_names_keep_what_tells_them_apart():
    names = [f"d__Bacteria;p__Firmicutes;g__Genus{at};s__" for at in range(15)]
    names += [f"concentration_in_plasma_of_{at}" for at in range(15)]
    model = vf.PLS(1).fit([pd.DataFrame(ARRAYS[0], columns=names), ARRAYS[1]])
    shown = {tick.get_text() for tick in vf.plot.loadings(model, top=30).get_yticklabels()}
    assert len(shown) == 30 and "g__Genus3" in shown and max(map(len, shown)) <= 22


def test_one_component_one_view_and_no_weights():
    model = vf.KernelCCA(1, landmarks=20).fit(VIEWS)
    page = vf.report.ModelReport(model, {"b": VIEWS["b"]}).to_html()
    assert page.count("<img") == 4 and "needs a linear projection" in page


def test_the_page_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    vf.SparseCCA(n_features=4).fit({"<script>": VIEWS["a"], "b": VIEWS["b"]}).save("m.npz")
    VIEWS["a"].to_csv("a.csv", index=False)
    VIEWS["b"].to_csv("samples.csv", index=False)
    main(["m.npz", "a.csv", "samples.csv", "--resamples", "20", "--tables", "tables"])
    page = (tmp_path / "m.html").read_text()
    assert page.count("<img") == 6 and "<script" not in page and "20 resamples" in page
    assert len([*(tmp_path / "tables").glob("*.csv")]) == 6
    with pytest.raises(SystemExit):
        main(["m.npz", "a.csv", "b=samples.csv", "--tables", "."])
    assert "samples.csv is the input" in capsys.readouterr().err
