"""The course, the examples and practice as a folder of files that need no server."""
