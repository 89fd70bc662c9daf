"""Finding image files, and reading any image as grey levels or in colour."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._decoding import decode_file, decode_image

Picture: TypeAlias = NDArray[np.floating[Any]]
Source: TypeAlias = str | PathLike[str] | Image.Image | NDArray[Any]

_EXTENSIONS = [
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pbm",
    ".pgm",
    ".png",
    ".pnm",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
]
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass
class Folder:
    title: str
    paths: list[Path]
    names: list[str]
    labels: list[str]
    notes: list[str]


def find_images(folder: str | PathLike[str]) -> Folder:
    root = Path(folder)
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder")
    # rglob does not enter a linked folder, and a class is often one.
    files = [file for top in root.iterdir() for file in (top, *top.rglob("*")) if file.is_file()]
    visible = [file.relative_to(root) for file in files]
    visible = [path for path in visible if not any(part.startswith(".") for part in path.parts)]
    visible.sort(key=_natural_order)
    images = [path for path in visible if path.suffix.lower() in _EXTENSIONS]
    if not images:
        raise ValueError(f"{root} holds no file that ends in {', '.join(_EXTENSIONS)}")
    loose = [path for path in images if len(path.parts) == 1]
    if 0 < len(loose) < len(images):
        raise ValueError(
            f"{root / loose[0]} has no label, but other images lie in a subfolder per class; "
            "move it into one, or out of the folder"
        )
    others = [path for path in visible if path.suffix.lower() not in _EXTENSIONS]
    return Folder(
        title=root.resolve().name,
        paths=[root / path for path in images],
        names=[path.as_posix() for path in images],
        labels=[] if loose else [path.parent.as_posix() for path in images],
        notes=[f"ignored {len(others)} other file(s), such as {others[0]}"] if others else [],
    )


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    """Puts 2.png before 10.png."""
    parts = re.split("([0-9]+)", path.as_posix())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.as_posix()


def read_grey(
    source: Source, size: tuple[int, int] | None, row: int, shape: tuple[int, ...] | None = None
) -> Picture:
    """Grey levels with white at 1. `shape`, if given, is the one that the result must have."""
    picture = _levels(source, row)
    picture = _resized(picture[..., 0] if picture.shape[2] == 1 else picture @ _LUMA, size)
    if shape is not None and picture.shape != shape:
        raise ValueError(
            f"{_name(source, row)} is {picture.shape[0]} x {picture.shape[1]}, but the first image "
            f"is {shape[0]} x {shape[1]}; give a size (--size HEIGHTxWIDTH) to resize them all"
        )
    return picture


def read_colour(source: Source, size: tuple[int, int], row: int) -> Picture:
    """Red, green and blue along the last axis, with white at 1."""
    channels = [_resized(own, size) for own in np.moveaxis(_levels(source, row), 2, 0)]
    return np.broadcast_to(np.stack(channels, axis=2), (*size, 3))


def _name(source: Source, row: int) -> str:
    return str(source) if isinstance(source, (str, PathLike)) else f"image {row + 1}"


def _levels(source: Source, row: int) -> Picture:
    try:
        return _opaque(_pixels(source))
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001  (each decoder has errors of its own for a damaged file)
        raise ValueError(f"cannot use {_name(source, row)}: {error}") from None


def _resized(picture: Picture, size: tuple[int, int] | None) -> Picture:
    if size is None or picture.shape == tuple(size):
        return picture
    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.BILINEAR), dtype=float)


def _pixels(source: Source) -> NDArray[Any]:
    if isinstance(source, (str, PathLike)):
        return decode_file(Path(source))
    return decode_image(source) if isinstance(source, Image.Image) else np.asarray(source)


def _opaque(pixels: NDArray[Any]) -> Picture:
    """One channel or three, along a third axis."""
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4))):
        raise ValueError(f"its shape is {pixels.shape}; reshape it to (height, width)")
    if pixels.dtype.kind not in "biuf" or pixels.size == 0 or not np.isfinite(pixels).all():
        raise ValueError("it must hold finite numbers")
    picture: Picture = pixels.astype(float)
    if pixels.dtype.kind in "iu":
        picture /= 65535 if pixels.dtype == np.uint16 else 255
        if picture.min() < 0 or picture.max() > 1:
            raise ValueError("its integers are not from 0 to 255; give floats, with white at 1")
    picture = np.atleast_3d(picture)
    if picture.shape[2] == 4:  # on white, as a viewer shows it
        picture = picture[..., :3] * picture[..., 3:] + (1 - picture[..., 3:])
    return picture
