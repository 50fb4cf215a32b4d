"""OpenCode's plugin and database, in the shapes that 1.19 has."""

import json
import shutil
import sqlite3
import subprocess

import pytest
from machine import put

from feedback_tools import hosts
from feedback_tools.guards.moment import Kind, Outcome

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id, parent_id, directory, time_created);
CREATE TABLE message (id, session_id, time_created, data);
CREATE TABLE part (id, message_id, session_id, time_updated, data);
INSERT INTO session VALUES ('top', NULL, '/code/shop', 1), ('sub', 'top', '/code/shop', 2),
    ('fork', NULL, '/code/shop', 3);
"""
DRIVER = """
const client = { session: { get: async ({ path }) => ({ data: { parentID: path.id === "sub" ? "top" : undefined } }) } }
const plugin = await (await import(process.argv[1])).FeedbackTools({ client, directory: process.cwd() })
const system = ["Be brief."]
await plugin["experimental.chat.system.transform"]({ sessionID: "top" }, { system })
const call = plugin["tool.execute.before"]({ tool: "bash", sessionID: "sub" }, { args: { command: "git push" } })
console.log(JSON.stringify([system, await call.then(() => "ran", (error) => error.message)]))
"""


def opencode(machine):
    return hosts.named(hosts.environment(machine.variables, machine.home, id, id), "opencode")


def database(machine):
    data = machine.variables.get("XDG_DATA_HOME") or machine.home / ".local/share"
    return put(machine.home / data / "opencode/opencode.db", "")


@pytest.fixture
def client(alpha):
    connection = sqlite3.connect(database(alpha), isolation_level=None)
    connection.executescript(SCHEMA)
    yield connection
    connection.close()


def add(client, session, second, role, **part):
    key, at = f"{session}{second}", 1_772_000_000_000 + 1000 * second
    message = json.dumps({"role": role, "time": {"created": at}})
    client.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (key, session, at, message))
    client.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", (key, key, session, at, json.dumps(part)))


def test_what_a_person_typed_is_read_once_while_the_client_has_the_database_open(alpha, client):
    for session in ("top", "sub", "fork"):
        add(client, session, 1, "assistant", type="text", text="I pushed it.")
        add(client, session, 2, "user", type="text", text='"No, never push."')
        add(client, session, 3, "user", type="text", text="Continue.", synthetic=True)
    past = opencode(alpha).transcripts
    turns = [turn for path in past.files() for turn in past.turns(path)]
    assert [(turn.text, turn.before) for turn in turns] == [("No, never push.", "I pushed it.")] * 2
    assert turns[0].key == turns[1].key
    assert [len(paths) for paths in past.sessions()] == [2, 1]
    alpha.run("mine", "plan")
    assert alpha.run("mine", "review").stdout.count("No, never push.") == 1


def test_calls_have_their_outcomes_and_reading_leaves_no_file(alpha, client):
    states = [{"status": "completed", "metadata": {"exit": status}} for status in (0, 1, None)]
    for second, state in enumerate([*states, {"status": "error", "error": "The user's rule no-push: Never."}]):
        state["input"] = {"command": "pytest", "workdir": "api"}
        add(client, "top", second, "assistant", type="tool", tool="bash", callID="c", state=state)
    client.close()
    past = opencode(alpha).transcripts
    path = past.files()[0]
    calls = past.calls(path)
    assert [call.outcome for call in calls] == [Outcome.RAN, Outcome.FAILED, Outcome.INTERRUPTED, Outcome.STOPPED]
    assert {call.folder for call in calls} == {"/code/shop/api"}
    assert list(path.parent.parent.iterdir()) == [path.parent]


def test_a_damaged_database_is_named(alpha):
    path = put(database(alpha), "This is no database. " * 20)
    past = opencode(alpha).transcripts
    assert past.files() == [path]
    with pytest.raises(OSError, match="not a database"):
        past.version(path)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write", {"filePath": "a.py", "content": "new"}),
        ("edit", {"filePath": "a.py", "oldString": "old", "newString": "old\nnew"}),
        ("apply_patch", {"patchText": "*** Begin Patch\n*** Update File: a.py\n+new\n*** End Patch"}),
    ],
)
def test_each_editing_tool_shows_the_lines_that_it_adds(tool, arguments, tmp_path):
    sent = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments, "cwd": str(tmp_path)}
    call = hosts.dialect("opencode").moment_of(sent)
    assert (call.kind, call.edits) == (Kind.CALL, (("a.py", "new"),))


def test_install_creates_no_agents_file_and_uninstall_leaves_no_file(alpha):
    host = opencode(alpha)
    alpha.run("install", "--host", "opencode")
    assert host.hooks.enforces_guards()
    assert not (host.config / "AGENTS.md").exists()
    alpha.run("install", "--host", "opencode", "--no-brief")
    assert host.hooks.file.exists()
    assert not host.hooks.registered(host.hooks.every)
    alpha.run("uninstall")
    assert not [path for path in host.config.rglob("*") if path.is_file()]


def test_an_edited_plugin_is_kept(alpha):
    plugin = opencode(alpha).hooks.file
    alpha.run("install", "--host", "opencode")
    put(plugin, plugin.read_text() + "// Mine.\n")
    alpha.run("uninstall")
    assert plugin.read_text().endswith("// Mine.\n")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize(
    ("program", "result"),
    [
        (None, "ran"),
        ("echo Traceback; exit 1", "ran"),
        ("echo null", "ran"),
        ("""grep -q '"session_id":"top","agent_id":"sub"' && echo '{"decision": "block", "reason": "No."}'""", "No."),
    ],
)
def test_the_plugin_gives_the_rules_and_only_a_refusal_stops_a_call(alpha, program, result):
    host = opencode(alpha)
    host.hooks.change(host.hooks.every, wanted=True, dry_run=False, own_file=True)
    put(host.config / "feedback-tools.md", "Never push.")
    put(host.config / "package.json", '{"type": "module"}')
    if program:
        put(alpha.home / ".local/bin/feedback-tools", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{program}\n").chmod(0o755)
    command = [shutil.which("node"), "--input-type=module", "-e", DRIVER, host.hooks.file.as_uri()]
    variables = {"HOME": str(alpha.home), "PATH": str(alpha.home)}
    done = subprocess.run(command, env=variables, cwd=alpha.home, capture_output=True, check=True)
    assert json.loads(done.stdout) == [["Be brief.\n\nNever push."], result]
