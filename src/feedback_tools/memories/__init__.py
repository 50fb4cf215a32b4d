"""The host's memory stores: find them, read a memory, edit an index."""
