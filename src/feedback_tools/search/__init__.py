"""Finding things again: words, similarity, and guidance search."""
