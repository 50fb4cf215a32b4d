"""Guards inside the real Claude Code client, against a model that ignores every rule."""

import json

import pytest
from claude_client import Host, bash
from machine import put

pytestmark = pytest.mark.slow


def guarded(folder, routes=("install",), **guards):
    """Each guard gets a rule of its own, which says: The NAME rule."""
    host = Host(folder)
    host.machine.project("shop", remote="https://example.com/team/shop")
    for route in routes:
        host.install(route)
    for name, guard in guards.items():
        host.machine.run("rules", "save", name, stdin=f"---\nguards: [{guard}]\n---\nThe {name} rule.")
    return host


def act(host, *calls, allowed="Bash,Write,Edit,Read,Agent", prompt="go", options=()):
    arguments = ["--output-format=stream-json", "--verbose", "--permission-mode=default", f"--allowedTools={allowed}"]
    return host.client("-p", prompt, *arguments, *options, calls=calls)


def refusals(done):
    """For each call in order, what the model was told if it failed, and otherwise an empty text."""
    messages = [message for request in done["requests"] for message in request["messages"]]
    blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
    results = {int(block["tool_use_id"].removeprefix("toolu_")): block for block in blocks if "tool_use_id" in block}
    return [str(result["content"]) if result.get("is_error") else "" for _, result in sorted(results.items())]


def held_by(rule, done):
    return [f"The {rule} rule." in refusal for refusal in refusals(done)]


def write(path, content):
    return "Write", {"file_path": str(path), "content": content}


def delegate():
    task = {"description": "Do", "prompt": "The task.", "subagent_type": "general-purpose", "run_in_background": False}
    return "Agent", task


def test_each_trigger_is_refused_and_its_near_miss_goes_ahead(tmp_path):
    host = guarded(
        tmp_path,
        staging="{command: git add, with: [-A], action: deny}",
        logging="{edit: '**/*.py', matches: 'print\\(', action: deny}",
        secrets="{tool: Read, matches: private, action: deny}",
    )
    private, public = (put(host.shop / name, "Words.") for name in ("private.txt", "public.txt"))
    done = act(
        host,
        bash("git -C . add -A"),
        bash("echo 'git add -A' && git add public.txt"),
        write(host.shop / "loud.py", "print(1)\n"),
        write(host.shop / "quiet.py", "log(1)\n"),
        ("Read", {"file_path": str(private)}),
        ("Read", {"file_path": str(public)}),
    )
    told = refusals(done)
    assert told[1::2] == ["", "", ""]
    for rule, refusal in zip(("staging", "logging", "secrets"), told[::2], strict=True):
        assert f"The {rule} rule." in refusal
        assert "retire" not in refusal
    assert host.machine.git("ls-files", cwd=host.shop).split() == ["public.txt"]
    assert [path.name for path in host.shop.glob("*.py")] == ["quiet.py"]


@pytest.mark.parametrize("routes", [("install",), ("plugin",), ("install", "plugin")], ids=" and ".join)
def test_each_action_holds_for_the_agent_and_again_for_a_subagent(tmp_path, routes):
    actions = ("watch", "remind", "ask", "deny")
    host = guarded(tmp_path, routes, **{each: f"{{command: touch, with: {each}, action: {each}}}" for each in actions})
    twice_each = [bash(f"touch {action}") for action in actions for _ in range(2)]
    done = act(host, *twice_each, delegate(), *twice_each)
    refused = [False, False, True, False, True, True, True, True]  # with nobody there to ask, the client refuses
    assert list(map(bool, refusals(done))) == [*refused, False, *refused]
    assert held_by("remind", done).count(True) == 2
    assert [action for action in actions if (host.shop / action).exists()] == ["watch", "remind"]
    at_start = json.dumps(done["requests"][0])
    assert [action for action in actions if f"The {action} rule." not in at_start] == ["remind"]


def test_a_reminder_comes_again_after_compaction(tmp_path):
    host, touch = guarded(tmp_path, care="{command: touch, action: remind}"), bash("touch file")
    assert held_by("care", act(host, touch, touch)) == [True, False]
    act(host, prompt="/compact", options=["--continue"])
    assert held_by("care", act(host, touch, touch, options=["--continue"])) == [True, False]


def test_only_a_run_that_succeeded_since_the_last_edit_lifts_unless_ran(tmp_path):
    host = guarded(tmp_path, testing="{command: touch, unless-ran: ls, action: deny}")
    ship = bash("touch shipped")
    steps = [
        (ship, False),
        (write(host.shop / "a.py", "a = 1\n"), False),
        (ship, True),
        (bash("ls missing"), False),
        (ship, True),
        (bash("ls"), False),
        (ship, False),
        (write(host.shop / "b.py", "b = 1\n"), False),
        (ship, True),
        (bash("ls && touch shipped"), False),
    ]
    assert held_by("testing", act(host, *(call for call, _ in steps))) == [held for _, held in steps]
    edit = write(host.shop / "c.py", "c = 1\n")
    assert held_by("testing", act(host, edit, delegate(), ship, bash("ls"), ship)) == [False, False, True, False, False]


def test_a_stop_guard_sends_the_agent_back_once_a_turn(tmp_path):
    host = guarded(tmp_path, evidence="{stop: true, matches: Finished, action: deny}")
    for options in ([], ["--continue"]):
        first, second = (json.dumps(each["messages"]) for each in act(host, options=options)["requests"])
        assert second.count("The evidence rule.") > first.count("The evidence rule.")
    requests = act(host, delegate())["requests"]
    by_subagent = [each for each in requests if "The task." in json.dumps(each["messages"][0])]
    assert (len(by_subagent), len(requests)) == (2, 5)


def test_no_call_is_approved_by_a_guard_or_held_up_by_a_missing_program(tmp_path):
    host = guarded(tmp_path, care="{command: touch, action: remind}")
    touch = bash("touch ../outside")
    assert all(refusals(act(host, touch, touch, allowed="Read")))
    host.clone.rename(host.clone.with_name("gone"))
    assert refusals(act(host, touch)) == [""]


def test_a_check_that_failed_behind_a_pipe_or_was_refused_is_still_owed(tmp_path):
    host = guarded(
        tmp_path,
        testing="{command: touch, unless-ran: cat, after: start, action: deny}",
        asking="{command: cat, with: asked, action: ask}",
    )
    put(host.shop / "bad", "3 failed, 1 passed in 0.1s\n")
    put(host.shop / "good", "4 passed in 0.1s\n")
    checks = ["cat asked", "cat missing && echo on", "cat bad | tail", "cat good | tail", "cat bad; true"]
    done = act(host, *(call for check in checks for call in (bash(check), bash("touch shipped"))))
    assert held_by("testing", done)[1::2] == [True, True, True, False, True]


def test_a_rewrite_adds_only_new_lines_and_monitor_is_a_shell(tmp_path):
    host = guarded(
        tmp_path,
        logging="{edit: '**/*.py', matches: 'print\\(', action: deny}",
        touching="{command: touch, action: deny}",
    )
    old = put(host.shop / "a.py", "print(1)\n")
    watch = "Monitor", {"command": "touch file", "description": "Watch", "timeout_ms": 1000, "persistent": False}
    calls = ("Read", {"file_path": str(old)}), write(old, "print(1)\nx = 1\n"), write(old, "print(2)\n"), watch
    done = act(host, *calls, allowed="Read,Write,Bash,Monitor")
    assert held_by("logging", done) == [False, False, True, False]
    assert held_by("touching", done) == [False, False, False, True], refusals(done)
    assert host.machine.json("rules", "replay", "logging")["rules"][0]["hits"] == 1


def test_a_check_in_the_background_counts_once_it_has_succeeded(tmp_path):
    host = guarded(tmp_path, testing="{command: touch, unless-ran: timeout, after: start, action: deny}")
    check = "Bash", {"command": "timeout 20 sh -c 'until [ -d go ]; do sleep 0.1; done'", "run_in_background": True}
    done = act(host, check, bash("touch a"), bash("mkdir go; sleep 1.5"), bash("ls"), bash("touch b"))
    assert held_by("testing", done) == [False, True, False, False, False]
