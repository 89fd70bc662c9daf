"""The contrastive losses in PyTorch, for two views whose embedded rows have length 1."""

from dataclasses import dataclass
from typing import Any

import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

TAU = 0.3
LEVELS = 3


def both_ways(a: Tensor, b: Tensor, tau: float) -> Tensor:
    """NCE(a, b) + NCE(b, a) from one matrix of logits."""
    logits = (a / tau) @ b.T
    own = torch.arange(len(a))
    return cross_entropy(logits, own) + cross_entropy(logits.T, own)


def loss_and_gradients(loss: Any, a: Tensor, b: Tensor, tau: float) -> list[float]:
    value = loss(a, b, tau)
    return [value.item(), *(g.double().norm().item() for g in torch.autograd.grad(value, [a, b]))]


def structure_head(z: list[Tensor]) -> Tensor:
    """With no W, as Viewfold states it."""
    grams = [view.T @ view for view in z]
    a = [
        torch.linalg.solve(g + torch.eye(len(g)), view.T).T
        for g, view in zip(grams, z, strict=True)
    ]
    unit = [
        own / ((own @ g) * own).sum(1, keepdim=True).sqrt() for own, g in zip(a, grams, strict=True)
    ]
    fit = sum((own * view).sum() for own, view in zip(a, z, strict=True)) / len(z[0])
    return both_ways(unit[0] @ (z[0].T @ z[1]), unit[1], 1) + fit


def cmc(z: list[Tensor]) -> Tensor:
    return both_ways(z[0], z[1], TAU)


def simclr(z: list[Tensor]) -> Tensor:
    both = torch.cat(z)
    logits = ((both / TAU) @ both.T).fill_diagonal_(-torch.inf)
    return 2 * cross_entropy(logits, torch.arange(len(both)).roll(len(z[0])))


def moco(anchors: Tensor, keys: Tensor) -> Tensor:
    return cross_entropy((anchors / TAU) @ keys.T, torch.arange(len(keys)))


def most_similar(similarities: Tensor, count: int) -> Tensor:
    return similarities.detach().clone().fill_diagonal_(-torch.inf).topk(count).indices


def invp(anchors: Tensor, keys: Tensor) -> Tensor:
    own = torch.arange(len(keys))
    near = most_similar(keys @ keys.T, 4)
    reached = torch.cat([near, near[near].flatten(1)], 1).sort().values
    useless = (reached == own[:, None]) | (reached == reached.roll(1, 1))
    logits = (anchors[:, None] / TAU * keys[reached]).sum(2).masked_fill(useless, torch.inf)
    hardest = logits.topk(5, largest=False).values.nan_to_num(posinf=-torch.inf)
    others = ((anchors / TAU) @ keys.T).fill_diagonal_(-torch.inf).logsumexp(1)
    itself = (anchors * keys).sum(1) / TAU
    return (others.logaddexp(itself) - itself + 0.6 * (others - hardest.logsumexp(1))).mean()


def mochi(anchors: Tensor, keys: Tensor) -> Tensor:
    n, logits = len(keys), (anchors / TAU) @ keys.T
    drawn = keys[most_similar(logits, 32).gather(1, torch.randint(32, (n, 48)))]
    others = torch.cat([drawn[:, 32:], anchors.detach()[:, None].expand(-1, 16, -1)], 1)
    parts = torch.rand(n, 32, 1, dtype=keys.dtype)
    parts[:, 16:] /= 2
    mixtures = normalize(drawn[:, :32].lerp(others, parts), dim=2)
    extra = (mixtures @ (anchors / TAU)[:, :, None])[:, :, 0]
    return cross_entropy(torch.cat([logits, extra], 1), torch.arange(n))


@dataclass
class Level:
    centres: Tensor
    scaled: Tensor
    """Centres over their concentrations."""
    cluster_of: Tensor


def cluster_levels(keys: Tensor, nested: bool) -> list[Level]:
    levels: list[Level] = []
    for level in range(LEVELS):
        below = levels[-1] if nested and levels else None
        found = KMeans(len(keys) >> (level + 1), n_init=1, random_state=level)
        labels = torch.from_numpy(found.fit_predict((below.centres if below else keys).numpy()))
        own = (labels[below.cluster_of] if below else labels).unique(return_inverse=True)[1]
        sizes = own.bincount().to(keys.dtype)
        means = keys.new_zeros(len(sizes), keys.shape[1]).index_add_(0, own, keys) / sizes[:, None]
        phi = own.bincount((keys - means[own]).norm(dim=1)) / (sizes * (sizes + 10).log())
        phi = phi.where(phi > 1e-6, phi.max())
        phi = phi.clamp(phi.quantile(0.1), phi.quantile(0.9))
        centres = normalize(means)
        levels.append(Level(centres, centres * (phi.mean() / phi)[:, None], own))
    return levels


def pcl(anchors: Tensor, keys: Tensor, levels: list[Level]) -> Tensor:
    terms = (cross_entropy((anchors / TAU) @ level.scaled.T, level.cluster_of) for level in levels)
    return moco(anchors, keys) + sum(terms) / LEVELS


def selective(logits: Tensor, positives: Tensor, unit_keys: Tensor, level: Level) -> Tensor:
    """Each key draws a cluster of `level`, and is hidden from that cluster's other anchors."""
    odds = ((unit_keys / TAU) @ level.scaled.T).softmax(1).cumsum(1)
    drawn = torch.searchsorted(odds, torch.rand(len(odds), 1, dtype=odds.dtype))[:, 0]
    hidden = (level.cluster_of[:, None] == drawn).scatter_(1, positives[:, None], False)
    return cross_entropy(logits.masked_fill(hidden, -torch.inf), positives)


def hcsc(anchors: Tensor, keys: Tensor, levels: list[Level]) -> Tensor:
    logits, own = (anchors / TAU) @ keys.T, torch.arange(len(keys))
    loss = sum(selective(logits, own, keys, level) for level in levels)
    for level, above in zip(levels, [*levels[1:], None], strict=True):
        logits = (anchors / TAU) @ level.scaled.T
        if above:
            loss = loss + selective(logits, level.cluster_of, level.centres, above) / LEVELS
        else:
            loss = loss + cross_entropy(logits, level.cluster_of) / LEVELS
    return loss


def cosine(anchors: Tensor, predictor: Tensor, targets: Tensor) -> Tensor:
    return (normalize(anchors @ predictor) * targets).sum() / len(targets)
