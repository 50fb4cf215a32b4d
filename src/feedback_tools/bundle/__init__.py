"""The skills and rulebooks that we ship, and their installation."""
