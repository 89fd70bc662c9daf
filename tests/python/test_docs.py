"""The Python code in the README, the manual and examples/ runs."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

matplotlib.use("agg")
ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def python_blocks(page):
    """Each block, padded so that a traceback gives its line in the page."""
    text = page.read_text()
    blocks = re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in blocks]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name
)
def test_the_blocks_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), names)  # noqa: S102
    pyplot.close("all")


@pytest.mark.parametrize(
    ("example", "data", "shown"),
    [
        ("faces.py", "faces/orl-images", "mfedch"),
        ("tumours.py", "breast-tcga", "accuracy"),
        ("single_cell.py", "citeseq/pbmc.h5ad", "CD19"),
    ],
)
def test_examples(example, data, shown, shared_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [example, str(shared_data / data)])
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    assert shown in capsys.readouterr().out
