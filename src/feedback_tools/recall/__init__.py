"""Finding things again: the search cache, similarity and guidance search."""
