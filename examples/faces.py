"""Recognises faces from four photographs of each person.

python examples/faces.py FOLDER [--resnet]

FOLDER has a subfolder of images per person, as the ORL faces do. --resnet adds ResNet-50 features
as a view; it needs torch, torchvision and transformers, and downloads the model.
"""

import argparse
from pathlib import Path

import numpy as np
import viewfold as vf
from numpy.typing import NDArray
from PIL import Image
from viewfold.images import load_folder


def resnet_features(paths: list[Path]) -> NDArray[np.float32]:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    prepare = AutoImageProcessor.from_pretrained("microsoft/resnet-50")
    network = AutoModel.from_pretrained("microsoft/resnet-50").eval()
    with torch.no_grad():
        inputs = (prepare(Image.open(path).convert("RGB"), return_tensors="pt") for path in paths)
        return np.vstack([network(**each).pooler_output.flatten(1) for each in inputs])


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--resnet", action="store_true")
arguments = parser.parse_args()

faces = load_folder(arguments.folder, ["grey", "lbp", "hog"], size=(56, 46))
views = dict(zip(faces.views.names, faces.views, strict=True))
if arguments.resnet:
    views["resnet"] = resnet_features([arguments.folder / name for name in faces.views.index])

results = vf.evaluate(
    {faces.name: (views, faces.labels)},
    ["lda", "cca", "mfedch", "cdclmp"],
    train_per_class=4,
    curves=True,
    sample_rows=240,
)
print(results)
results.save("faces.html")
