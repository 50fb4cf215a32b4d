"""Fields of what a host sends. A model wrote a tool's input, so that may have any shape."""

from feedback_tools.guards.call import Call


def field_of(fields: object, name: str) -> object:
    return fields.get(name) if isinstance(fields, dict) else None


def text_of(fields: object, name: str) -> str:
    value = field_of(fields, name)
    return value if isinstance(value, str) else ""


def end_of_turn(sent: object, reply: str, agent: str = "") -> Call:
    """The hosts differ only in where they put the reply, and in whether they name the agent."""
    sent_back = bool(field_of(sent, "stop_hook_active"))
    return Call(folder=text_of(sent, "cwd") or None, agent=agent, reply=reply, sent_back=sent_back)
