"""Gathers the notices of all that a wheel holds of others' work, from Debian's packages and pip's."""

import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")
# Compiled in from their headers. nanobind brings its own copy of robin-map.
HEADER_PACKAGES = [
    *("libcli11-dev", "libeigen3-dev", "libfast-float-dev", "libspectra-dev"),
    *("nlohmann-json3-dev", "robin-map-dev"),
]
PREFACE = """This wheel holds the libraries below, unchanged but for their file names. Each has its notice in this
folder, and the licences that those refer to are in common-licenses/. The shared libraries are the files of
viewfold.libs/, and may be replaced by other builds. `apt-get source PACKAGE=VERSION` on Debian gives a
package's source, as does https://snapshot.debian.org.

"""


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def package_of(library: Path) -> str:
    """Debian records a library under /lib or under /usr/lib, which are one folder."""
    path = str(library.resolve())
    owner = output_of("dpkg-query", "-S", path, path.removeprefix("/usr")).partition(":")[0]
    if not owner:
        raise SystemExit(f"{library} is bundled, but is of no Debian package, so it has no notice")
    return owner


def write_notices(binaries: list[Path], bundled: Path, folder: Path) -> None:
    """`binaries` are as they were before the libraries in `bundled` were copied and renamed."""
    linked = map(Path, re.findall(r"=> (/\S+)", output_of("ldd", *binaries)))
    by_name = {path.resolve().name: path for path in linked}
    packages = {package: "headers" for package in HEADER_PACKAGES}
    for copy in sorted(bundled.iterdir()):
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", copy.name, count=1)
        if "scipy_openblas" not in name:
            packages[package_of(by_name[name])] = copy.name
    folder.mkdir(parents=True)
    lines = []
    for package, what in sorted(packages.items()):
        notice = Path("/usr/share/doc", package, "copyright")
        shutil.copyfile(notice, folder / f"{package}.txt")
        source = output_of("dpkg-query", "-W", "-f", "${source:Package}=${source:Version}", package)
        lines.append(f"{package}.txt: {what}, from {source}\n")
    for name in ("nanobind", "scipy-openblas32"):
        about = distribution(name)
        texts = [file.read_text() for file in about.files or () if "licenses" in file.parts]
        (folder / f"{name}.txt").write_text("\n".join(texts))
        lines.append(f"{name}.txt: from {name} {about.version} on PyPI\n")
    shutil.copytree(COMMON_LICENCES, folder / COMMON_LICENCES.name)
    (folder / "README.txt").write_text(PREFACE + "".join(lines))
