"""The lint step that finds a name defined twice."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_types.py"


def inside(namespace, code):
    return f"namespace {namespace} {{\n{code}\n}}  // namespace\n".replace("  {", " {")


@pytest.mark.parametrize(
    ("other", "clashes"),
    [
        (inside("viewfold", "struct Search {\n};"), True),
        (inside("viewfold", "template <class T>\nclass Search : Base {\n};"), True),
        (inside("viewfold", "inline constexpr int kRows = 2;"), True),
        (inside("viewfold", "struct Search;"), False),
        (inside("viewfold::io", "struct Search {};"), False),
        (inside("viewfold", inside("", "struct Search {};")), False),
    ],
)
def test_only_a_second_definition_in_the_same_namespace_fails(tmp_path, other, clashes):
    (tmp_path / "a.hpp").write_text(
        inside("viewfold", "struct Search {};\ninline constexpr int kRows = 1;")
    )
    (tmp_path / "b.cpp").write_text(other)
    done = subprocess.run(
        [sys.executable, SCRIPT, tmp_path], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "b.cpp" in done.stdout, done.stderr) == (clashes, clashes, "")
