"""Coverage-guided fuzzing of guards. It needs atheris: python tests/fuzz_guards.py hook|rule -max_total_time=600"""

import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
with atheris.instrument_imports(include=["feedback_tools"]):
    from feedback_tools.base.errors import Problem
    from feedback_tools.guards import (
        guard,
        log,  # noqa: F401
        shell,  # noqa: F401 (the hook would import it too late to instrument)
    )
    from feedback_tools.guards.guard import Guard
    from feedback_tools.hook import guard as hook
    from feedback_tools.hosts.codex import hooks as codex_hooks  # noqa: F401
    from feedback_tools.hosts.gemini import hooks as gemini_hooks  # noqa: F401
    from feedback_tools.records import rules
    from feedback_tools.records.guard_entries import Mistake
    from feedback_tools.rules import checks

GUARDS = [
    {"command": "git add", "with": ["-A", "--all", "*.env"], "action": "deny"},
    {"command": "git push", "without": "-n", "branch": "main", "action": "ask"},
    {"command": "git commit", "matches": "(?i)co-authored", "action": "remind"},
    {"command": "gh pr create", "unless-ran": "pytest", "after": "git commit", "action": "deny"},
    {"command": ["sudo", "pytest"], "action": "watch"},
    {"edit": "**/*.{py,md}", "lacks": "^#", "action": "remind"},
    {"tool": "mcp__*", "matches": "a", "action": "ask"},
    {"stop": True, "unless-ran": "pytest", "action": "deny"},
]
HOSTS = ["claude", "codex", "gemini"]
EVENTS = [
    *("PreToolUse", "BeforeTool") * 3,
    *("PostToolUse", "PostToolUseFailure", "AfterTool", "UserPromptSubmit", "BeforeAgent", "SessionStart"),
    *("Stop", "SubagentStop", "AfterAgent", "PreCompact", "PreCompress"),
]
TOOLS = [
    *("Bash", "run_shell_command") * 3,
    *("Monitor", "Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace", "mcp__a"),
]
# Bytes from 0x80 up stand for pieces of syntax, which mutation alone would be slow to find.
SHELL_PIECES = [
    *("git ", "add ", "push ", "commit ", "switch ", "gh pr create ", "pytest ", "cd ", "-A ", "-C ", "-c ", "-- "),
    *("env ", "sudo ", "timeout 5 ", "xargs ", "bash -c ", "eval ", "uv run ", "python -m ", "npx ", "find -exec "),
    *(" && ", " || ", " | ", "; ", "\n", "$(", ")", "${", "}", "`", "'", '"', "$'", "\\", "<<E\n", "\nE\n", "<<<"),
    *("allow fuzz\n", "feedback-tools rules pause ", "<task-notification>", "3 failed", "\nExit Code: 1", " > "),
    *("*** Add File: ", "*** Update File: ", "\n+", "tee ", "sed -i "),
    *("if ", "; then ", "; fi", "for a in ", "; do ", "; done", "A=1 ", "~/", "../", "a.py", "é", "\ud800", "\0"),
]
RULE_PIECES = [
    *("\n", "  ", "\n    ", "\n  - ", "---\n", "guards:", "repos: ", "paths: ", "format: ", "since: ", "lessons: "),
    *("command: git add", "command: ", "edit: ", "tool: ", "stop: ", "true", "action: deny", "action: ", "null"),
    *("with: ", "without: ", "matches: ", "lacks: ", "branch: ", "unless-ran: ", "after: ", "catches: ", "passes: "),
    *("[", "]", "{", "}", ", ", "'", '"', "&x ", "*x", "!!", "? ", "<<: ", "2026-01-02", "1e9", "\\u", "\\ud800"),
    *("(a+)+$", "(?i)", "(?P<", "{99999999999}", "[z-a]", "**/", "{a,b}", "git add -A", "é", "\ufeff"),
]
_GUARD = "---\nguards:\n  - action: deny\n    {}\n---\nText."
RULE_FRAMES = [
    "FUZZ",
    "---\nFUZZ\n---\nText.",
    _GUARD.format("FUZZ"),
    _GUARD.format("command: git add\n    with: FUZZ\n    catches: git add FUZZ"),
    _GUARD.format("edit: 'FUZZ'\n    matches: 'FUZZ'\n    passes: text"),
]


def spelled(raw, pieces):
    return "".join(chr(byte) if byte < 0x80 else pieces[byte % len(pieces)] for byte in raw)


def hook_input(raw):
    """Three bytes choose the event, the tool and a field to spoil. The rest are the command, or the text and path."""
    event, tool, spoiled = raw[:3].ljust(3)
    text = spelled(raw[3:], SHELL_PIECES)
    path, _, content = text.partition(" ")
    given = {"command": text, "file_path": path, "content": content, "new_string": content, "edits": None}
    sent = {
        "hook_event_name": EVENTS[event % len(EVENTS)],
        "tool_name": TOOLS[tool % len(TOOLS)],
        "tool_input": given,
        "session_id": "fuzz",
        "tool_use_id": str(tool),
        "agent_id": "",
        "cwd": str(HOME),
        "trigger": "manual",
        "tool_response": {"stdout": text, "llmContent": text},
        **dict.fromkeys(("last_assistant_message", "prompt", "prompt_response", "error"), text),
    }
    fields = [(holder, key) for holder in (sent, given) for key in holder]
    if spoiled < len(fields):
        holder, key = fields[spoiled]
        holder[key] = (text, None, 1, [text, {"new_string": text}], {text: []})[len(raw) % 5]
    return json.dumps(sent).encode()


def reply_to(sent, host):
    check = hook.Check(str(HOME), host)
    check.judge(sent)
    check.write_log()
    return check.reply() or {}


def fuzz_hook(raw):
    """Below the hook's catch-all, so that any failure on a JSON object is a finding."""
    for host in HOSTS:
        with suppress(ValueError, RecursionError):
            reply_to(raw, host)
        reply = reply_to(hook_input(raw), host)
        assert reply.get("hookSpecificOutput", {}).get("permissionDecision") in (None, "ask", "deny")
        assert reply.get("decision") in (None, "block")


def fuzz_rule(raw):
    """A document is refused with a reason, or is read back from the store as the same rule."""
    text = spelled(raw, RULE_PIECES)
    for frame in RULE_FRAMES:
        source = frame.replace("FUZZ", text)
        try:
            rule = rules.parse("fuzz", source, strict=True)
            checks.require_sound(rule.guards)
        except (Problem, Mistake):
            continue
        assert rules.parse("fuzz", rules.render(rule)).says_the_same_as(rule)


with tempfile.TemporaryDirectory(prefix="feedback-tools-fuzz-") as folder:
    HOME = Path(folder)
    os.environ["HOME"] = folder
    guards = [Guard(written, "fuzz", "Text.", repos) for written in GUARDS for repos in ([], ["~/*"])]
    (HOME / guard.COMPILED_FILE).write_text(guard.render_guards(guards))
    target = {"hook": fuzz_hook, "rule": fuzz_rule}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
