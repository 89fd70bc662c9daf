"""The warning of a solver that stops early."""

import warnings

import pytest
import viewfold as vf
from samples import make_views
from sklearn.exceptions import ConvergenceWarning


@pytest.mark.parametrize(
    "model", [vf.MFEDCH(max_iter=1), vf.MFEDCH(solver="paper", max_iter=2), vf.KMSA(max_iter=1)]
)
def test_a_fit_that_is_cut_short_warns_but_loading_it_does_not(model, tmp_path):
    with pytest.warns(ConvergenceWarning, match="did not converge.*raise max_iter"):
        model.fit(make_views()[0])
    model.save(tmp_path / "model.npz")
    with warnings.catch_warnings(action="error"):
        assert vf.load_model(tmp_path / "model.npz").stop_reason_ == "reached max_iter"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (vf.MFEDCH(), "converged"),
        (vf.MFEDCH(sample_loss="moco", max_iter=3), "schedule"),
        (vf.KMSA(), "schedule"),
        (vf.PCA(), "closed form"),
    ],
)
def test_defaults_and_schedules_do_not_warn(model, reason):
    assert reason in model.fit(make_views(rows=200)[0]).stop_reason_
