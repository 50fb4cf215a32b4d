"""Codex. We only read its transcripts: its skills are those of `agents`."""
