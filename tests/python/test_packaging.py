"""What a build by pip says before it compiles."""

import os
import subprocess
import sys
from pathlib import Path


def test_missing_libraries_are_named_with_the_line_that_installs_them(tmp_path):
    root = Path(__file__).resolve().parents[2]
    done = subprocess.run(
        ["cmake", "-GNinja", root, "-DSKBUILD=2", f"-DPython_EXECUTABLE={sys.executable}"],
        cwd=tmp_path,
        env=os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0
    (line,) = (line for line in done.stderr.splitlines() if "sudo apt-get install" in line)
    named = set(line.split()[3:])
    assert {"libopenblas-dev", "libmatio-dev"} <= named
    assert "libeigen3-dev" not in named
    assert named <= set((root / "scripts" / "install-packages").read_text().split())
