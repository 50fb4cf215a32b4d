"""Changes to the user's files that survive a crash and can be undone."""
