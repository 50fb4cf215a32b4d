"""Codex: its folders, what the user has granted it, and its transcripts."""
