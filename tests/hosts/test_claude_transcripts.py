"""Claude Code's transcripts, in each shape that its versions write."""

import json
import uuid

import pytest
from machine import SHARED, needs_corpus, put

from benchmarks import quality
from feedback_tools.guards.moment import Kind
from feedback_tools.hosts.claude import transcript
from feedback_tools.hosts.transcripts import CONTEXT_CHARS, calls_in, turns_in

WORDS = "Never push without asking."
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
WITH_REASON = f"{REJECTED}To tell you how to proceed, the user said:\n"
AT = "2026-03-01T10:00:00.000Z"


def turns_of(path):
    return turns_in(transcript.conversation(path))


def calls_of(path):
    return calls_in(transcript.activity(path))


def entry(kind, **fields):
    return {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": "s1", "cwd": "/src/shop", "timestamp": AT} | fields


def user(content, **fields):
    return entry("user", message={"content": content}, **fields)


def text(words):
    return {"type": "text", "text": words}


def says(words):
    return entry("assistant", message={"content": [text(words)]})


def uses(tool, id="t1", **arguments):
    return entry("assistant", message={"content": [{"type": "tool_use", "id": id, "name": tool, "input": arguments}]})


def result(content, *more, id="t1", error=True, **fields):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": error}, *more], **fields)


def queue(content, operation="enqueue"):
    return {"type": "queue-operation", "operation": operation, "content": content, "sessionId": "s1", "timestamp": AT}


def attached(prompt, mode="prompt"):
    return entry("attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": prompt})


def command(arguments):
    return user(f"<command-name>/fix</command-name>\n<command-args>{arguments}</command-args>")


def answers(answer, **more):
    questions = [{"question": "Push?", "options": [{"label": "Yes, now"}, {"label": "Tag it"}]}]
    return result("Answered", error=False, toolUseResult={"questions": questions, "answers": {"Push?": answer}} | more)


def nested(inner):
    return entry("progress", data={"type": "agent_progress", "agentId": "a1", "message": inner})


@pytest.fixture
def write(tmp_path):
    return lambda *lines, name="s1": put(tmp_path / f"{name}.jsonl", "".join(json.dumps(x) + "\n" for x in lines))


TYPED = {
    "plain": [user(WORDS)],
    "in the desktop app": [user(WORDS, promptSource="sdk", origin={"kind": "human"})],
    "beside an editor's note": [user([text("<ide_opened_file>a.py</ide_opened_file>"), text(WORDS)])],
    "between wrappers": [
        user(f"<system_instruction>a</system_instruction>{WORDS}<system-reminder>b</system-reminder>")
    ],
    "to a command": [queue(f"/fix {WORDS}"), command(WORDS)],
    "attached mid-turn": [queue(WORDS), attached([text(WORDS)])],
    "after a result": [result("ok", text(WORDS), error=False)],
    "only in the queue": [queue(WORDS), says("Noted.")],
    "queued, then sent": [queue(WORDS), user(WORDS)],
    "edited in the queue": [queue("Never"), queue("Never", "popAll"), user(WORDS)],
    "as a reason": [result(WITH_REASON + WORDS)],
    "as a reason, in its field": [result("No", toolDenialKind="user-rejected", userFeedback=WORDS)],
    "as a reason, to a subagent": [nested(result([text(WITH_REASON + WORDS)]))],
    "as a free answer": [uses("AskUserQuestion"), answers(WORDS)],
    "as a note on an answer": [answers("Tag it", annotations={"Push?": {"notes": WORDS, "preview": "v1"}})],
    "on a line that is written twice": [user(WORDS)] * 2,
}
NOT_TYPED = {
    "a skill": [user(WORDS, isMeta=True)],
    "a scheduled prompt": [queue(WORDS), user(WORDS, isMeta=True)],
    "a summary": [user(WORDS, isCompactSummary=True)],
    "a peer": [user(WORDS, origin={"kind": "peer"})],
    "a script": [queue(WORDS), user(WORDS, entrypoint="sdk-cli"), queue("And more.")],
    "a subagent's task": [user(WORDS, isSidechain=True), nested(user(WORDS))],
    "the brief": [entry("attachment", attachment={"type": "hook_additional_context", "content": [WORDS]})],
    "a tag never seen": [user(f"<new-notice>a</new-notice> {WORDS}"), user(f"<goal>{WORDS}</goal>")],
    "a notice": [queue('{"task_id":"a"}'), attached(WORDS, "task-notification")],
    "a plan": [user(f"Implement the following plan:\n{WORDS}")],
    "an interruption": [user([text("[Request interrupted by user for tool use]")])],
    "a parameter": [command("--auto"), command("")],
    "a bare rejection": [result(f"{REJECTED}STOP what you are doing.")],
    "a wish to clarify": [result(f"{WITH_REASON}The user wants to clarify these questions.")],
    "output that quotes a rejection": [result(WITH_REASON + WORDS, error=False), result(f"Exit 1 {WITH_REASON}x")],
    "picked options": [answers("Yes, now"), answers("Yes, now, Tag it")],
}


@pytest.mark.parametrize("shape", TYPED)
def test_words_are_found_once_however_they_were_typed(write, shape):
    found = turns_of(write(*TYPED[shape], says("Done.")))
    assert [(turn.text, turn.session, turn.cwd, turn.at) for turn in found] == [(WORDS, "s1", "/src/shop", AT)]


@pytest.mark.parametrize("shape", NOT_TYPED)
def test_what_the_client_wrote_is_no_turn(write, shape):
    assert turns_of(write(*NOT_TYPED[shape])) == []


def test_pasted_markup_and_paths_are_words(write):
    typed = ["<div> is never a button", "/src/shop/a.py is generated"]
    assert [turn.text for turn in turns_of(write(user(typed[0]), queue(typed[1])))] == typed


def test_a_turn_has_what_the_agent_said_tried_or_asked(write):
    path = write(
        *(says("Pushing."), uses("Bash", command="git push"), result(WITH_REASON + WORDS), says("Sorry.")),
        *(uses("AskUserQuestion"), answers("Only on Fridays")),
        *(says("k" * CONTEXT_CHARS + "ey ends it"), user("Good.")),
    )
    assert [(turn.line, turn.before, turn.after) for turn in turns_of(path)] == [
        (3, "Pushing.\n[Rejected: Bash git push]", "Sorry."),
        (6, "Push?", ""),
        (8, "ends it", ""),
    ]


def test_a_fork_repeats_a_turn_under_its_key_and_a_resent_prompt_has_its_own(write):
    first = user(WORDS)
    (original,) = turns_of(write(first))
    copy, resent = turns_of(write(first | {"sessionId": "s2"}, user(WORDS), name="s2"))
    assert original.key == copy.key != resent.key


def test_a_turn_belongs_where_its_session_started_unless_it_moved_to_a_checkout_or_away(write, alpha):
    start, checkout = str(alpha.home), str(alpha.project("shop", remote="https://example.com/team/shop"))
    path = write(*(user(WORDS, cwd=cwd) for cwd in (start, f"{start}/notes", checkout, "/elsewhere")))
    assert [turn.cwd for turn in turns_of(path)] == [start, start, checkout, "/elsewhere"]


def test_bad_lines_are_passed_over_and_a_file_of_them_is_refused(tmp_path):
    good, path = json.dumps(user(WORDS)).encode(), tmp_path / "s1.jsonl"
    bad = [b"", b"\xff\x00", b"[]", b'{"type":"user","message":7}', b'{"type":"new"}', b'{"a":' + b"[" * 100_000]
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([good, *bad, json.dumps(user("More.")).encode(), good[:-9]]))
    assert [(turn.line, turn.text) for turn in turns_of(path)] == [(1, WORDS), (8, "More.")]
    path.write_bytes(good[:-9])
    assert turns_of(path) == []
    path.write_bytes(b"\xff\x00\n")
    with pytest.raises(OSError, match="none of its lines"):
        turns_of(path)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (result("ok", error=False), "ran"),
        (result("Exit code 1", permissionDecision={"source": "config"}), "failed"),
        (result(REJECTED), "rejected"),
        (result("No", toolDenialKind="user-rejected", permissionDecision={"source": "user_reject"}), "rejected"),
        (result("No", toolDenialKind="user-rejected", permissionDecision={"source": "config"}), "stopped"),
        (result("No", toolDenialKind="permission-rule", permissionDecision={"source": "hook"}), "stopped"),
        (result("PreToolUse:Bash hook error: no"), "stopped"),
        (result("ok", id="another", error=False), "unknown"),
    ],
)
def test_a_call_has_its_outcome(write, ending, outcome):
    (call,) = calls_of(write(uses("Bash", command="git push") | {"gitBranch": "main"}, ending))
    assert (call.command, call.branch, call.folder, call.outcome) == ("git push", "main", "/src/shop", outcome)


def test_calls_come_in_order_with_their_edits_the_ends_of_turns_and_compactions(write):
    path = write(
        *(user("Go."), says("Starting."), uses("Write", file_path="/a", content="one")),
        nested(uses("MultiEdit", id="t2", file_path="/b", edits=[{"new_string": "two"}, {"new_string": "three"}])),
        *(result("ok", error=False), says("Done."), user("More.")),
        entry("system", subtype="compact_boundary"),
        *(uses("Edit", id="t3", file_path=7), says("I will"), user("[Request interrupted by user]")),
    )
    found = list(calls_of(path))
    assert [one.kind for one in found] == [Kind.CALL, Kind.CALL, Kind.STOP, Kind.COMPACTION, Kind.CALL]
    assert [(call.agent, call.edits) for call in found if call.kind is Kind.CALL] == [
        ("", (("/a", "one"),)),
        ("a1", (("/b", "two"), ("/b", "three"))),
        ("", ()),
    ]
    assert found[2].text == "Done."


@needs_corpus
def test_the_turns_of_real_transcripts_are_found_and_little_else():
    root = SHARED / "transcripts"
    rows = [row for row in quality.rows(root / "turns.tsv") if row["file"].startswith("claude/")]
    listed = {(root / row["file"], int(row["line"])) for row in rows}
    found = {(path, turn.line) for path in root.glob("claude/projects/*/*.jsonl") for turn in turns_of(path)}
    assert len(found & listed) >= 0.97 * len(listed) > 0
    assert len(found - listed) <= 0.05 * len(found)
