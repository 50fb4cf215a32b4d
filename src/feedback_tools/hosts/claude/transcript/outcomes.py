"""What became of a call. Newer versions say who refused it in fields, and older ones only in the error's words."""

from feedback_tools.hosts.claude.transcript.entries import Block, Entry
from feedback_tools.hosts.transcripts import Outcome

_REJECTIONS = ("The user doesn't want to ", "Permission for this tool use was denied")
_STOPS = ("PreToolUse:", "Hook PreToolUse:", "Permission to use ")
_NOT_A_PERSON = ("hook", "config")  # a headless client says "user-rejected" when a hook or a rule wanted to ask


def outcome_of(entry: Entry, result: Block) -> Outcome:
    if not result.is_error:
        return Outcome.RAN
    if entry.permission_decision and entry.tool_denial_kind and entry.permission_decision.source in _NOT_A_PERSON:
        return Outcome.STOPPED
    error = result.error()
    if entry.tool_denial_kind == "user-rejected" or error.startswith(_REJECTIONS):
        return Outcome.REJECTED
    return Outcome.STOPPED if entry.tool_denial_kind or error.startswith(_STOPS) else Outcome.FAILED
