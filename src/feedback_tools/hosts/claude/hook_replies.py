"""What Claude Code takes from a hook's output."""

import json


def context(event: str | None, text: str) -> str:
    """A session's start takes plain text, and a subagent's only JSON."""
    if event != "SubagentStart":
        return text
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
