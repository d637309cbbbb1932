"""What the filters of a convolution look for."""
