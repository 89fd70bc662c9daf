"""The last hidden layer of a network that was trained on ImageNet."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._reading import Source, read_colour

# Each view's weights on the Hugging Face Hub, under timm/, and its number of columns.
NETWORKS = {
    "resnet50": ("resnet50.tv_in1k", 2048),
    "vgg16": ("vgg16.tv_in1k", 4096),
    "vgg19": ("vgg19.tv_in1k", 4096),
}
_BATCH = 8


def load(name: str) -> Any:
    try:
        import timm
    except ModuleNotFoundError:
        raise ImportError(
            f"the view {name} needs timm and PyTorch: pip install 'viewfold[networks]'"
        ) from None
    weights, _ = NETWORKS[name]
    try:
        return timm.create_model(weights, pretrained=True, num_classes=0).eval()
    except (OSError, RuntimeError) as error:
        raise OSError(
            f"the view {name} needs timm/{weights} from the Hugging Face Hub, or from its cache "
            f"in HF_HOME, and could not get it: {str(error).splitlines()[0]}"
        ) from error


def describe(
    network: Any, sources: Sequence[Source], out: NDArray[np.float32], threads: int
) -> None:
    """Fills a row of `out` per image. Each is resized whole, since a crop would drop its edges."""
    import torch

    expected = network.pretrained_cfg
    size = expected["input_size"][1:]
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        for first in range(0, len(sources), _BATCH):
            rows = range(len(sources))[first : first + _BATCH]
            batch = np.stack([read_colour(sources[row], size, row) for row in rows])
            batch = ((batch - expected["mean"]) / expected["std"]).astype(np.float32)
            with torch.inference_mode():
                out[rows] = network(torch.from_numpy(batch).permute(0, 3, 1, 2)).numpy()
    finally:
        torch.set_num_threads(before)
