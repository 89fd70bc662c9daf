"""One class per method. The fields are its own options; the library supplies their help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import Floats
from ._estimator import Estimator
from ._registry import method
from ._views import ViewsLike

Shrinkage: TypeAlias = float | Sequence[float] | Mapping[str, float] | Literal["auto"]


@dataclass(eq=False, repr=False)
class _Reducing(Estimator):
    n_components: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class _Shrunk(_Reducing):
    shrinkage: Shrinkage = "auto"


class MfedchDiagnostics(NamedTuple):
    reconstruction: list[Floats]
    """Per view, W (n x n): row i rebuilds the embedding of sample i from those of all samples."""
    affinity: list[Floats]
    """Per view, W + W^T - W W^T: positive for samples that the structural head takes as alike."""
    information_bound: Floats
    """For each pair of views, a lower bound in nats on the mutual information of their rows of W."""


@method("mfedch")
class MFEDCH(_Reducing):
    solver: Literal["auto", "anchored", "stochastic", "paper"] = "auto"
    sample_loss: Literal[
        "cmc",
        "simclr",
        "moco",
        "invp",
        "mochi",
        "pcl",
        "hcsc",
        "byol",
        "simsiam",
        "instdisc",
        "pirl",
    ] = "cmc"
    tau_sample: float | None = None
    tau_structure: float = 1.0
    structure_weight: float | None = None
    alpha: float = 1.0
    beta: float = 1.0
    anchor: float | None = None
    whiten_start: bool = True
    smoothing: float | None = None
    batch_size: int | None = None
    max_iter: int | None = None
    tol: float | None = None
    learning_rate: float | None = None
    momentum: float = 0.9

    def diagnostics(self, X: ViewsLike) -> MfedchDiagnostics:
        """What the structural head makes of these rows. It needs every view, and n x n memory."""
        model, views = self._fitted, self._new_views(X)
        found = _core.mfedch_diagnostics(model, views._native(), self._run_for(views))
        return MfedchDiagnostics(found.reconstruction, found.affinity, found.information_bound)


@method("dclmp")
class DCLMP(_Reducing):
    n_neighbors: int = 5
    n_probes: int = 0
    within_weight: float = 1.0
    between_weight: float = 1.0


@method("cdclmp")
class CDCLMP(_Reducing):
    n_neighbors: int = 5
    n_probes: int = 0
    t: float = 0.3
    gamma: float = 0.5
    alpha: float = 0.1
    prior: float = 0.1


@method("cca")
class CCA(_Shrunk):
    pass


@method("pls")
class PLS(_Reducing):
    pass


@method("gfa")
class GFA(_Reducing):
    likelihood: Literal["auto", "gaussian"] = "auto"
    max_iter: int = 500
    tol: float = 3e-5

    @property
    def factor_weights_(self) -> list[Floats]:
        """Per view, what each factor adds to a scaled column, or to a binary one's log odds."""
        return [view.factors.weights for view in self._fitted.views]

    @property
    def noise_variances_(self) -> list[Floats]:
        """Per view, what the factors leave of each scaled column; NaN where that has no meaning."""
        return [
            1 / np.where((own.precisions > 0) & (not own.binary), own.precisions, np.nan)
            for own in (view.factors for view in self._fitted.views)
        ]


@method("kcca")
class KernelCCA(_Shrunk):
    kernel: Literal["gaussian", "linear"] = "gaussian"
    bandwidth: float = 1.0
    landmarks: int = 1000


@method("lpcca")
class LPCCA(_Shrunk):
    n_neighbors: int = 5
    n_probes: int = 0


@method("alpcca")
class ALPCCA(_Shrunk):
    n_neighbors: int = 5
    n_probes: int = 0


@method("gdmcca")
class GDMCCA(_Shrunk):
    n_neighbors: int = 5
    n_probes: int = 0
    gamma: float = 0.1


@method("slcr")
class SLCR(_Shrunk):
    n_neighbors: int = 5
    n_probes: int = 0


@method("kmsa")
class KMSA(_Shrunk):
    bandwidth: float = 1.0
    landmarks: int = 1000
    coupling: float = 0.05
    exponent: float = 3.0
    kappa: float = 0.1
    max_iter: int = 20


@method("dcca")
class DiscriminativeCCA(_Shrunk):
    pass


@method("ldcca")
class LDCCA(_Shrunk):
    n_neighbors: int = 5
    n_probes: int = 0
    eta: float = 0.1


@method("mpecca")
class MPECCA(_Shrunk):
    n_neighbors: int = 5


@method("cecca")
class CECCA(_Shrunk):
    pass


@method("dca")
class DCA(_Reducing):
    pass


@method("cdca")
class CDCA(_Reducing):
    t: float = 0.5
    alpha: float = 0.1
    prior: float = 0.1


@method("gmlda")
class GMLDA(_Shrunk):
    alpha: float = 10.0


@method("mvda")
class MvDA(_Shrunk):
    pass


@method("multikernel")
class MultiKernel(Estimator):
    kernel: Literal["auto", "linear", "gaussian"] = "auto"
    bandwidth: float | None = None
    ridge: float | None = None
    random_features: int | None = None
    loss: Literal["absolute", "squared"] = "absolute"


@method("raw")
class Raw(Estimator):
    pass


@method("pca")
class PCA(_Reducing):
    pass


@method("lda")
class LDA(_Reducing):
    shrinkage: float | Literal["auto"] = "auto"
