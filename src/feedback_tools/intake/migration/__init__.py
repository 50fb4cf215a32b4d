"""From memories to events: propose, review, decide, apply."""
