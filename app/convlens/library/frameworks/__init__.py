"""A live PyTorch module or Keras model, exported to ONNX for the one importer.

Neither framework is imported unless the caller has done so already.
"""
