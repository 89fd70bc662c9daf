"""Run clang-tidy on every file of a build, several at a time.

Nearly all of its time goes into Eigen and the standard headers, so files with the same flags are
joined and checked as one. A joined file that fails is halved until the real files show why.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_JOINED = 24
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(
    r"^(?:(?:struct|class|enum class) (\w+)|(?!template|TEST|using testing)\w.*?(\w+)(?: =|[({]))",
    re.MULTILINE,
)


@dataclass
class Batch:
    flags: list[str]
    files: list[Path]
    private_names: set[str]


def flags_of(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"])
    return words[1 : words.index("-o")]


def sources_of(entry: dict[str, str]) -> list[dict[str, str]]:
    """The entry itself, or one for each file of a unity source."""
    path = Path(entry["file"])
    if path.parent.name != "Unity":
        return [entry]
    return [{**entry, "file": name} for name in re.findall(r'#include "(.+)"', path.read_text())]


def private_names(text: str) -> set[str]:
    """The names in unnamed namespaces. One that is missed costs time, never a finding."""
    parts = "".join(PRIVATE_PART.findall(text))
    return {kind or other for kind, other in DECLARED_NAME.findall(parts)}


def batches_of(entries: list[dict[str, str]]) -> list[Batch]:
    joined: list[Batch] = []
    alone: list[Batch] = []
    for entry in sorted(entries, key=lambda entry: entry["file"]):
        path, flags = Path(entry["file"]), flags_of(entry)
        text = path.read_text()
        names = private_names(text)
        if "#define" in text:  # its macros would reach the files after it
            alone.append(Batch(flags, [path], names))
            continue
        for batch in joined:
            has_room = batch.flags == flags and len(batch.files) < MOST_JOINED
            if has_room and batch.private_names.isdisjoint(names):
                batch.files.append(path)
                batch.private_names |= names
                break
        else:
            joined.append(Batch(flags, [path], names))
    return sorted(joined + alone, key=lambda batch: -len(batch.files))


def findings(files: list[Path], flags: list[str], build: Path) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=build) as whole:
        whole.write("".join(path.read_text() for path in files))
        whole.flush()
        source = files[0] if len(files) == 1 else whole.name
        folders = sorted({f"-iquote{path.parent}" for path in files})
        tidy = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source)]
        run = subprocess.run(
            [*tidy, "--", *flags, *folders], cwd=build, capture_output=True, text=True, check=False
        )
    if run.returncode == 0:
        return ""
    if len(files) == 1:
        return run.stdout + run.stderr
    half = len(files) // 2
    return findings(files[:half], flags, build) + findings(files[half:], flags, build)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("only", nargs="*", help="check only paths that hold one of these words")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    entries = [
        entry
        for compiled in json.loads((build / "compile_commands.json").read_text())
        for entry in sources_of(compiled)
        if Path(entry["file"]).is_relative_to(ROOT)
        and not any(Path(entry["file"]).is_relative_to(skip) for skip in (build, ROOT / ".venv"))
        and any(word in entry["file"] for word in arguments.only or [""])
    ]
    batches = batches_of(entries)
    print(f"clang-tidy: {len(entries)} files in {len(batches)} runs", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        report = "".join(pool.map(lambda each: findings(each.files, each.flags, build), batches))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
