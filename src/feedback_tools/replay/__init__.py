"""Judging past transcripts by guards: how often each would have fired, and whether its rule made a difference."""
