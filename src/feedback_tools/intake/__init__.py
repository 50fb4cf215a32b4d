"""The ways in: capture and migration."""
