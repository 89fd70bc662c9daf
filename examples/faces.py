"""Recognises faces from four photographs of each person.

python examples/faces.py FOLDER [--resnet]

FOLDER has a subfolder of images per person, as the ORL faces do. --resnet adds ResNet-50 features
as a view; it needs the networks extra, and downloads the model.
"""

import argparse
from pathlib import Path

import viewfold as vf
from viewfold.images import load_folder

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--resnet", action="store_true")
arguments = parser.parse_args()

views = ["grey", "lbp", "hog", *(["resnet50"] if arguments.resnet else [])]
faces = load_folder(arguments.folder, views, size=(56, 46))

results = vf.evaluate(
    faces,
    ["lda", "cca", "mfedch", "cdclmp"],
    train_per_class=4,
    curves=True,
    sample_rows=240,
)
print(results)
results.save("faces.html")
