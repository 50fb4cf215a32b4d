"""What the hosts take from a hook's output."""

import json


def context_as_json(event: str | None, text: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
