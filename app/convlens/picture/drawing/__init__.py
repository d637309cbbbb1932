"""What pictures are drawn with: SVG, boxes, grids, colours and printed numbers."""
