"""Each picture draws the numbers that it claims to."""

import matplotlib
import numpy as np
import pytest
import viewfold as vf
from matplotlib import pyplot
from numpy.testing import assert_allclose
from samples import make_frames

matplotlib.use("agg")
FRAMES, Y = make_frames()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_embedding_by_class():
    model = vf.CCA(3).fit(FRAMES)
    names = Y.map(dict(enumerate(["$\\a$", "_b", "c", "d"])))
    ax = vf.plot.embedding(model, FRAMES, names[::-1], components=(3, 1))
    ax.figure.canvas.draw()
    assert len(ax.get_legend().get_texts()) == 4
    assert_allclose(ax.collections[1].get_offsets(), model.transform(FRAMES)[Y == 1][:, [2, 0]])
    with pytest.raises(ValueError, match="from 1 to 3"):
        vf.plot.embedding(model, FRAMES, components=(0, 1))


def test_measurements_get_a_colour_scale_and_one_component_is_enough():
    ages = np.linspace(0, 1, 48)
    ax = vf.plot.embedding(vf.CCA(1).fit(FRAMES), FRAMES, ages)
    assert_allclose(ax.collections[0].get_array(), ages)


def test_view_against_view():
    model = vf.CCA(3).fit(FRAMES)
    ax = vf.plot.view_against_view(model, FRAMES, views=("view2", 0), component=2)
    assert_allclose(ax.collections[0].get_offsets()[:, 0], model.transform_views(FRAMES)[1][:, 1])
    assert f"r = {model.correlations_[1]:.2f} on the 48 training rows" in ax.get_title()


def test_top_loadings():
    model = vf.CCA(3).fit(FRAMES)
    expected = model.get_loadings(1)["cca0"].sort_values(key=abs)[-4:]
    ax = vf.plot.loadings(model, 1, top=4)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(expected.index)
    assert_allclose([bar.get_width() for bar in ax.patches], expected)
    with pytest.raises(ValueError, match="no loadings"):
        vf.plot.loadings(vf.Raw().fit(FRAMES))


def test_loss_curve():
    model = vf.MFEDCH().fit(FRAMES)
    assert_allclose(vf.plot.loss(model).lines[0].get_ydata(), model.loss_history_)
    with pytest.raises(ValueError, match="closed form"):
        vf.plot.loss(vf.CCA().fit(FRAMES))
