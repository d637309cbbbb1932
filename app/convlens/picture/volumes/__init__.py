"""A whole network as volumes drawn to scale. It reads shapes alone, so it needs no run."""
