"""Whole MFEDCH fits in PyTorch: the same start, objective, optimiser and stopping rule."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch_losses as losses
from numpy_methods import leading
from numpy_views import View
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

ANCHOR = 8
BATCH_SIZE = 2048
MOMENTUM = 0.9


def working_rows(view: Any) -> Any:
    """Centred and scaled, in the row space if wide. A tall sparse view stays a sparse View."""
    if sparse.issparse(view) or view.shape[1] >= view.shape[0]:
        own = View.of(view).row_space()
        return torch.from_numpy(own.x) if own.offset is None else own
    x = torch.from_numpy(view)
    x = x - x.mean(0)
    return x / x.square().sum(1).mean().sqrt()


def aligned_start(xs: list[Any], d: int) -> list[Tensor]:
    if isinstance(xs[0], View):
        gram = View.join(xs).gram()
        axes = leading(gram, d)
        loadings = torch.from_numpy(axes * np.sqrt((gram @ axes * axes).sum(0)))
        parts = loadings.split([x.width for x in xs])
    elif (joined := torch.cat(xs, 1)).shape[1] > len(joined):
        scores = torch.linalg.eigh(joined @ joined.T)[1][:, -d:]
        parts = [x.T @ scores for x in xs]
    else:
        values, axes = torch.linalg.eigh(joined.T @ joined)
        parts = (axes[:, -d:] * values[-d:].sqrt()).split([x.shape[1] for x in xs])
    return [u @ vt for u, _, vt in (torch.linalg.svd(part, full_matrices=False) for part in parts)]


def embedder(x: Any, rows: Tensor) -> Callable[[Tensor], Tensor]:
    if not isinstance(x, View):
        block = x[rows]
        return lambda p: normalize(block @ p)
    own, offset = x.x[rows.numpy()], torch.from_numpy(x.offset)
    entries = torch.sparse_csr_tensor(own.indptr, own.indices, own.data, own.shape)
    return lambda p: normalize(torch.sparse.mm(entries, p) - offset @ p)


class Fit:
    def __init__(self, views: list[Any], d: int) -> None:
        torch.manual_seed(0)
        xs = list(map(working_rows, views))
        self.start = aligned_start(xs, d)
        self.weights = [p.clone().requires_grad_() for p in self.start]
        parts = torch.randperm(len(xs[0])).tensor_split(-(-len(xs[0]) // BATCH_SIZE))
        self.blocks = [[embedder(x, rows) for x in xs] for rows in parts]

    def embed(self, block: int, weights: list[Tensor]) -> list[Tensor]:
        return [own(p) for own, p in zip(self.blocks[block], weights, strict=True)]

    def loss(self, sample_head: Callable[[int, list[Tensor]], Tensor]) -> float:
        """Also sets the gradients of the weights."""
        total = 0.0
        for p, p0 in zip(self.weights, self.start, strict=True):
            p.grad = None
            pull = ANCHOR * (p - p0).square().sum() / p0.square().sum()
            pull.backward()
            total += pull.item()
        for block in range(len(self.blocks)):
            z = self.embed(block, self.weights)
            part = (sample_head(block, z) + losses.structure_head(z)) / len(self.blocks)
            part.backward()
            total += part.item()
        return total


def fit_by_lbfgs(fit: Fit, name: str) -> float:
    optimiser = torch.optim.LBFGS(
        fit.weights,
        max_iter=100,
        history_size=6,
        tolerance_change=1e-5,
        line_search_fn="strong_wolfe",
    )
    history: list[float] = []

    def closure() -> float:
        history.append(fit.loss(lambda _, z: getattr(losses, name)(z)))
        return history[-1]

    optimiser.step(closure)
    return min(history)


class WholeAdam:
    """Adam with one second moment for all the parameters, and steps relative to their length."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters, self.steps, self.square = parameters, 0, 0.0
        self.means = [torch.zeros_like(p) for p in parameters]
        self.length = math.sqrt(sum(p.square().sum().item() for p in parameters))

    def step(self, rate: float) -> None:
        self.steps += 1
        size = sum(p.grad.square().sum().item() for p in self.parameters)
        self.square += 0.001 * (size - self.square)
        spread = math.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        for p, mean in zip(self.parameters, self.means, strict=True):
            mean.lerp_(p.grad, 0.1)
            p.data -= rate * self.length / (1 - 0.9**self.steps) / spread * mean
            p.grad = None


class MovingTargets:
    def __init__(self, fit: Fit, name: str) -> None:
        self.fit, self.name, self.step = fit, name, 0
        self.key_weights = [p.clone() for p in fit.start]
        self.predictors = [torch.eye(p.shape[1], dtype=p.dtype).requires_grad_() for p in fit.start]
        self.memory: dict[int, Any] = {}

    def keys(self, block: int, z: list[Tensor]) -> list[Tensor]:
        current = [view.detach() for view in z]
        if self.name == "simsiam":
            return current
        if self.name == "invp":
            bank: list[Tensor] = self.memory.get(block, current)
            self.memory[block] = [normalize(a + b) for a, b in zip(bank, current, strict=True)]
            return bank
        keys = self.fit.embed(block, self.key_weights)
        if self.name in ("pcl", "hcsc") and self.step % 20 == 0:
            self.memory[block] = [losses.cluster_levels(own, self.name == "hcsc") for own in keys]
        return keys

    def head(self, block: int, z: list[Tensor]) -> Tensor:
        keys = self.keys(block, z)

        def term(m: int) -> Tensor:
            if self.name in ("byol", "simsiam"):
                cosine = losses.cosine(z[m], self.predictors[m], keys[1 - m])
                return 2 - 2 * cosine if self.name == "byol" else -cosine / 2
            levels = [self.memory[block][1 - m]] if self.name in ("pcl", "hcsc") else []
            return getattr(losses, self.name)(z[m], keys[1 - m], *levels)

        return term(0) + term(1)

    def run(self, steps: int) -> float:
        optimisers = [WholeAdam(self.fit.weights)]
        if self.name in ("byol", "simsiam"):
            optimisers.append(WholeAdam(self.predictors))
        loss = self.fit.loss(self.head)
        while self.step < steps:
            remaining = (1 + math.cos(math.pi * self.step / steps)) / 2
            for optimiser in optimisers:
                optimiser.step(0.02 * remaining)
            for key, p in zip(self.key_weights, self.fit.weights, strict=True):
                key.lerp_(p.detach(), (1 - MOMENTUM) * (remaining if self.name == "byol" else 1))
            self.step += 1
            loss = self.fit.loss(self.head)
        return loss


def final_loss(views: list[Any], options: dict[str, Any]) -> float:
    fit, name = Fit(views, options["n_components"]), options.get("sample_loss", "cmc")
    if name in ("cmc", "simclr"):
        return fit_by_lbfgs(fit, name)
    return MovingTargets(fit, name).run(options["max_iter"])


class PaperRounds:
    """Algorithm 1 with dense W. Each call is one round: a step on W, then one on P."""

    def __init__(self, views: list[Any], d: int) -> None:
        self.xs = [x - x.mean(0) for x in map(torch.from_numpy, views)]
        kernels = [x @ x.T for x in self.xs]
        self.w = [torch.linalg.solve(k + torch.eye(len(k)), k).requires_grad_() for k in kernels]
        self.p = [torch.linalg.eigh(x.T @ x)[1][:, -d:].clone().requires_grad_() for x in self.xs]
        self.optimisers = torch.optim.Adam(self.w), torch.optim.Adam(self.p)

    def __call__(self) -> None:
        for on_w, optimiser in zip((True, False), self.optimisers, strict=True):
            ys = [x @ (p.detach() if on_w else p) for x, p in zip(self.xs, self.p, strict=True)]
            ws = self.w if on_w else [w.detach() for w in self.w]
            first, second = map(normalize, ws if on_w else ys)
            loss = losses.both_ways(first, second, 1 if on_w else losses.TAU)
            for y, w in zip(ys, ws, strict=True):
                loss = loss + (y - w @ y).square().sum() + w.square().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
