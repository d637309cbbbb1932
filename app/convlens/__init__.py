"""See how every number in a convolutional network comes about."""

__version__ = "0.1.0"
