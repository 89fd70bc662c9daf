"""Finds what the RNA and the surface proteins of blood cells share, and keeps it in their AnnData.

python examples/single_cell.py FILE.h5ad

The file holds RNA counts in X and protein counts in obsm["protein_expression"], as the CITE-seq data
of scvi-tools does.
"""

import argparse

import anndata
import numpy as np
import pandas as pd
import viewfold as vf
from matplotlib import pyplot

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("file")
cells = anndata.read_h5ad(parser.parse_args().file)
if "highly_variable" in cells.var:
    cells = cells[:, cells.var["highly_variable"]].copy()
cells.obsm["protein_expression"] = proteins = pd.DataFrame(
    cells.obsm["protein_expression"], cells.obs_names, cells.uns.get("protein_names")
)

# The views are X and the proteins. The model learns their transforms, and applies them to new cells.
model = vf.CCA(4, preprocess={"X": "log", "protein_expression": "clr"})
print("correlations on held-out cells:", model.held_out_correlations(cells).round(2))

vf.annotate(cells, model.fit(cells))
embedding = cells.obsm["X_viewfold"]  # for scanpy.pp.neighbors(cells, use_rep="X_viewfold")
cells.write_h5ad("cells.h5ad")

genes, markers = (model.get_loadings(view) for view in ("X", "protein_expression"))
for component in genes:
    strongest = (", ".join(own[component].abs().nlargest(4).index) for own in (genes, markers))
    print(component, *strongest, sep=" | ")

figure, panels = pyplot.subplots(1, 3, figsize=(12, 4), layout="constrained")
for panel, component in zip(panels, markers, strict=False):
    marker = markers[component].abs().idxmax()
    panel.scatter(*embedding[:, :2].T, c=np.log1p(proteins[marker]), s=12)
    panel.set(title=marker, xlabel="component 1", ylabel="component 2")
figure.savefig("cells.png")
