"""Checks an installed Viewfold: the package, the program, and the way from one to the other.

    python packaging/check_install.py [MODULE...]

The modules are imported first, since the order of imports decides which libraries are loaded.
"""

import importlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

for name in (*sys.argv[1:], "viewfold", "ssl", "scipy.spatial"):
    importlib.import_module(name)

import numpy as np
import scipy.io
import viewfold as vf

X, noise = np.random.default_rng(0).normal(size=(2, 1500, 300))
views = [X, X + noise]
correlations = vf.CCA(3).fit(views).correlations_
assert 0.7 < correlations.min() <= correlations.max() < 1, correlations

if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(not np.array_equal(vf.CCA(3).fit(views).correlations_, correlations))
assert os.waitpid(child, 0)[1] == 0, "a fit after a fork hung, or gave another result"

with tempfile.TemporaryDirectory() as folder:
    scipy.io.mmwrite(Path(folder, "x.mtx"), X[:7, :3])
    program = Path(sys.executable).with_name("viewfold")
    said = subprocess.check_output([program, "inspect", Path(folder, "x.mtx")], env={"PATH": ""})
assert b"7 samples" in said, said
print(f"viewfold {vf.__version__} works on Python {sys.version.split()[0]}; {vf.backend()}")
