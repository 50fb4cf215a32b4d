"""From lessons to guidance: rank, promote, brief."""
