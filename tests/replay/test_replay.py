"""rules replay, on transcripts as the hosts write them."""

import json
import uuid

import pytest
from machine import put, tree

ADD_ALL = "{command: git add, with: [-A], action: deny}"
UNTESTED = "{command: git commit, unless-ran: pytest, action: ask}"
EDIT = {"tool": "Edit", "file_path": "/src/shop/app/a.py", "old_string": "a", "new_string": "b"}


def line(kind, content, at="2026-03-02T10:00", cwd="/src/shop", branch="main"):
    fields = {"uuid": str(uuid.uuid4()), "timestamp": f"{at}:00.000Z", "cwd": str(cwd), "gitBranch": branch}
    return json.dumps({"type": kind, "message": {"content": [content]}, **fields}) + "\n"


def call(command=None, error=None, tool="Bash", where=None, **given):
    key, where = str(uuid.uuid4()), where or {}
    use = {"type": "tool_use", "id": key, "name": tool, "input": given or {"command": command}}
    result = {"type": "tool_result", "tool_use_id": key, "content": error or "", "is_error": bool(error)}
    return line("assistant", use, **where) + line("user", result, **where)


def on(day, command, times=1, **more):
    return "".join(call(command, where={"at": f"2026-{day}T10:00"}, **more) for _ in range(times))


def session(alpha, *lines, name="s1"):
    return put(alpha.projects / "-src-shop" / f"{name}.jsonl", "".join(lines))


def document(*guards, more=""):
    return f"---\n{more}guards: [{', '.join(guards)}]\n---\nTake care.\n"


def replayed(alpha, *guards, more="", options=()):
    path = put(alpha.home / "draft.md", document(*guards, more=more))
    (rule,) = alpha.quick("rules", "replay", "--file", path, *options)["rules"]
    return rule


def dated_rule(alpha):
    alpha.quick("store", "add", "codeassembly")
    header = "format: 2\nsince: 2026-03-11T00:00:00Z\n"
    put(alpha.store / "rules/scoped/by-name.md", document(ADD_ALL, more=header))


def test_a_draft_counts_attempts_once_and_no_mentions_and_changes_nothing(alpha):
    first = call("cd app && git add -Av") + call("git commit -m 'no git add -A'")
    session(alpha, first)
    session(alpha, first, on("03-03", "git add -A", error="PreToolUse:Bash hook error: no"), name="s2-resumed")
    path = put(alpha.home / "draft.md", document(ADD_ALL, "{command: git add, action: remind}"))
    before = tree(alpha.home)
    reply = alpha.quick("rules", "replay", "--file", path)
    (rule,) = reply["rules"]
    assert (reply["calls"], rule["name"], rule["hits"], rule["stopped"], rule["transcripts"]) == (3, "draft", 2, 1, 2)
    assert (rule["before"], rule["after"]) == (666.67, None)
    assert [each["text"] for each in rule["examples"]] == ["git add -A", "cd app && git add -Av"]
    assert tree(alpha.home) == before


def test_a_saved_rule_is_compared_on_either_side_of_its_date(alpha):
    dated_rule(alpha)
    session(alpha, on("03-02", "git add -A", 12), on("03-02", "ls", 8), on("03-17", "ls", 20))
    (rule,) = alpha.quick("rules", "replay")["rules"]
    assert (rule["before"], rule["after"], rule["trend"]) == (600, 0, "fell")
    assert rule["weeks"][0] == {"week": "2026-03-02", "calls": 20, "hits": 12}
    shown = alpha.run("rules", "replay", "by-name").stdout.splitlines()
    chart = [each.split() for each in shown if each.startswith("  2026") and "shop" not in each]
    assert chart == [
        ["2026-03-02", "█" * 20, "12", "20"],
        ["2026-03-09", "0", "0", "←", "rule,", "2026-03-11"],
        ["2026-03-16", "0", "20"],
    ]
    assert max(map(len, shown)) < 80
    assert "Too few calls to tell" in alpha.run("rules", "replay", "--since", "2026-03-10").stdout


def test_a_draft_under_a_saved_name_has_its_date(alpha):
    dated_rule(alpha)
    session(alpha, on("03-02", "git push"), on("03-17", "ls"))
    rule = replayed(alpha, "{command: git push, action: watch}", options=["by-name"])
    assert (rule["before"], rule["after"]) == (1000, 0)


@pytest.mark.parametrize(("error", "hits"), [(None, 0), ("Exit code 1", 1), ("Permission to use Bash was denied", 1)])
def test_only_a_check_that_succeeded_counts(alpha, error, hits):
    session(alpha, call(**EDIT), call("pytest", error), call("git commit"))
    assert replayed(alpha, UNTESTED)["hits"] == hits


def test_a_session_remembers_its_subagents_and_what_came_before_since_but_no_other_session(alpha):
    session(alpha, call(**EDIT), on("03-03", "git commit -m one"), on("03-05", "git commit -m two"))
    session(alpha, on("03-04", "pytest"), name="s1/subagents/agent-a")
    session(alpha, on("03-03", "git commit -m other"), name="s2")
    rule = replayed(alpha, UNTESTED, options=["--since", "2026-03-03"])
    assert [each["text"] for each in rule["examples"]] == ["git commit -m one"]


@pytest.mark.parametrize(
    ("guard", "text"),
    [
        ("edit: 'app/*.py', matches: 'print'", "print(2)"),
        ("tool: 'mcp__linear__*'", "mcp__linear__save"),
        ("stop: true, matches: should work", "It should work."),
        ("command: git push, branch: main", "git push first"),
    ],
)
def test_each_trigger_works_in_a_folder_that_is_gone(alpha, guard, text):
    session(
        alpha,
        call(**EDIT | {"new_string": "print(2)"}),
        call(**EDIT | {"old_string": "print(1)\na", "new_string": "print(1)\nb"}),
        call(tool="mcp__linear__save", title="x"),
        call("git push first"),
        call("git push second", where={"branch": "topic"}),
        call("git -C /elsewhere push third"),
        line("assistant", {"type": "text", "text": "It should work."}),
    )
    (example,) = replayed(alpha, f"{{{guard}, action: watch}}")["examples"]
    assert text in example["text"]


def test_a_scoped_rule_is_measured_by_the_calls_in_its_repositories(alpha):
    shop = alpha.project("shop", "git@github.com:acme/shop.git")
    session(alpha, call("git add -A", where={"cwd": shop}), call("ls", where={"cwd": shop}), call("git add -A"))
    rule = replayed(alpha, ADD_ALL, more="repos: [github.com/acme/*]\n")
    assert (rule["hits"], rule["before"], rule["examples"][0]["project"]) == (1, 500, "~/shop")


def test_codex_is_read_a_bad_file_is_skipped_and_examples_are_redacted(alpha):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    arguments = json.dumps({"cmd": f"TOKEN={secret} git add -A"})
    payload = {"type": "function_call", "name": "exec_command", "call_id": "c1", "arguments": arguments}
    entry = {"timestamp": "2026-03-02T10:00:00Z", "type": "response_item", "payload": payload}
    put(alpha.home / ".codex/sessions/rollout-1.jsonl", json.dumps(entry) + "\n")
    broken = session(alpha, "not JSON\n")
    reply = alpha.json("rules", "replay", "--file", "-", stdin=document(ADD_ALL))
    assert (reply["rules"][0]["hits"], reply["skipped"][0]["path"]) == (1, str(broken))
    assert secret not in json.dumps(reply)


def test_many_sessions_are_judged_in_several_processes(alpha):
    for number in range(60):
        session(alpha, call("git add -A"), call("ls"), name=f"s{number}")
    reply = alpha.json("rules", "replay", "--file", "-", stdin=document(ADD_ALL))
    assert (reply["calls"], reply["rules"][0]["hits"], len(reply["rules"][0]["examples"])) == (120, 60, 10)


def test_what_cannot_be_replayed_is_refused(alpha):
    def refusal(*arguments, stdin=""):
        return alpha.run("rules", "replay", *arguments, stdin=stdin, status=None).stderr

    assert "no rule named 'absent'" in refusal("absent")
    assert "has no guard" in refusal("--file", "-", stdin="Take care.")
    assert "is not a date" in refusal("--since", "lately")
    assert "stdin, line 2" in refusal("--file", "-", stdin=document("{command: git add}"))
