"""Threads, signals and forks."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading

import joblib
import pytest
import viewfold as vf
from numpy.testing import assert_array_equal
from samples import make_views
from viewfold._run import thread_count

PRELUDE = """
import numpy as np, viewfold as vf
views = list(np.random.default_rng(0).normal(size=(2, 3000, 30)))
"""
needs_two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is one core")


def run(code, status=0, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=50,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def test_ctrl_c_from_another_thread_stops_a_fit_and_keeps_the_old_model():
    views, _ = make_views(rows=400)
    model = vf.MFEDCH(2, max_iter=2).fit(views)
    before = model.transform(views)
    model.set_params(solver="paper", max_iter=10**9, tol=0)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        # The timer can fire only if the fit has released the GIL.
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(views)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert_array_equal(model.transform(views), before)


def test_verbose_shows_progress_and_survives_a_broken_stream(capsys, monkeypatch):
    views, _ = make_views(rows=3000)
    model = vf.CCA(2).fit(views)
    assert capsys.readouterr().err == ""
    model.set_params(verbose=1).fit(views).transform(views)
    shown = capsys.readouterr().err
    assert "cca: 3000 rows, 2 components" in shown
    assert "transform 0/3000" in shown
    monkeypatch.setattr(sys, "stderr", sys.stdin)
    with pytest.raises(OSError, match="write|writ"):
        model.transform(views)


def test_thread_counts(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n) for n in (None, 3, -1, -999)] == [0, 3, joblib.cpu_count(), 1]
    with joblib.Parallel(2, backend="threading") as threads:
        assert threads(joblib.delayed(thread_count)(n) for n in (None, -1, 2)) == [1, 1, 2]


def test_python_threads_share_a_model_and_fit_at_once():
    views, y = make_views(rows=1500)
    model = vf.CDCLMP(n_jobs=2).fit(views, y)
    tasks = [lambda: model.transform(views), lambda: vf.CDCLMP(n_jobs=2).fit_transform(views, y)]
    for result in joblib.Parallel(4, backend="threading")(joblib.delayed(t)() for t in tasks * 4):
        assert_array_equal(result, model.transform(views))


def test_fitting_after_a_fork():
    run(
        PRELUDE
        + """
import multiprocessing
def fit(_):
    return vf.MFEDCH(3, max_iter=2, n_jobs=2).fit_transform(views)
before = fit(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(np.array_equal(child, before) for child in pool.map(fit, range(2)))
assert np.array_equal(fit(0), before)
"""
    )


@needs_two_cores
def test_a_child_gets_workers_though_a_thread_that_has_fitted_still_lives():
    run(
        PRELUDE
        + """
import os, threading
def fit():
    vf.MFEDCH(3, max_iter=2, n_jobs=2).fit(views)
fitted = threading.Event()
threading.Thread(target=lambda: (fit(), fitted.set(), threading.Event().wait()), daemon=True).start()
fitted.wait()
if os.fork() == 0:
    fit()
    os._exit(len(os.listdir("/proc/self/task")))
assert os.waitstatus_to_exitcode(os.wait()[1]) == 2
""",
        OPENBLAS_NUM_THREADS="1",
    )


ENDLESS_FIT = """
import os, signal, sys, threading, time
started = threading.Event()
def fit():
    started.set()
    vf.MFEDCH(3, sample_loss="moco", max_iter=10**9).fit(views)
"""


def test_a_child_forked_during_a_fit_can_fit_and_exit():
    run(
        PRELUDE
        + """
import io, os, sys, threading, time
inside, forked = threading.Event(), threading.Event()
class Pause(io.StringIO):
    def write(self, text):
        inside.set(); forked.wait()
sys.stderr = Pause()
expected = vf.CCA(3).fit_transform(views)
threading.Thread(target=vf.MFEDCH(3, max_iter=2, verbose=1).fit, args=[views]).start()
inside.wait(); time.sleep(0.5)
sys.stderr = sys.__stderr__
if os.fork() == 0:
    sys.exit(not np.array_equal(vf.CCA(3).fit_transform(views), expected))
forked.set()
assert os.wait()[1] == 0
"""
    )


@pytest.mark.parametrize(
    "work",
    ["fit()", "vf.CCA(3).fit(views)", "model.save(os.devnull)"],
    ids=["long fit", "short fits", "saving"],
)
def test_python_exits_quietly_while_a_daemon_thread_works(work):
    # The first function that is registered runs last, and may still use the library.
    said = run(
        "import atexit; atexit.register(lambda: vf.CCA(3).fit(views))"
        + PRELUDE
        + ENDLESS_FIT
        + f"""
model = vf.CCA(3).fit(views)
def work():
    started.set()
    while True:
        {work}
threading.Thread(target=work, daemon=True).start()
started.wait(); time.sleep(0.2)
"""
    )
    assert said == ""


def test_ctrl_c_ends_python_while_another_thread_fits():
    said = run(
        PRELUDE
        + ENDLESS_FIT
        + """
signal.signal(signal.SIGINT, signal.default_int_handler)
worker = threading.Thread(target=fit, daemon=True)
worker.start()
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
worker.join()
""",
        status=-signal.SIGINT,
    )
    assert said.endswith("KeyboardInterrupt\n")


def test_a_global_blas_takes_over_none_of_our_calls(tmp_path):
    """As that of a NumPy on MKL would. This one ends the process if it is called."""
    names = [
        "cblas_dgemm",
        "cblas_dsyrk",
        "LAPACKE_dpotrf",
        "dpotrf_",
        "dsytrd_",
        "dgemv_",
        "dsymv_",
    ]
    source = "void abort(void);" + "".join(f"void {name}(void) {{ abort(); }}" for name in names)
    library = tmp_path / "other_blas.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source.encode(), check=True
    )
    load = f"import ctypes, sklearn.base; ctypes.CDLL('{library}', ctypes.RTLD_GLOBAL)"
    run(load + PRELUDE + "assert vf.CCA(3).fit(views).correlations_.shape == (3,)")


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
@pytest.mark.parametrize("first", ["torch", "viewfold"])
def test_fitting_beside_pytorch(first):
    run(
        f"import {first}, torch"
        + PRELUDE
        + """
tensors = [torch.from_numpy(view) for view in views]
threads, product = torch.get_num_threads(), tensors[0].T @ tensors[1]
model = vf.MFEDCH(3, max_iter=2)
assert np.array_equal(model.fit_transform(tensors), model.fit_transform(views))
assert torch.get_num_threads() == threads and torch.equal(tensors[0].T @ tensors[1], product)
"""
    )
