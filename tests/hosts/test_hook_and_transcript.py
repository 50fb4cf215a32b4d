"""Each host's calls are decided alike, whether its hook is told of them or its transcript holds them."""

import json
from importlib import import_module

import pytest
from machine import put

from feedback_tools.guards.decide import decide
from feedback_tools.guards.guard import Guard, GuardIndex
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session
from feedback_tools.hosts.transcripts import calls_in

AT, CWD = "2026-03-01T10:00:00.000Z", "/code/shop"
TOOLS = ("Bash", "Edit", "Write", "Read", "mcp__*", "exec_command", "apply_patch", "run_shell_command", "replace")
GUARDS = {
    "push": {"command": "git push"},
    "print": {"edit": "src/*.py", "matches": "print"},
    "by-key": {"tool": "Bash", "matches": '"command": "git'},
    **{tool: {"tool": tool} for tool in TOOLS},
}
ADD = "*** Begin Patch\n*** Add File: src/a.py\n+print(1)\n*** End Patch"
INDENT = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-print(1)\n+  print(1)\n*** End Patch"
CALLS = [  # host, tool, input, the guards that it sets off
    ("claude", "Bash", {"command": "git -C app push"}, "push by-key Bash"),
    ("claude", "Bash", {"command": "echo git push"}, "Bash"),
    ("claude", "Write", {"file_path": f"{CWD}/src/a.py", "content": "print(1)"}, "print Write"),
    ("claude", "Edit", {"file_path": "src/a.py", "old_string": "print(1)", "new_string": " print(1)"}, "Edit"),
    ("claude", "Monitor", {"command": "git push"}, "push by-key Bash"),
    ("claude", "Read", {"file_path": "src/a.py"}, "Read"),
    ("claude", "mcp__linear__close", {"id": 1}, "mcp__*"),
    ("codex", "Bash", {"command": "git -C app push"}, "push by-key Bash exec_command"),
    ("codex", "Bash", {"command": "echo git push"}, "Bash exec_command"),
    ("codex", "apply_patch", {"command": ADD}, "print Edit Write apply_patch"),
    ("codex", "apply_patch", {"command": INDENT}, "Edit apply_patch"),
    ("codex", "apply_patch", {"command": ADD.replace("*** Add", "  *** Add")}, "print Edit Write apply_patch"),
    ("codex", "mcp__linear__close", {"id": 1}, "mcp__*"),
    ("gemini", "run_shell_command", {"command": "git push", "dir_path": "app"}, "push by-key Bash run_shell_command"),
    ("gemini", "write_file", {"file_path": "src/a.py", "content": "print(1)"}, "print Write"),
    ("gemini", "write_file", {"file_path": "@src/a.py", "content": "print(1)"}, "print Write"),
    ("gemini", "replace", {"file_path": "src/a.py", "old_string": "a", "new_string": "print(1)"}, "print Edit replace"),
    ("gemini", "read_file", {"file_path": "src/a.py"}, "Read"),
]


def claude_lines(tool, given):
    use = {"type": "tool_use", "id": "c", "name": tool, "input": given}
    return [{"type": "assistant", "cwd": CWD, "timestamp": AT, "message": {"content": [use]}}]


def codex_lines(tool, given):
    if tool == "Bash":
        call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": given["command"]})}
    elif tool == "apply_patch":
        call = {"type": "custom_tool_call", "name": tool, "input": given["command"]}
    else:
        call = {"type": "function_call", "name": tool, "arguments": json.dumps(given)}
    payloads = {"session_meta": {"id": "s", "cwd": CWD}, "response_item": {"call_id": "c", **call}}
    return [{"timestamp": AT, "type": kind, "payload": payload} for kind, payload in payloads.items()]


def gemini_lines(tool, given):
    return [{"id": "1", "timestamp": AT, "type": "gemini", "toolCalls": [{"id": "c", "name": tool, "args": given}]}]


def decided(moment):
    guards = GuardIndex(Guard({**written, "action": "deny"}, rule) for rule, written in GUARDS.items())
    decision = decide(guards, moment, Session(), Places("/home/u"))
    return decision.action, {hit.guard.rule: (hit.text, hit.folder) for hit in decision.hits}


@pytest.mark.parametrize(("host", "tool", "given", "rules"), CALLS)
def test_a_call_is_decided_alike_live_and_from_the_transcript(tmp_path, host, tool, given, rules):
    event = "BeforeTool" if host == "gemini" else "PreToolUse"
    sent = {"hook_event_name": event, "cwd": CWD, "tool_name": tool, "tool_input": given}
    live = import_module(f"feedback_tools.hosts.{host}.hooks").moment_of(sent)
    lines = {"claude": claude_lines, "codex": codex_lines, "gemini": gemini_lines}[host](tool, given)
    [past] = replayed(tmp_path, host, lines)
    assert decided(past) == decided(live)
    assert list(decided(live)[1]) == rules.split()


def replayed(tmp_path, host, lines):
    put(tmp_path / ".project_root", CWD)
    path = put(tmp_path / "chats/session.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    return calls_in(import_module(f"feedback_tools.hosts.{host}.transcript").activity(path))


def test_a_gemini_turn_ends_with_all_of_its_words(tmp_path):
    said = [("gemini", "Earlier."), ("user", "Go on."), ("gemini", "It should work."), ("gemini", "Done.")]
    lines = [{"id": text, "timestamp": AT, "type": who, "content": text} for who, text in said]
    lines[2]["toolCalls"] = [{"id": "c", "name": "glob"}]
    assert replayed(tmp_path, "gemini", lines)[-1].text == "It should work.\nDone."


@pytest.mark.parametrize("cwd", ["/code/blog", "file:///code/blog"])
def test_a_codex_call_from_a_script_works_in_its_own_folder(tmp_path, cwd):
    item = {"type": "CommandExecution", "id": "c", "command": ["ls"], "cwd": cwd}
    line = {"timestamp": AT, "type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    assert replayed(tmp_path, "codex", [line])[0].folder == "/code/blog"
