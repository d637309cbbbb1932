"""A scene as a file: SVG, PNG, GIF, one offline page, or its arithmetic as text."""
