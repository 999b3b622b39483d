"""A language model of genes, conditioned on a point cloud. `tokens`, `grammar` and `card` import no torch."""
