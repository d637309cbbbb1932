"""The arithmetic: shapes, whole layers, and the terms of any one cell."""
