"""Each host's hook input as an event, and a verdict as its reply. Apart from `hosts`, which is slow to import."""
