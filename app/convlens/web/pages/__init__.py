"""The pages, and the fragments that htmx and the player fetch."""
