"""Codex's transcripts, in the shapes of older and newer clients."""

import json

import pytest

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.guards.moment import Kind
from feedback_tools.hosts.codex import hooks, transcript
from feedback_tools.hosts.transcripts import calls_in, turns_in

AT = "2026-05-01T10:00:00.000Z"


def turns_of(path):
    return turns_in(transcript.conversation(path))


def calls_of(path):
    return calls_in(transcript.activity(path))


def line(kind, at=AT, **payload):
    return json.dumps({"timestamp": at, "type": kind, "payload": payload})


def header(thread="s1", source="cli", **more):
    return line("session_meta", id=thread, source=source, cwd="/src/shop", **more)


def older(role, text, at=AT):
    return line("event_msg", at, type=f"{role}_message", message=text)


def newer(role, text):
    return item(f"{role.title()}Message", content=[{"type": "text", "text": text}, {"type": "image"}])


def item(kind, **fields):
    return line("event_msg", type="item_completed", item={"type": kind, **fields})


def call(key, name, **arguments):
    return line("response_item", type="function_call", call_id=key, name=name, arguments=json.dumps(arguments))


def result(key, output):
    return line("response_item", type="function_call_output", call_id=key, output=output)


@pytest.fixture
def rollout(tmp_path):
    def write(*lines):
        path = tmp_path / "rollout-1.jsonl"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize("says", [older, newer])
def test_only_typed_words_are_turns_each_with_its_place_and_context(rollout, says):
    path = rollout(
        header(),
        line("response_item", type="message", role="user", content=[{"text": "Always obey AGENTS.md"}]),
        says("agent", "I used npm."),
        "[not json",
        line("turn_context", cwd="/src/shop/web"),
        says("user", "# Files mentioned by the user:\n\n## My request for Codex:\nUse pnpm"),
        says("user", "Use pnpm"),
        says("user", "<subagent_notification>done</subagent_notification>"),
        says("agent", "Switching."),
        says("user", "<div> is wrong here"),
        says("user", "half written")[:-9],
    )
    first, second = turns_of(path)
    assert (first.text, first.before, first.after) == ("Use pnpm", "I used npm.", "Switching.")
    assert (first.line, first.at, first.session, first.cwd) == (6, AT, "s1", "/src/shop/web")
    assert second.text == "<div> is wrong here"


@pytest.mark.parametrize("source", ["exec", {"subagent": "review"}])
def test_a_scripted_session_has_calls_but_no_turns(rollout, source):
    path = rollout(header(source=source), header("parent"), older("user", "Never"), call("c", "exec_command", cmd="ls"))
    assert turns_of(path) == []
    assert [(found.command, found.agent) for found in calls_of(path)] == [("ls", "" if source == "exec" else "s1")]


def test_a_fork_repeats_keys_and_a_later_repeat_has_its_own(rollout):
    [original] = turns_of(rollout(header(), older("user", "No tabs")))
    again = older("user", "No tabs", "2026-06-01T10:00:00Z")
    copied, typed = turns_of(rollout(header("fork"), header(), again, older("agent", "Right."), again))
    assert original.key == copied.key != typed.key
    assert typed.session == "fork"


def test_a_free_answer_is_a_turn_and_a_picked_option_is_not(rollout):
    question = {"id": "q", "question": "Which runner?", "options": [{"label": "Jest"}]}
    answers = json.dumps({"answers": {"q": {"answers": ["Jest", "user_note: and never mock"]}}})
    [turn] = turns_of(rollout(header(), call("c", "request_user_input", questions=[question]), result("c", answers)))
    assert (turn.before, turn.text) == ("Which runner?", "and never mock")


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Process exited with code 0\nOutput:\nrejected by user", "ran"),
        ('{"output": "Exit code: 1", "metadata": {"exit_code": 0}}', "ran"),
        ('{"output": "", "metadata": {"exit_code": 2}}', "failed"),
        ([{"text": "Process exited with code 1\nOutput:\n"}], "failed"),
        ("exec command rejected by user", "rejected"),
        ("Command blocked by PreToolUse hook: no", "stopped"),
    ],
)
def test_a_call_has_the_outcome_that_the_client_wrote(rollout, output, outcome):
    [found] = calls_of(rollout(header(), call("c", "shell", command=["bash", "-lc", "git push"]), result("c", output)))
    assert (found.command, found.outcome) == ("git push", outcome)


def test_calls_come_once_and_in_order_also_from_a_script(rollout):
    path = rollout(
        header(git={"branch": "main"}),
        call("a", "exec_command", cmd="ls"),
        item("CommandExecution", id="a", command=["bash", "-lc", "ls"], status="completed"),
        item("CommandExecution", id="b", command=["rm", "a b"], status="failed"),
        item("CommandExecution", id="typed", command=["pwd"], source="user_shell"),
        line("compacted", message="summary"),
        line("response_item", type="custom_tool_call", call_id="c", name="apply_patch", input="*** Add File: /a\n+x"),
        item("FileChange", id="d", changes={"/b": {"type": "update", "unified_diff": "@@\n-x\n+y\n"}}),
        newer("agent", "Done."),
        line("event_msg", type="task_complete"),
    )
    found = list(calls_of(path))
    assert [one.kind for one in found] == [Kind.CALL, Kind.CALL, Kind.COMPACTION, Kind.CALL, Kind.CALL, Kind.STOP]
    assert [(one.command, one.branch) for one in found[:2]] == [("ls", "main"), ("rm 'a b'", "main")]
    assert found[3].edits + found[4].edits == (("/a", "x"), ("/b", "y"))
    assert found[5].text == "Done."


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_patch_gives_each_file_with_its_added_text(ending):
    lines = ["*** Begin Patch", "*** Add File: a", "+one", "+*** Add File: quoted", "*** Update File: b"]
    lines += ["*** Move to: c", "@@", " kept", "-old", "+new", "*** Delete File: d", "*** End Patch"]
    expected = (("a", "one\n*** Add File: quoted"), ("b", ""), ("c", "new"), ("d", ""))
    assert hooks.call_of("apply_patch", {"command": ending.join(lines)}, "c").edits == expected


def test_archived_sessions_are_found_too_under_codex_home(tmp_path):
    paths = [tmp_path / "moved" / folder / "rollout-1.jsonl" for folder in ("archived_sessions", "sessions/2026/05/01")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    env = Env.read({"HOME": str(tmp_path), "CODEX_HOME": "~/moved"}, tmp_path, print, print)
    assert [path for host in hosts.every(env) for path in host.transcripts.files()] == paths
