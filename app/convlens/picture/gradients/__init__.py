"""The backward pass on the stage: the loss, every gradient, a nudge and an update."""
