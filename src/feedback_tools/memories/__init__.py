"""Reading a memory, and editing an index."""
