"""Claude Code. `host.py` is the way in."""
