"""What a call of one of Claude Code's tools runs or writes. A model wrote the input, so it may have any shape."""

from typing import Any

from feedback_tools.hosts.transcripts import Edit

_SHELLS = ("Bash", "PowerShell")
_ADDED_TEXT = {"Write": "content", "Edit": "new_string", "MultiEdit": "new_string", "NotebookEdit": "new_source"}


def command_of(tool: str, arguments: dict[str, Any]) -> str | None:
    return _text(arguments, "command") if tool in _SHELLS else None


def edits_of(tool: str, arguments: dict[str, Any]) -> tuple[Edit, ...]:
    path = _text(arguments, "file_path") or _text(arguments, "notebook_path")
    if tool not in _ADDED_TEXT or not path:
        return ()
    changes = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    return tuple(Edit(path, _text(change, _ADDED_TEXT[tool]) or "") for change in changes)


def _text(fields: object, name: str) -> str | None:
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else None
