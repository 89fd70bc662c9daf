"""Builds a wheel that needs no system library, into dist/.

It links the installed scipy-openblas32, which knows newer processors than a distribution's OpenBLAS.
auditwheel then copies in every library under a name of its own, so none clashes with NumPy's,
SciPy's or PyTorch's.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

BUILD = Path("build-wheel").resolve()


def stand_in_for_openblas(package: Path, folder: Path) -> None:
    """Writes the headers and pkg-config files that the build looks for.

    Every function of scipy-openblas32 begins with scipy_, so the headers rename them.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for header, module in (("cblas.h", "openblas"), ("lapacke.h", "lapacke")):
        original = package / "include" / header
        names = sorted(set(re.findall(r"\bscipy_(\w+)\s*\(", original.read_text())))
        renames = "".join(f"#define {name} scipy_{name}\n" for name in names)
        (folder / header).write_text(f'#pragma once\n#include "{original}"\n{renames}')
        (folder / f"{module}.pc").write_text(
            f"Name: {module}\nDescription: scipy-openblas32\nVersion: 0\n"
            f'Cflags: -I"{folder}"\nLibs: -L"{package}/lib" -lscipy_openblas\n'
        )


def main() -> None:
    package = Path(str(distribution("scipy-openblas32").locate_file("scipy_openblas32")))
    stand_in_for_openblas(package, BUILD / "openblas")
    # CMake's own default, so that ccache can share the objects of an earlier `make`.
    environment = {"CXX": "c++", **os.environ}
    for name, first in (
        ("PKG_CONFIG_PATH", BUILD / "openblas"),
        ("LD_LIBRARY_PATH", package / "lib"),
        ("PATH", Path(sys.executable).parent),
    ):
        environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))

    def run(*words: str | Path) -> None:
        subprocess.run([sys.executable, "-m", *words], env=environment, check=True)

    plain = BUILD / "plain"
    shutil.rmtree(plain, ignore_errors=True)
    run(
        "pip",
        "wheel",
        ".",
        "--no-deps",
        "--no-build-isolation",
        f"-Cbuild-dir={BUILD}",
        "-w",
        plain,
    )
    run("auditwheel", "repair", "-w", "dist", *plain.glob("*.whl"))


if __name__ == "__main__":
    main()
