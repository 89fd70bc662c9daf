"""Multi-view feature extraction. Every method is a scikit-learn estimator over one C++ library."""

import importlib
from types import ModuleType

from . import _core
from ._annotate import annotate
from ._auto import Auto
from ._bootstrap import Bootstrap, bootstrap
from ._cluster import E2OMVC, ConsensusClustering, UOMvSC, cluster
from ._core import backend
from ._data import Dataset
from ._estimator import Estimator
from ._evaluate import Evaluation, evaluate
from ._load import load
from ._methods import (
    ALPCCA,
    CCA,
    CDCA,
    CDCLMP,
    CECCA,
    DCA,
    DCLMP,
    GDMCCA,
    GFA,
    GMLDA,
    KMSA,
    LDA,
    LDCCA,
    LPCCA,
    MFEDCH,
    MPECCA,
    PCA,
    PLS,
    SLCR,
    DiscriminativeCCA,
    KernelCCA,
    MultiKernel,
    MvDA,
    Raw,
)
from ._permutation import cca_permutation_test
from ._registry import load_model
from ._related import (
    CMSRE,
    GCCA,
    GMML,
    MRPE,
    MSE,
    MULDA,
    CoLPP,
    FractionalCCA,
    FractionalDCCA,
    FractionalGCCA,
)
from ._run import MissingDataWarning
from ._sparse import SparseCCA, SparseDA
from ._tune import tune
from ._views import Views

__version__ = _core.version()
__all__ = [
    "ALPCCA",
    "CCA",
    "CDCA",
    "CDCLMP",
    "CECCA",
    "CMSRE",
    "DCA",
    "DCLMP",
    "E2OMVC",
    "GCCA",
    "GDMCCA",
    "GFA",
    "GMLDA",
    "GMML",
    "KMSA",
    "LDA",
    "LDCCA",
    "LPCCA",
    "MFEDCH",
    "MPECCA",
    "MRPE",
    "MSE",
    "MULDA",
    "PCA",
    "PLS",
    "SLCR",
    "Auto",
    "Bootstrap",
    "CoLPP",
    "ConsensusClustering",
    "Dataset",
    "DiscriminativeCCA",
    "Estimator",
    "Evaluation",
    "FractionalCCA",
    "FractionalDCCA",
    "FractionalGCCA",
    "KernelCCA",
    "MissingDataWarning",
    "MultiKernel",
    "MvDA",
    "Raw",
    "SparseCCA",
    "SparseDA",
    "UOMvSC",
    "Views",
    "annotate",
    "backend",
    "bootstrap",
    "cca_permutation_test",
    "cluster",
    "evaluate",
    "load",
    "load_model",
    "tune",
]

# Pickles name these by their public path, which outlasts the private modules.
for _class in (Auto, Bootstrap, Dataset, Evaluation, Views, ConsensusClustering, UOMvSC, E2OMVC):
    _class.__module__ = __name__


def __getattr__(name: str) -> ModuleType:
    """Imports a module with dependencies of its own when it is first used."""
    if name in ("dask", "images", "plot", "report"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
