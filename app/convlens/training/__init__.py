"""Gradient descent, one example a step. A training is a function of its scene and its plan."""
