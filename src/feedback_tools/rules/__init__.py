"""A rule's life, from promotion to its delivery to a host."""
