import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def program():
    return str(Path(os.environ.get("VIEWFOLD", ROOT / "build" / "viewfold")).resolve())


@pytest.fixture
def cli(program, tmp_path):
    """Runs the program in tmp_path, and checks its exit status. Text is split at spaces."""

    def run(line, *more, status=0):
        words = [program, *line.split(), *map(str, more)]
        done = subprocess.run(
            words, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the research data sets are not here")
    return folder


@pytest.fixture
def toy(tmp_path):
    """Four classes of 20 rows in a.npy, b.npy and c.npy, with their labels in y.npy."""
    random = np.random.default_rng(0)
    labels = np.arange(80) % 4
    shared = 1.5 * random.normal(size=(4, 3))[labels] + random.normal(size=(80, 3))
    views = [shared @ random.normal(size=(3, d)) + random.normal(size=(80, d)) for d in (6, 9, 5)]
    for name, array in zip("abcy", [*views, labels], strict=True):
        np.save(tmp_path / f"{name}.npy", array)
    return SimpleNamespace(views=views, labels=labels)
