"""Public data sets as their authors saved them. These tests skip where the data is absent."""

import pytest
from files import shapes

MFEAT = "mfeat/mfeat-fou.csv mfeat/mfeat-mor.csv"


def located(folder, line):
    return [f"{folder}/{word}" if "." in word else word for word in line.split()]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("100Leaves.mat", (1600, 100, [64, 64, 64])),
        ("BBCSport.mat", (544, 5, [3183, 3203])),
        ("COIL20.mat", (1440, 20, [1024])),
        ("COIL20.mat:1-512 COIL20.mat:513-", (1440, 20, [512, 512])),
        ("USPS.mat --views Train_DAT", (7291, 10, [256])),
        ("USPS.mat:Test_DAT:1-128 USPS.mat:Test_DAT:129-256", (2007, 10, [128, 128])),
        ("faces/ORL.mat", (400, 40, [1024])),
        ("faces/Yale_64x64.mat", (165, 15, [4096])),
        ("faces/fgnet-age.npz --labels age --groups person", (1002, 63, [200, 200])),
        ("mat-layouts/Handwritten_fea.mat", (2000, 10, [216, 76, 64, 6, 240, 47])),
        ("mat-layouts/my_UCI.mat", (2000, 10, [240, 76, 6])),
        ("mfedch-paper/ORL_train4.mat --views 1,2", (400, 40, [100, 100])),
        ("mfedch-paper/Yale_train4.mat", (165, 15, [100, 100, 100])),
        (f"{MFEAT} --header yes --labels last", (2000, 10, [76, 6])),
        ("LifeCycleSavings.csv:pop15,pop75 LifeCycleSavings.csv:sr,dpi,ddpi", (50, None, [2, 3])),
        ("alzheimer-csf.csv --labels Class", (333, 2, [129])),
        ("alzheimer-csf.csv:2-125 alzheimer-csf.csv:tau-Ab_42 --labels Class", (333, 2, [124, 3])),
        (
            "nutrimouse/gene.csv nutrimouse/lipid.csv --labels nutrimouse/diet.csv",
            (40, 5, [120, 21]),
        ),
        ("breast-tcga/test-mrna.csv --labels breast-tcga/test-subtype.csv", (70, 3, [200])),
    ],
)
def test_opens(cli, shared_data, line, expected):
    assert shapes(cli, *located(shared_data, line)) == expected


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("USPS.mat", "--views Train_DAT"),
        ("faces/fgnet-age.npz", "--labels age"),
        (MFEAT, "--header yes"),
        (f"{MFEAT} --header yes", "--labels last"),
    ],
)
def test_the_message_names_the_flags(cli, shared_data, line, flags):
    assert flags in cli("inspect", *located(shared_data, line), status=2).stderr
