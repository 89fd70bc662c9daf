"""Builds a wheel that needs no system library, into dist/.

It links the installed scipy-openblas32, which knows newer processors than a distribution's OpenBLAS.
auditwheel then copies in every library under a name of its own, so none clashes with NumPy's,
SciPy's or PyTorch's. Python 3.12 or later builds a wheel that serves all of those versions.

cibuildwheel compiles for itself, between `build_wheel.py prepare` and `build_wheel.py repair WHEEL FOLDER`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from notices import write_notices

BUILD = Path("build-wheel").resolve()
OPENBLAS = BUILD / "openblas"


def stand_in_for_openblas() -> None:
    """Writes the headers and pkg-config files that the build looks for.

    Every function of scipy-openblas32 begins with scipy_, so the headers rename them.
    """
    package = Path(str(distribution("scipy-openblas32").locate_file("scipy_openblas32")))
    shutil.rmtree(OPENBLAS / "lib", ignore_errors=True)
    shutil.copytree(package / "lib", OPENBLAS / "lib")
    for header, module in (("cblas.h", "openblas"), ("lapacke.h", "lapacke")):
        original = package / "include" / header
        names = sorted(set(re.findall(r"\bscipy_(\w+)\s*\(", original.read_text())))
        renames = "".join(f"#define {name} scipy_{name}\n" for name in names)
        (OPENBLAS / header).write_text(f'#pragma once\n#include "{original}"\n{renames}')
        (OPENBLAS / f"{module}.pc").write_text(
            f"Name: {module}\nDescription: scipy-openblas32\nVersion: 0\n"
            f'Cflags: -I"{OPENBLAS}"\nLibs: -L"{OPENBLAS}/lib" -lscipy_openblas\n'
        )


def run(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def repair(plain: Path, folder: Path) -> None:
    """Copies in the libraries, and then their notices."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run("auditwheel", "repair", "-w", work, plain)
        run("wheel", "unpack", "-d", work / "plain", plain)
        run("wheel", "unpack", "-d", work / "repaired", *work.glob("*.whl"))
        (contents,) = (work / "repaired").iterdir()
        (about,) = contents.glob("*.dist-info")
        binaries = [*work.glob("plain/*/viewfold/*.so"), *work.glob("plain/*/*.data/scripts/*")]
        write_notices(binaries, contents / "viewfold.libs", about / "licenses" / "bundled")
        folder.mkdir(parents=True, exist_ok=True)
        run("wheel", "pack", "-d", folder, contents)


def main(words: list[str]) -> None:
    # CMake's own default, so that ccache can share the objects of an earlier `make`.
    os.environ.setdefault("CXX", "c++")
    for name, first in (
        ("PKG_CONFIG_PATH", OPENBLAS),
        ("LD_LIBRARY_PATH", OPENBLAS / "lib"),
        ("PATH", Path(sys.executable).parent),
    ):
        os.environ[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
    if words[:1] == ["repair"]:
        repair(*map(Path, words[1:]))
        return
    stand_in_for_openblas()
    if words != ["prepare"]:
        plain = BUILD / "plain"
        shutil.rmtree(plain, ignore_errors=True)
        options = ("--no-deps", "--no-build-isolation", f"-Cbuild-dir={BUILD}")
        run("pip", "wheel", ".", *options, "-w", plain)
        repair(next(plain.glob("*.whl")), Path("dist"))


if __name__ == "__main__":
    main(sys.argv[1:])
