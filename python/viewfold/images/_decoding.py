"""An image file's pixels, upright and at their full depth.

Pillow reads up to 8 bits a sample. It cuts deeper colour to 8 and misreads several deep TIFFs, so
those go to a library for their format.
"""

import io
from pathlib import Path
from typing import Any

import imagecodecs
import netpbmfile
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from tifffile import EXTRASAMPLE, PHOTOMETRIC

_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
}
_PNG_BIT_DEPTH = 24  # its offset in the file


def decode_file(path: Path) -> NDArray[Any]:
    # From bytes, because Pillow maps a named TIFF into memory with its sides already turned.
    data = path.read_bytes()
    if imagecodecs.tiff_check(data) and (deep := _deep_tiff(data)) is not None:
        return deep
    try:
        image = Image.open(io.BytesIO(data))
    except UnidentifiedImageError:
        raise ValueError("it is not an image of a known format") from None
    if image.format == "PNG" and data[_PNG_BIT_DEPTH] == 16:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        return _upright(imagecodecs.png_decode(data), orientation)
    if image.format == "PPM" and image.mode == "RGB":
        with netpbmfile.NetpbmFile(io.BytesIO(data)) as file:
            if file.maxval > 255:
                return np.asarray(
                    file.asarray().reshape(-1, image.height, image.width, 3)[0] / file.maxval
                )
    return decode_image(image)


def decode_image(image: Image.Image) -> NDArray[Any]:
    # One that Image.open gave and nothing has loaded yet is still what its file holds.
    path = getattr(image, "filename", "")
    if path and getattr(image, "tile", None) and image.format != "JPEG" and image.tell() == 0:
        return decode_file(Path(path))
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):  # 16 bits, which Pillow's conversions would clip
        return np.asarray(np.asarray(upright) / 65535)
    if upright.has_transparency_data:
        return np.asarray(upright.convert("RGBA"))
    return np.asarray(upright if upright.mode in ("L", "F") else upright.convert("RGB"))


def _deep_tiff(data: bytes) -> NDArray[Any] | None:
    """Grey or RGB of more than 8 bits, with white at 1; None for any other TIFF."""
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        channels = _CHANNELS.get(page.photometric)
        if channels is None or np.max(page.bitspersample) <= 8:
            return None
        if page.size > 2 * channels * (Image.MAX_IMAGE_PIXELS or np.inf):
            raise ValueError(f"its {page.size} samples exceed Pillow's limit, MAX_IMAGE_PIXELS")
        # The axes are separate samples, depth, height, width and interleaved samples.
        samples = np.concatenate(page.asarray(squeeze=False)[:, 0], axis=-1)
        orientation = page.tags.valueof("Orientation", 1)
    # Signed integers have no white of their own; Pillow writes 16-bit grey so.
    white = {"u": 2**page.bitspersample - 1, "i": 65535}.get(samples.dtype.kind, 1)
    colour = samples[..., :channels] / white
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = 1 - colour
    if page.extrasamples and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED:
        alpha = samples[..., channels, None] / white
        premultiplied = page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA
        colour = (colour if premultiplied else colour * alpha) + (1 - alpha)
    return _upright(colour, orientation)


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Applies an EXIF orientation, and gives grey with alpha the channels of RGBA."""
    if pixels.shape[2:] == (2,):
        pixels = pixels[..., [0, 0, 0, 1]]
    if orientation not in range(2, 9):
        return pixels
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.flip(pixels, [(), (1,), (0, 1), (0,)][(orientation - 1) % 4])
