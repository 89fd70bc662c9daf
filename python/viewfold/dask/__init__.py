"""Fitting, transforming and tuning on Dask arrays.

Workers run the C++ code on their own chunks and send back sums, and with labels up to 2,000
rows in all to calibrate the head on. The work goes to Dask's current scheduler, which is the cluster once a ``distributed.Client`` is open.
"""

from ._fit import fit, transform
from ._tune import tune

__all__ = ["fit", "transform", "tune"]
