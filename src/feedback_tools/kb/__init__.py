"""Stores: the registry, events, marks, lessons, rules and git."""
