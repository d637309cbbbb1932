"""A view for each layer type. Every module here is searched for them."""
