"""The methods that the MFEDCH and DCLMP papers name as related work."""

from dataclasses import dataclass

from ._methods import _Reducing, _Shrunk
from ._registry import method


@method("gcca")
class GCCA(_Shrunk):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class _Fractional(_Shrunk):
    within_order: float = 0.5
    between_order: float = 0.5


@method("fecca")
class FractionalCCA(_Fractional):
    pass


@method("fegcca")
class FractionalGCCA(_Fractional):
    pass


@method("fedcca")
class FractionalDCCA(_Fractional):
    pass


@method("mulda")
class MULDA(_Shrunk):
    gamma: float = 1.0


@method("gmml")
class GMML(_Reducing):
    t: float = 0.5
    prior: float = 0.1


@dataclass(kw_only=True, eq=False, repr=False)
class _OnNeighbourhoods(_Shrunk):
    n_neighbors: int = 10
    n_probes: int = 0
    max_iter: int = 10


@method("colpp")
class CoLPP(_OnNeighbourhoods):
    pass


@method("mse")
class MSE(_OnNeighbourhoods):
    exponent: float = 5.0


@method("mrpe")
class MRPE(_OnNeighbourhoods):
    exponent: float = 5.0


@method("cmsre")
class CMSRE(_OnNeighbourhoods):
    coupling: float = 0.5
    sparsity: float = 0.1
