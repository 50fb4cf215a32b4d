"""Ranking, showing and marking lessons."""
