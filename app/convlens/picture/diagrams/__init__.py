"""Pictures of a layer as a whole, rather than of one landing. They play like any other view."""
