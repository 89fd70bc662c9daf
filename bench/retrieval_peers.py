"""The peers of retrieval.py, in a Python that has PyTorch and FAISS.

python retrieval_peers.py JOB FOLDER THREADS reads FOLDER/given*.npy and writes FOLDER/answer.npz.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from timing import clock_for

K = 10


def unit(rows: Any) -> Any:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def torch_head(given: list[Any], threads: int) -> dict[str, Any]:
    """Linear heads of 256 columns: Adam on InfoNCE at a temperature of 0.1, for 15 passes.

    Under 10,000 rows those are too few steps, so it gets 60.
    """
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    rows = [
        torch.from_numpy(unit(view - view.mean(axis=0, dtype=float).astype("f"))) for view in given
    ]
    heads = [torch.nn.Linear(view.shape[1], 256, bias=False) for view in rows]
    optimiser = torch.optim.Adam([head.weight for head in heads], 3e-3)
    passes = 60 if len(rows[0]) < 10_000 else 15
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(
        optimiser, passes * -(-len(rows[0]) // 512)
    )
    clock = clock_for(threads)
    start = clock()
    for _ in range(passes):
        for batch in torch.randperm(len(rows[0])).split(512):
            a, b = (functional.normalize(h(x[batch])) for h, x in zip(heads, rows, strict=True))
            logits, own = a @ b.T / 0.1, torch.arange(len(batch))
            optimiser.zero_grad()
            loss = functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)
            (loss / 2).backward()
            optimiser.step()
            schedule.step()
    first, second = (head.weight.detach().numpy().T for head in heads)
    return {"seconds": clock() - start, "first": first, "second": second}


def numpy_top_k(queries: Any, index: Any) -> Any:
    found = []
    for part in np.array_split(queries, -(-len(queries) // 256)):
        scores = part @ index.T
        best = np.argpartition(scores, -K)[:, -K:]
        found.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
    return np.vstack(found)


def faiss_top_k(queries: Any, index: Any) -> Any:
    import faiss

    flat = faiss.IndexFlatIP(index.shape[1])
    flat.add(index)
    return flat.search(queries, K)[1]


def searched(top_k: Any, given: list[Any], threads: int) -> dict[str, Any]:
    """`given` holds the rows, mean and weights of the queries, then those of the index."""
    top_k(given[0][:1], given[0])  # imports, and starts the threads
    clock = clock_for(threads)
    start = clock()
    queries, index = (unit(x @ w - mean @ w) for x, mean, w in (given[:3], given[3:]))
    embedded = clock()
    rows = top_k(queries, index)
    return {"seconds": clock() - start, "after_embedding": clock() - embedded, "rows": rows}


def main() -> None:
    job, folder, threads = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    given = [np.load(file) for file in sorted(folder.glob("given*.npy"))]
    if job == "torch":
        answer = torch_head(given, threads)
    else:
        answer = searched({"numpy": numpy_top_k, "faiss": faiss_top_k}[job], given, threads)
    np.savez(folder / "answer.npz", **answer)


if __name__ == "__main__":
    main()
