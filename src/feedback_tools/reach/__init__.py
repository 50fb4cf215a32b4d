"""What reaches a project."""
