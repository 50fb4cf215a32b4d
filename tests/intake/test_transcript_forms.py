"""Every form in which a client keeps or copies a session, and the notes that it keeps for itself."""

import json
import os
import sys

import pytest
from machine import put

from feedback_tools import hosts
from feedback_tools.hosts.codex import transcript as codex

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LESSON = "No, never push without asking me."
THEN, THEN_SECONDS, LATER = "2026-03-01T10:00:00.250Z", 1772359200, "2026-04-01T10:00:00.000Z"


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def session(machine, name, *prompts, **fields):
    common = {"type": "user", "sessionId": name, "cwd": "/src/shop", "timestamp": THEN}
    records = [common | {"uuid": name + each, "message": {"content": each}} | fields for each in prompts]
    return put(machine.projects / "-src-shop" / f"{name}.jsonl", lines(*records))


def rollout(machine, name, *events, at=LATER, parent=None):
    headers = [("session_meta", {"id": each, "cwd": "/src/shop"}) for each in (name, parent) if each]
    payloads = headers + [("event_msg", each) for each in events]
    records = [{"timestamp": at, "type": kind, "payload": payload} for kind, payload in payloads]
    return put(machine.home / ".codex/sessions" / f"rollout-{name}.jsonl", lines(*records))


def turn(text, turn_id="t1", **start):
    return (
        {"type": "task_started", "turn_id": turn_id, **start},
        {"type": "user_message", "message": text},
        {"type": "agent_message", "message": "Done."},
        {"type": "task_complete", "turn_id": turn_id},
    )


def mined(machine):
    return {item["text"]: (item["count"], item["at"][:10]) for item in machine.quick("mine", "plan")["items"]}


@pytest.mark.parametrize("start", [{}, {"started_at": THEN_SECONDS}])
def test_an_imported_turn_counts_once_and_what_follows_it_is_new(alpha, start):
    session(alpha, "one", LESSON)
    path = rollout(alpha, "a", *turn(LESSON, "external-import-turn-1", **start), *turn("Use pnpm"))
    assert mined(alpha) == {LESSON: (1, "2026-03-01"), "Use pnpm": (1, "2026-04-01")}
    assert len(list(codex.activity(path))) == 1


def test_an_import_stands_in_for_a_deleted_session_unless_that_was_judged(alpha):
    for name in "ab":
        rollout(alpha, name, *turn(LESSON, "external-import-turn-1", started_at=THEN_SECONDS))
    assert mined(alpha) == {LESSON: (1, "2026-03-01")}
    original = session(alpha, "one", LESSON)
    mined(alpha)
    alpha.quick("mine", "review", "--page", "1")
    alpha.quick("mine", "apply")
    original.unlink()
    assert mined(alpha) == {}


def test_a_fork_repeats_no_turn_or_stop_even_if_its_parent_went_on(alpha):
    parent = rollout(alpha, "a", *turn(LESSON), at=THEN)
    fork = rollout(alpha, "b", *turn(LESSON), parent="a")
    os.utime(fork, (1, 1))
    session(alpha, "one", "Use pnpm")
    session(alpha, "two", "Use pnpm", forkedFrom={"messageUuid": "oneUse pnpm"})
    assert mined(alpha) == {LESSON: (1, "2026-03-01"), "Use pnpm": (1, "2026-03-01")}
    assert len({stop.key for path in (parent, fork) for stop in codex.activity(path)}) == 1


def test_replay_dates_a_forks_call_by_its_original(alpha):
    from feedback_tools.rules.replay import _tally_of_all

    call = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"command": "ls"}'}
    rollout(alpha, "b", call, at=THEN)
    rollout(alpha, "a", call, parent="b")
    env = hosts.environment(alpha.variables, alpha.home, id, id)
    assert _tally_of_all(env, []).calls[()] == {"c": THEN}
    assert _tally_of_all(env, [], since="2026-03-15").calls[()] == {}


def test_the_turn_is_what_follows_my_request(alpha):
    rollout(alpha, "a", *turn(f"# In app browser:\n- One tab is open.\n\n## My request:\n{LESSON}"))
    assert list(mined(alpha)) == [LESSON]


def test_compressed_and_one_object_sessions_are_read_and_damaged_ones_named(alpha):
    plain = rollout(alpha, "a", *turn(LESSON))
    packed = zstd.compress(plain.read_bytes())
    plain.unlink()
    for name, data in (("a", packed), ("cut", packed[:-9]), ("junk", b"junk")):
        plain.with_name(f"rollout-{name}.jsonl.zst").write_bytes(data)
    chats = alpha.home / ".gemini/tmp/shop/chats"
    messages = [7, {"id": "m", "timestamp": THEN, "type": "user", "content": {"text": "Use pnpm"}}]
    put(chats / "session-a.json", json.dumps({"sessionId": "a", "messages": messages}, indent=2))
    put(chats / "session-cut.json", '{"sessionId": ')
    expected = {LESSON: (1, "2026-04-01"), "Use pnpm": (1, "2026-03-01")}
    assert mined(alpha) == expected
    put(chats / "session-a.jsonl", lines({"sessionId": "a"}, messages[1]))
    rollout(alpha, "a", *turn(LESSON))
    plan = alpha.quick("mine", "plan")
    assert (mined(alpha), plan["transcripts"]) == (expected, 2)
    named = [os.path.basename(each["path"]) for each in plan["skipped"]]
    assert named == ["rollout-cut.jsonl.zst", "rollout-junk.jsonl.zst", "session-cut.json"]


def test_a_programs_fixed_prompt_is_no_turn_but_what_a_person_repeats_through_one_is(alpha):
    for name in "abc":
        session(alpha, f"plugin-{name}", "Never invent facts. Summarize.", "Now go on.", entrypoint="sdk-ts")
        session(alpha, f"editor-{name}", f"Task {name}", LESSON, entrypoint="sdk-ts")
        session(alpha, f"terminal-{name}", "Use pnpm", entrypoint="cli")
    assert set(mined(alpha)) == {"Task a", "Task b", "Task c", LESSON, "Use pnpm"}


@pytest.mark.parametrize("odd", [rb"\ud83d", rb"\udc00", b"\xe9", b"\t", b'", "cost": NaN, "more": "'])
def test_a_turn_is_found_in_a_line_that_a_strict_decoder_refuses(alpha, odd):
    for path in (session(alpha, "one", f"{LESSON} @@", uuid="u"), rollout(alpha, "a", *turn("Use pnpm @@"))):
        path.write_bytes(path.read_bytes().replace(b"@@", odd))
    assert {text.rstrip(" \t\ufffd") for text in mined(alpha)} == {LESSON, "Use pnpm"}


def test_find_guidance_searches_the_notes_of_codex_and_this_projects_of_gemini(alpha):
    put(alpha.home / ".codex/memories/memory_summary.md", "- Prefers pnpm over npm.\n")
    for name, root in (("here", alpha.home), ("other", "/src/other")):
        put(alpha.home / f".gemini/tmp/{name}/.project_root", str(root))
        put(alpha.home / f".gemini/tmp/{name}/memory/MEMORY.md", f"- Use pnpm {name}, not npm.\n")
    found = json.dumps(alpha.quick("find-guidance", "pnpm npm")["matches"])
    assert ("Prefers pnpm" in found, "pnpm here" in found, "pnpm other" in found) == (True, True, False)
    assert "pnpm other" in json.dumps(alpha.quick("find-guidance", "pnpm npm", "--all-projects")["matches"])
