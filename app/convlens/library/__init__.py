"""The Python API, on which the command is built too."""
