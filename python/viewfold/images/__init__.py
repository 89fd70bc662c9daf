"""Views of images. ``python -m viewfold.images FOLDER -o views.npz`` writes them to a file.

Needs the ``images`` extra: ``pip install 'viewfold[images]'``. The views resnet50, vgg16 and vgg19
need the ``networks`` extra.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from os import PathLike

import joblib
import numpy as np

from .. import _core
from .._data import Dataset
from .._run import thread_count
from .._views import Views
from . import _features, _networks
from ._networks import NETWORKS
from ._reading import Picture, Source, find_images, read_grey

__all__ = ["NETWORKS", "VIEWS", "extract", "load_folder"]

VIEWS = ("grey", "lbp", "hog", "bif", "rotated", "flipped", "noisy")
_DEFAULT_VIEWS = ("grey", "lbp", "hog")


def extract(
    images: Iterable[Source],
    views: Sequence[str] = _DEFAULT_VIEWS,
    *,
    size: tuple[int, int] | None = None,
    grid: int = 4,
    angle: float = 90,
    noise: float = 0.1,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Views:
    """A float32 matrix for each named view, with a row per image. Nothing is fitted.

    Parameters
    ----------
    images : iterable of paths, Pillow images or arrays
        An array is (height, width), or (height, width, 3 or 4) in colour, so one array of shape
        (n, height, width) will do. Integers up to 255 are divided by 255; floats are not scaled.
    views : list of str
        Any of ``VIEWS``, or of ``NETWORKS``, whose weights are downloaded on first use.
    size : (height, width), optional
        Resizes each image. Without it they must all have one size. A network takes each image in
        colour, resized to its own input, whatever this is.
    grid : int
        lbp, hog and bif describe this many cells down and across.
    angle : float
        Of the rotated view, in degrees anticlockwise.
    noise : float
        The deviation of the noisy view's Gaussian noise, on the scale where white is 1.
    random_state : int
        The noise depends on this and on the image alone, not on its position.
    n_jobs : int, optional
        Threads.
    """
    if isinstance(images, (str, PathLike)):
        raise TypeError("extract takes a list of images; load_folder takes a folder")
    if grid < 1 or noise < 0 or random_state < 0 or (size is not None and min(size) < 1):
        raise ValueError("grid and size must be at least 1, and noise and the seed at least 0")
    names = [views] if isinstance(views, str) else list(views)
    makers = _makers(names, grid, angle, noise, random_state)
    sources = list(images)
    if not sources:
        raise ValueError("no image was given")
    first = read_grey(sources[0], size, 0)
    widths = {
        name: makers[name](first).size if name in makers else NETWORKS[name][1] for name in names
    }
    _core.require_memory(
        4.0 * len(sources) * sum(widths.values()),
        f"describing {len(sources)} images of {first.shape[0]} x {first.shape[1]} without a "
        "smaller size (--size HEIGHTxWIDTH)",
    )
    matrices = {name: np.empty((len(sources), width), np.float32) for name, width in widths.items()}
    networks = {name: _networks.load(name) for name in widths if name in NETWORKS}

    def describe(row: int) -> None:
        picture = read_grey(sources[row], size, row, first.shape)
        for name, make in makers.items():
            matrices[name][row] = make(picture).ravel()

    with joblib.Parallel(thread_count(n_jobs) or -1, require="sharedmem") as threads:
        threads(joblib.delayed(describe)(row) for row in range(len(sources) if makers else 0))
    for name, network in networks.items():
        _networks.describe(network, sources, matrices[name], thread_count(n_jobs))
    return Views(matrices)


def load_folder(
    folder: str | PathLike[str],
    views: Sequence[str] = _DEFAULT_VIEWS,
    *,
    size: tuple[int, int] | None = None,
    grid: int = 4,
    angle: float = 90,
    noise: float = 0.1,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Dataset:
    """``extract`` of every image under `folder`, labelled by its subfolder if there are any.

    The views' ``index`` holds each image's path within the folder.
    """
    found = find_images(folder)
    extracted = extract(
        found.paths,
        views,
        size=size,
        grid=grid,
        angle=angle,
        noise=noise,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    extracted.index = np.array(found.names, dtype=object)
    labels = np.array(found.labels) if found.labels else None
    return Dataset(extracted, labels, name=found.title, notes=found.notes)


def _makers(
    names: Sequence[str], grid: int, angle: float, noise: float, seed: int
) -> dict[str, Callable[[Picture], Picture]]:
    def noisy(picture: Picture) -> Picture:
        random = np.random.default_rng([seed, zlib.crc32(picture.tobytes())])
        return picture + noise * random.standard_normal(picture.shape)

    makers: dict[str, Callable[[Picture], Picture]] = {
        "grey": np.asarray,
        "lbp": partial(_features.lbp, grid=grid),
        "hog": partial(_features.hog, grid=grid),
        "bif": partial(_features.bif, grid=grid),
        "rotated": partial(_features.rotated, angle=angle),
        "flipped": np.fliplr,
        "noisy": noisy,
    }
    if not names or not set(names) <= {*VIEWS, *NETWORKS}:
        raise ValueError(f"views must be among {', '.join([*VIEWS, *NETWORKS])}, not {list(names)}")
    return {name: makers[name] for name in names if name in makers}
