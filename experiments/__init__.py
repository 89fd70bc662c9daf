"""Both papers' experiments and Viewfold's own aims. docs/reproducing.md says how to run them."""
