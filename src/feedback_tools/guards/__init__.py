"""Judging a call by the guards of rules. Pure, and quick to import: it runs before every call."""
