"""The contrastive losses in PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

TAU_SAMPLE = 0.3
ANCHOR = 8
BATCH_SIZE = 2048


def both_ways(a: Tensor, b: Tensor, tau: float) -> Tensor:
    """NCE(a, b) + NCE(b, a) from one matrix of logits."""
    logits = (a / tau) @ b.T
    own = torch.arange(len(a))
    return cross_entropy(logits, own) + cross_entropy(logits.T, own)


def loss_and_gradients(loss: Any, a: Tensor, b: Tensor, tau: float) -> list[float]:
    value = loss(a, b, tau)
    return [value.item(), *(g.double().norm().item() for g in torch.autograd.grad(value, [a, b]))]


def standardised(views: list[Any]) -> list[Tensor]:
    centred = [x - x.mean(0) for x in map(torch.from_numpy, views)]
    return [x / x.square().sum(1).mean().sqrt() for x in centred]


def dual_heads(z: list[Tensor]) -> Tensor:
    """Both heads with no W, as Viewfold states them."""
    grams = [view.T @ view for view in z]
    a = [
        torch.linalg.solve(g + torch.eye(len(g)), view.T).T
        for g, view in zip(grams, z, strict=True)
    ]
    unit = [
        own / ((own @ g) * own).sum(1, keepdim=True).sqrt() for own, g in zip(a, grams, strict=True)
    ]
    fit = sum((own * view).sum() for own, view in zip(a, z, strict=True)) / len(z[0])
    return (
        both_ways(z[0], z[1], TAU_SAMPLE) + both_ways(unit[0] @ (z[0].T @ z[1]), unit[1], 1) + fit
    )


def anchored_fit(views: list[Any], d: int) -> float:
    """The same start, objective, optimiser and stopping rule. Returns the final loss."""
    xs = standardised(views)
    joined = torch.cat(xs, 1)
    values, axes = torch.linalg.eigh(joined.T @ joined)
    parts = (axes[:, -d:] * values[-d:].sqrt()).split([x.shape[1] for x in xs])
    start = [u @ vt for u, _, vt in (torch.linalg.svd(part, full_matrices=False) for part in parts)]
    weights = [p.clone().requires_grad_() for p in start]
    order = torch.randperm(len(joined), generator=torch.Generator().manual_seed(0))
    blocks = [[x[rows] for x in xs] for rows in order.tensor_split(-(-len(joined) // BATCH_SIZE))]
    optimiser = torch.optim.LBFGS(
        weights, max_iter=100, history_size=6, tolerance_change=1e-5, line_search_fn="strong_wolfe"
    )
    losses: list[float] = []

    def closure() -> float:
        optimiser.zero_grad()
        pull = (
            ANCHOR
            / d
            * torch.stack(
                [(p - p0).square().sum() for p, p0 in zip(weights, start, strict=True)]
            ).sum()
        )
        pull.backward()
        total: float = pull.item()
        for block in blocks:
            loss = dual_heads(
                [normalize(x @ p) for x, p in zip(block, weights, strict=True)]
            ) / len(blocks)
            loss.backward()
            total += loss.item()
        losses.append(total)
        return total

    optimiser.step(closure)
    return min(losses)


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
            loss = both_ways(first, second, 1 if on_w else TAU_SAMPLE)
            for y, w in zip(ys, ws, strict=True):
                loss = loss + (y - w @ y).square().sum() + w.square().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
