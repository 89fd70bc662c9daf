"""The data of the jobs in jobs.py."""

import ast
import gc
import json
import re
import sys
import sysconfig
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

Labelled = tuple[list[Any], Any]
CORPUS = Path(__file__).parent.parent / ".cache" / "documented-functions.json"


def documented_functions() -> Iterator[tuple[str, str, str]]:
    """The docstring, the code and the package of each function that this Python can import."""
    seen = set()
    packages = [folder for folder in sys.path if folder.endswith("site-packages")]
    for root in map(Path, [*packages, sysconfig.get_path("stdlib")]):
        for file in sorted(root.rglob("*.py")):
            folders = file.relative_to(root).parts[:-1]
            if "site-packages" in folders or "_vendor" in folders:
                continue
            try:
                with warnings.catch_warnings(action="ignore"):
                    text = file.read_text()
                    tree = ast.parse(text) if '"""' in text else ast.Module([], [])
            except (SyntaxError, ValueError):
                continue
            lines = text.split("\n")
            for node in (inner for top in tree.body for inner in [top, *getattr(top, "body", [])]):
                doc = ast.get_docstring(node) if isinstance(node, ast.FunctionDef) else None
                if doc and doc not in seen and len(body := getattr(node, "body", [])) > 1:
                    seen.add(doc)
                    code = "\n".join(lines[body[1].lineno - 1 : node.end_lineno])
                    yield doc, code, folders[0] if folders else "stdlib"


def text(rows: int, columns: int = 50_000, classes: int = 20) -> Labelled:
    """Real text: the words and word pairs of docstrings and of their code, as hashed counts. The
    classes are the largest packages, and one for all the others."""
    if not CORPUS.exists():
        gc.disable()  # or it walks each syntax tree again and again
        found = list(documented_functions())
        gc.enable()
        CORPUS.parent.mkdir(exist_ok=True)
        CORPUS.write_text(json.dumps(found))
    found = json.loads(CORPUS.read_text())
    chosen = [found[at] for at in np.random.default_rng(0).permutation(len(found))[:rows]]
    docs, codes, packages = zip(*chosen, strict=True)
    largest = [name for name, _ in Counter(packages).most_common(classes - 1)]
    counts = HashingVectorizer(
        n_features=columns,
        tokenizer=re.compile("[a-z]{2,}").findall,
        token_pattern=None,
        ngram_range=(1, 2),
        alternate_sign=False,
        norm=None,
    )
    labels = np.array([name if name in largest else "other" for name in packages])
    return [counts.transform(docs), counts.transform(codes)], labels


def genome(rows: int, columns: int) -> Labelled:
    """Allele counts of three populations, and 50 measurements."""
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % 3
    shares = rng.uniform(0.05, 0.5, columns) + rng.normal(0, 0.008, (3, columns))
    alleles = np.empty((rows, columns))
    for row, label in enumerate(labels):
        alleles[row] = (rng.random((2, columns), dtype=np.float32) < shares[label]).sum(axis=0)
    return [alleles, rng.normal(0, 0.1, (3, 50))[labels] + rng.normal(size=(rows, 50))], labels


def cells(rows: int, genes: int = 20_000, reads: int = 600, types: int = 20) -> Labelled:
    """Sparse gene counts and 200 dense protein levels of some cell types."""
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % types
    rates = np.exp(rng.normal(0, 1.5, genes) + rng.normal(0, 0.2, (types, genes)))
    pools = np.array([rng.choice(genes, 1 << 20, p=rate / rate.sum()) for rate in rates], np.int32)
    read = pools[labels[:, None], rng.integers(0, 1 << 20, (rows, reads), dtype=np.int32)]
    counts = sparse.csr_array(
        (np.ones(read.size, np.float32), read.ravel(), np.arange(rows + 1, dtype=np.int32) * reads),
        shape=(rows, genes),
    )
    counts.sum_duplicates()
    levels = rng.normal(0, 0.15, (types, 200))[labels] + rng.normal(size=(rows, 200))
    return [counts, levels.astype(np.float32)], labels
