"""Gemini CLI's hook input, settings and transcripts, in the shapes that 0.72 writes."""

import json

import pytest
from machine import put

from feedback_tools import hosts
from feedback_tools.guards.moment import Kind, Outcome
from feedback_tools.hosts.hook_file import line_of

SESSION = "0a1b2c3d-0000-4000-8000-000000000000"
UPDATED = {"$set": {"lastUpdated": "2026-03-01T10:00:00.000Z"}}


def gemini(machine):
    return hosts.named(hosts.environment(machine.variables, machine.home, id, id), "gemini")


def message(id, type, content, **more):
    return {"id": id, "timestamp": "2026-03-01T10:00:00.000Z", "type": type, "content": content, **more}


def user(id, *texts, shown=None):
    display = {"displayContent": [{"text": shown}]} if shown else {}
    return message(id, "user", [{"text": text} for text in texts], **display)


def calling(id, name, arguments, status, **response):
    result = [{"functionResponse": {"id": "c", "name": name, "response": response}}] if response else None
    call = {"id": "c", "name": name, "args": arguments, "status": status, "result": result}
    return message(id, "gemini", "", toolCalls=[call])


def chat(machine, *lines, name="session-2026-03-01T10-00-0a1b2c3d.jsonl", id=SESSION, kind="main"):
    project = machine.home / ".gemini/tmp/shop"
    put(project / ".project_root", "/code/shop")
    return put(
        project / "chats" / name, "".join(f"{json.dumps(each)}\n" for each in [{"sessionId": id, "kind": kind}, *lines])
    )


def printed(output):
    return f"<untrusted_context>\nOutput: {output}\nProcess Group PGID: 7\n</untrusted_context>"


def test_only_what_a_person_typed_is_a_turn(alpha):
    path = chat(
        alpha,
        user("1", "<session_context>\nToday is Sunday.\n</session_context>"),
        user(
            "2", "<hook_context>The brief.</hook_context>\n\nRead @a.md", "\n--- Content from referenced files ---", "A"
        ),
        message("3", "gemini", "I pushed it."),
        user("4", "No, never push."),
        message("5", "user", [{"functionResponse": {"id": "c", "response": {"output": "A result."}}}]),
        message("6", "gemini", "Understood."),
        user("7", "A hook's reason to go on.", shown="No, never push."),
        user("8", "The text of a custom command.", shown="/review"),
        user("9", "System: Please continue."),
        user("10", "<state_snapshot>A summary.</state_snapshot>"),
        user("11", "No, never push."),
        UPDATED,
        user("12", "Thanks."),
    )
    turns = list(gemini(alpha).transcripts.turns(path))
    assert [turn.text for turn in turns] == ["Read @a.md", "No, never push.", "Thanks."]
    turn = turns[1]
    assert (turn.before, turn.after, turn.line) == ("I pushed it.", "Understood.", 5)
    assert (turn.session, turn.cwd) == (SESSION, "/code/shop")


def test_a_call_counts_once_with_its_last_outcome(alpha):
    push = "run_shell_command", {"command": "git push", "dir_path": "api"}
    path = chat(
        alpha,
        calling("1", *push, "scheduled"),
        calling("1", *push, "success", output=printed("Exit Code: 1\nwas only printed")),
        calling("2", *push, "success", output=printed("refused\nExit Code: 1")),
        calling("3", *push, "error", error="Tool execution blocked: no"),
        calling("4", *push, "cancelled", error="[Operation Cancelled] Reason: User denied execution."),
        calling("5", "replace", {"file_path": "a.py", "old_string": "a\n", "new_string": "a\nb\n"}, "scheduled"),
        message("6", "gemini", "Done."),
        user("7", "<state_snapshot>A summary.</state_snapshot>"),
    )
    *calls, end, compaction = gemini(alpha).transcripts.calls(path)
    assert [call.outcome for call in calls] == [
        Outcome.RAN,
        Outcome.FAILED,
        Outcome.STOPPED,
        Outcome.REJECTED,
        Outcome.UNKNOWN,
    ]
    assert (calls[0].command, calls[0].folder, calls[-1].edits) == ("git push", "/code/shop/api", (("a.py", "b\n"),))
    assert (end.kind, end.text, compaction.kind) == (Kind.STOP, "Done.", Kind.COMPACTION)


def test_a_subagent_has_calls_in_its_session_and_no_turns(alpha):
    lines = user("1", "Never do that."), calling("2", "read_file", {}, "success", output="")
    main, delegated = chat(alpha), chat(alpha, *lines, name=f"{SESSION}/aide.jsonl", id="aide", kind="subagent")
    host = gemini(alpha)
    assert [set(paths) for paths in host.transcripts.sessions()] == [{main, delegated}]
    (call,) = host.transcripts.calls(delegated)
    assert (call.kind, call.session, call.agent, call.folder) == (Kind.CALL, SESSION, "aide", "/code/shop")
    assert not host.transcripts.turns(delegated)


@pytest.mark.parametrize("is_disabled_by_name", [False, True])
def test_hooks_that_the_settings_switch_off_are_not_said_to_run(alpha, is_disabled_by_name):
    host = gemini(alpha)
    hooks = {hook.event: [{"hooks": [{"command": line_of(hook)}]}] for hook in host.hooks.every}
    put(host.hooks.file, "// Mine.\n" + json.dumps({"hooks": hooks}))
    assert host.hooks.enforces_guards()
    switch = {"disabled": [line_of(host.hooks.guards[0])]} if is_disabled_by_name else {"enabled": False}
    put(host.hooks.file, json.dumps({"hooks": hooks, "hooksConfig": switch}))
    assert not host.hooks.enforces_guards()


class Hooked:
    """The guard hook, with one guard, as the client calls it."""

    def __init__(self, machine, guard):
        self.machine = machine
        machine.run("rules", "save", "care", stdin=f"---\nguards: [{guard}]\n---\nTake care.")

    def send(self, event, **fields):
        """The reason for a refusal, or an empty text."""
        sent = json.dumps({"session_id": SESSION, "cwd": str(self.machine.home), "hook_event_name": event, **fields})
        reply = json.loads(self.machine.run("guard", "--hook", "--host", "gemini", stdin=sent).stdout or "{}")
        assert not reply or reply["decision"] == "block"
        return reply.get("reason", "")

    def shell(self, command, event="BeforeTool", **fields):
        return self.send(event, tool_name="run_shell_command", tool_input={"command": command}, **fields)


def test_a_check_that_failed_does_not_lift_a_guard(alpha):
    hook = Hooked(alpha, "{command: git push, unless-ran: pytest, action: deny}")
    hook.send("BeforeTool", tool_name="write_file", tool_input={"file_path": "a.py", "content": "a"})
    for output, is_held in (("1 failed\nExit Code: 1", True), ("1 passed", False)):
        hook.shell("pytest")
        hook.shell("pytest", "AfterTool", tool_response={"llmContent": printed(output)})
        assert bool(hook.shell("git push")) == is_held


def test_a_reminder_comes_again_only_after_a_compaction_that_is_certain(alpha):
    hook = Hooked(alpha, "{command: git push, action: remind}")
    assert "Take care." in hook.shell("git push")
    for trigger, is_held in (("auto", False), ("manual", True)):
        hook.send("PreCompress", trigger=trigger)
        assert bool(hook.shell("git push")) == is_held


def test_ask_holds_a_call_until_the_user_allows_it(alpha):
    hook = Hooked(alpha, "{command: git push, action: ask}")
    assert "Ask the user" in hook.shell("git push")
    assert hook.shell("git push")
    hook.send("BeforeAgent", prompt="<hook_context>The brief.</hook_context>\n\nallow care")
    assert not hook.shell("git push")
