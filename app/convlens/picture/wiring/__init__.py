"""The receptive field: which cells of each layer one chosen cell is wired to."""
