"""Descriptors of one grey picture."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from skimage import feature, filters, transform

from ._reading import Picture

_UNIFORM_PATTERNS = 59
_ORIENTATIONS = 8
_WAVELENGTHS = (2.5, 3.5, 4.6, 5.6, 6.8, 7.9, 9.1, 10.3)  # in pixels; each pair is one band
_MARGIN = 18  # the reach of the widest Gabor filter


def _cells(picture: Picture, grid: int) -> NDArray[np.intp]:
    """The number of each pixel's cell."""
    height, width = picture.shape[-2:]
    if min(height, width) < 2 * grid:
        raise ValueError(f"an image of {height} x {width} is too small for a grid of {grid}")
    down, across = (np.arange(length) * grid // length for length in (height, width))
    return np.asarray(np.add.outer(down * grid, across))


def lbp(picture: Picture, grid: int) -> Picture:
    """Per cell, the root of the share of each uniform pattern of 8 neighbours at radius 1."""
    cells = _cells(picture, grid)
    # Whole numbers, so that rounding cannot break a tie between equal neighbours.
    levels = np.rint(picture * 65535).astype(np.int64)
    patterns = feature.local_binary_pattern(np.pad(levels, 1, "edge"), 8, 1, "nri_uniform")
    bins = cells * _UNIFORM_PATTERNS + patterns[1:-1, 1:-1].astype(np.intp)
    counts = np.bincount(bins.ravel(), minlength=grid * grid * _UNIFORM_PATTERNS)
    counts = counts.reshape(-1, _UNIFORM_PATTERNS)
    roots: Picture = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    return roots


def hog(picture: Picture, grid: int) -> Picture:
    """Histograms of 9 gradient orientations, normalised in blocks of 2 x 2 cells."""
    _cells(picture, grid)
    cell = (picture.shape[0] // grid, picture.shape[1] // grid)
    block = (min(grid, 2),) * 2
    histograms: Picture = feature.hog(picture, 9, pixels_per_cell=cell, cells_per_block=block)
    return histograms


@lru_cache(maxsize=2)
def _gabor_bank(shape: tuple[int, int]) -> NDArray[np.complex64]:
    """The filters' transforms, by wavelength and orientation."""
    bank = np.zeros((len(_WAVELENGTHS), _ORIENTATIONS, *shape), np.complex64)
    for scale, turn in np.ndindex(bank.shape[:2]):
        kernel = filters.gabor_kernel(1 / _WAVELENGTHS[scale], np.pi * turn / _ORIENTATIONS)
        height, width = kernel.shape
        bank[scale, turn, :height, :width] = kernel - kernel.mean()
        bank[scale, turn] = np.roll(bank[scale, turn], (-(height // 2), -(width // 2)), (0, 1))
    transforms: NDArray[np.complex64] = fft.fft2(bank)
    return transforms


def bif(picture: Picture, grid: int) -> Picture:
    """Gabor magnitudes: the larger of two neighbouring scales, then its deviation in each cell."""
    cells = _cells(picture, grid).ravel()
    padded = np.pad(picture.astype(np.float32), _MARGIN, "symmetric")
    shape = (fft.next_fast_len(padded.shape[0]), fft.next_fast_len(padded.shape[1]))
    responses = fft.ifft2(fft.fft2(padded, shape) * _gabor_bank(shape), overwrite_x=True)
    height, width = picture.shape
    magnitudes = np.abs(responses[..., _MARGIN : _MARGIN + height, _MARGIN : _MARGIN + width])
    bands = np.maximum(magnitudes[::2], magnitudes[1::2]).reshape(-1, height * width)
    return np.stack([bands[:, cells == cell].std(axis=1) for cell in range(grid * grid)], axis=1)


def rotated(picture: Picture, angle: float) -> Picture:
    """On a canvas large enough to lose no corner."""
    turned: Any = transform.rotate(picture, angle, resize=True, preserve_range=True)
    return np.asarray(turned)
