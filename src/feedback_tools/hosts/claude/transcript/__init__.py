"""Reading Claude Code's transcripts: `entries` has their shapes, and `turns` and `calls` tell what they mean."""
