import csv
import json
import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier


def test_help_version_and_methods(cli):
    assert "OpenBLAS" in cli("--version").stdout
    assert "--train-per-class" in cli("evaluate --help").stdout
    assert "evaluate" in cli("", status=2).stderr
    assert "reconstruction" in cli("methods cdclmp").stdout
    assert "reconstruction" not in cli("methods cca").stdout
    assert "anchor=" in cli("methods mfedch").stdout
    assert "| cdclmp" in cli("methods").stdout


def test_the_option_reference_is_current(cli):
    page = Path(__file__).resolve().parents[2] / "docs" / "options.md"
    assert page.read_text() == cli("methods --markdown").stdout, "run `make docs`"


def test_cca_without_shrinkage_gives_the_textbook_correlations(cli, toy):
    cli("fit a.npy b.npy --method cca --shrinkage 0 --n-components 3 -o m.npz")
    a, b = (np.linalg.qr(view - view.mean(axis=0))[0] for view in toy.views[:2])
    expected = np.linalg.svd(a.T @ b, compute_uv=False)[:3]
    assert json.loads(cli("inspect m.npz --json").stdout)["correlations"] == pytest.approx(expected)


def test_a_fit_that_is_cut_short_warns(cli, toy):
    assert "did not converge" in cli("fit a.npy b.npy --max-iter 1 -o m.npz").stderr
    assert "converge" not in cli("fit a.npy b.npy -o m.npz").stderr


def test_transform_fuses_the_views_that_are_given(cli, toy, tmp_path):
    cli("fit a.npy b.npy c.npy --n-components 3 -o m.npz")
    cli("transform m.npz a.npy b.npy c.npy --per-view -o e.npy")
    cli("transform m.npz c=c.npy a=a.npy -o f.npy")
    each = {name: np.load(tmp_path / f"e.{name}.npy") for name in "abc"}
    assert np.load(tmp_path / "f.npy") == pytest.approx(each["a"] + each["c"])
    lines = cli("transform m.npz a.npy b.npy c.npy").stdout.splitlines()
    assert np.loadtxt(lines[1:], delimiter=",") == pytest.approx(sum(each.values()))


def test_transform_streams_and_counts_rows_from_the_start_of_the_file(cli, tmp_path):
    rows = np.random.default_rng(0).normal(size=(45_000, 50)).astype(np.float32)
    np.save(tmp_path / "x.npy", rows)
    cli("fit x.npy -m raw --scale none -o m.npz")
    cli("transform m.npz x.npy -o e.npy")
    np.testing.assert_allclose(np.load(tmp_path / "e.npy"), rows - rows.mean(axis=0), atol=1e-5)
    rows[44_000, 2] = np.inf
    np.save(tmp_path / "x.npy", rows)
    before = (tmp_path / "e.npy").read_bytes()
    assert "44001" in cli("transform m.npz x.npy -o e.npy", status=2).stderr
    assert (tmp_path / "e.npy").read_bytes() == before


def test_predict_is_the_nearest_neighbour_on_the_same_views(cli, toy, tmp_path):
    np.save(tmp_path / "new.npy", toy.views[1] + np.random.default_rng(1).normal(size=(80, 9)))
    cli("fit a.npy b.npy --labels y.npy -m cdclmp --head knn -o m.npz")
    cli("transform m.npz b=b.npy -o known.npy")
    cli("transform m.npz b=new.npy -o asked.npy")
    nearest = KNeighborsClassifier(1).fit(np.load(tmp_path / "known.npy"), toy.labels)
    _, *rows = csv.reader(cli("predict m.npz b=new.npy").stdout.splitlines())
    assert [int(row[0]) for row in rows] == list(nearest.predict(np.load(tmp_path / "asked.npy")))


def test_inspect_describes_data_and_loadings(cli, toy, tmp_path):
    assert json.loads(cli("inspect a.npy other=b.npy --labels y.npy --json").stdout) == {
        "n_samples": 80,
        "n_classes": 4,
        "views": [
            {"name": "a", "n_features": 6, "sparse": False},
            {"name": "other", "n_features": 9, "sparse": False},
        ],
    }
    cli("fit a.npy b.npy -m pls -o m.npz")
    cli("transform m.npz a=a.npy -o e.npy")
    expected = np.corrcoef(toy.views[0].T, np.load(tmp_path / "e.npy")[:, 0])[-1, :-1]
    loadings = json.loads(cli("inspect m.npz --loadings --json").stdout)["views"][0]["loadings"]
    assert np.array(loadings)[:, 0] == pytest.approx(expected)
    strongest = np.abs(expected).argmax()
    shown = cli("inspect m.npz --loadings --top 1").stdout
    assert f"{expected[strongest]:+.3f} column {strongest + 1}" in shown


def test_no_input_is_ever_overwritten(cli, toy, tmp_path):
    np.savez(tmp_path / "d.npz", a=toy.views[0], b=toy.views[1])
    np.save(tmp_path / "e.a.npy", toy.views[0])
    (tmp_path / "link.npy").symlink_to("a.npy")
    cli("fit a.npy b.npy -m cca -o m.npz")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for line in [
        "fit d.npz -m cca -o ./d.npz",
        "tune d.npz -m cca -o d.npz",
        "transform m.npz a.npy b.npy -o link.npy",
        "transform m.npz a.npy b.npy -o m.npz",
        "transform m.npz a=e.a.npy --per-view -o e.npy",
    ]:
        assert "is an input" in cli(line, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit a.npy b.npy", "--output"),
        ("fit absent.npy b.npy -o nowhere/m.npz", "nowhere"),
        ("fit a.npy b.npy -o c.npy", ".npz"),
        ("fit a.npy absent.npy -o m.npz", "absent.npy"),
        ("fit a.npy b.npy --set anchor -o m.npz", "OPTION=VALUE"),
        ("fit a.npy b.npy --set ancor=1 -o m.npz", "ancor"),
        ("fit a.npy b.npy --anchor 1 --set anchor=2 -o m.npz", "twice"),
        ("fit a.npy b.npy --threads -1 -o m.npz", "threads"),
        ("fit a.npy b.npy --header maybe -o m.npz", "maybe"),
        ("transform a.npy b.npy", "a.npy"),
        ("methods nope", "mfedch"),
        ("fitt", "fitt"),
    ],
)
def test_bad_usage_names_its_cause(cli, toy, tmp_path, line, cause):
    assert cause in cli(line, status=2).stderr
    assert not (tmp_path / "m.npz").exists()


def test_ctrl_c_after_progress_on_a_terminal_leaves_the_old_file(program, toy, tmp_path):
    (tmp_path / "r.json").write_text("earlier")
    before = set(tmp_path.iterdir())
    line = "evaluate a.npy b.npy --labels y.npy -m mfedch --tune --repeats 2000 -o r.json"
    terminal, its_end = pty.openpty()
    with subprocess.Popen([program, *line.split()], cwd=tmp_path, stderr=its_end) as process:
        shown = b""
        while b"evaluating [" not in shown and select.select([terminal], [], [], 30)[0]:
            shown += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    os.close(terminal)
    os.close(its_end)
    assert b"evaluating [" in shown
    assert (tmp_path / "r.json").read_text() == "earlier"
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("output", ["e.npy", "e.NPY"])
def test_a_view_whose_name_changes_in_a_file_name_spares_the_input(cli, toy, tmp_path, output):
    np.save(tmp_path / "e.a_1.npy", toy.views[0])
    cli("fit a.1=a.npy b.npy -m cca -o m.npz")
    done = cli(f"transform m.npz a.1=e.a_1.npy --per-view -o {output}", status=2)
    assert "is an input" in done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "e.a_1.npy"), toy.views[0])


def test_a_kill_during_a_write_leaves_nothing_behind(cli, program, toy, tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no unnamed files")
    cli("fit a.npy b.npy -m cca -o m.npz")
    (tmp_path / "e.a.npy").write_text("earlier")
    # The program has begun the first view's file when it writes the second to this pipe.
    np.save(tmp_path / "a.npy", np.tile(toy.views[0], (100, 1)))
    np.save(tmp_path / "b.npy", np.tile(toy.views[1], (100, 1)))
    os.mkfifo(tmp_path / "e.b.npy")
    before = set(tmp_path.iterdir())
    pipe = os.open(tmp_path / "e.b.npy", os.O_RDWR)
    line = "transform m.npz a.npy b.npy --per-view -o e.npy"
    with subprocess.Popen([program, *line.split()], cwd=tmp_path) as process:
        began = select.select([pipe], [], [], 30)[0]
        process.kill()
    os.close(pipe)
    assert began
    assert process.returncode == -signal.SIGKILL
    assert (tmp_path / "e.a.npy").read_text() == "earlier"
    assert set(tmp_path.iterdir()) == before


def test_numbered_files_find_their_views_in_any_order(cli, toy, tmp_path):
    for part in ("train", "test"):
        for number in (1, 2):
            np.save(tmp_path / f"{part}{number}.npy", toy.views[number][:, :5])
    cli("fit train1.npy train2.npy -m cca -o m.npz")
    expected = cli("transform m.npz train1.npy train2.npy").stdout
    assert cli("transform m.npz test2.npy test1.npy").stdout == expected
