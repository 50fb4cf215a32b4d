"""Stores: the registry, the catalog of what they hold, git, sync, and appending a record."""
