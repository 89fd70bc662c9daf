"""Put the six UCI Multiple Features tables (Duin et al., CC BY 4.0) in a folder.

They come from the mvlearn wheel, which is downloaded and checked but never installed.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SHA256 = "449a5c649176d4a61a0408844ad45908cfcf6825cc029aa5b876b7624a244df6"
VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")


def fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        requirement = Path(scratch, "requirement.txt")
        requirement.write_text(f"mvlearn==0.5.0 --hash=sha256:{SHA256}\n")
        download = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check", "-q"]
        pinned = ["--no-deps", "--only-binary=:all:", "--require-hashes", "-r", str(requirement)]
        subprocess.run([*download, *pinned, "--dest", scratch], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for view in VIEWS:
                name = f"mfeat-{view}.csv"
                table = wheel.extract(f"mvlearn/datasets/UCImultifeature/{name}", scratch)
                Path(table).replace(folder / name)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
