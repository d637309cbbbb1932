"""ONNX files as the engine's own layers: files → graph → translation.

Importing these modules loads the onnx package, so `convlens.scene.models` does it only on first use.
"""
