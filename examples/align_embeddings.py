"""Aligns two text encoders, so that one's queries can search an index built with the other.

python examples/align_embeddings.py [TEXTS]

TEXTS has a text on each line; by default they are sentences from Python's own manual. It needs
torch and transformers, and downloads two small models.
"""

import re
import sys
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch
import viewfold as vf
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer


def encode(name: str, texts: list[str]) -> NDArray[np.float32]:
    tokenise, network = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    means = []
    for first in range(0, len(texts), 32):
        batch = tokenise(
            texts[first : first + 32], padding=True, truncation=True, return_tensors="pt"
        )
        mask = batch["attention_mask"][..., None]
        with torch.no_grad():
            means.append((network(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
    return np.vstack(means)


if len(sys.argv) > 1:
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
else:
    lines = re.findall(r"[A-Z][^.]{40,200}\.", " ".join(" ".join(topics.values()).split()))
texts = sorted(set(lines), key=lambda text: (len(text), text))  # equal lengths need less padding

views = vf.Views(
    {
        "old": encode("sentence-transformers/all-MiniLM-L6-v2", texts),
        "new": encode("intfloat/e5-small-v2", [f"query: {text}" for text in texts]),
    }
)

# How often a held-out text finds its own partner, beside Procrustes and ridge regression.
print(vf.evaluate(views, ["cca", "mfedch"], train_fraction=0.5, recall_at=[1, 5], repeats=3))

model = vf.MFEDCH().fit(views)
model.save("alignment.npz")
query = {"new": encode("intfloat/e5-small-v2", ["query: how do I leave a loop?"])}
rows, scores = model.search(query, {"old": views["old"]}, k=3)
for row, score in zip(rows[0], scores[0], strict=True):
    print(f"{score:.2f} {texts[row]}")

# For a vector database that holds the old rows and must stay as it is.
mapped = model.predict_view(query, "old")[0]
print(texts[np.argmax(views["old"] @ mapped / np.linalg.norm(views["old"], axis=1))])
