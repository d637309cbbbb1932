"""Where a scene is kept: links, scene files, the data folder and the cache."""
