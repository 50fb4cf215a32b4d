"""When a check counts, going by what each host's hooks are told."""

import json

import pytest
from machine import put

from feedback_tools import hosts
from feedback_tools.guards.decide import decide
from feedback_tools.guards.guard import Guard, GuardIndex
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session
from feedback_tools.guards.summaries import verdicts_in

FAILED, PASSED = "== 3 failed, 9 passed in 1.2s ==", "== 12 passed, 1 xfailed in 1.2s =="


class Hooked:
    """A session that owes `pytest` from its start."""

    def __init__(self, host):
        guard = Guard({"command": "git push", "unless-ran": "pytest", "after": "start", "action": "deny"})
        self.host, self.guards, self.session, self.calls = host, GuardIndex([guard]), Session(), 0

    def send(self, event, **fields):
        moment = hosts.dialect(self.host).moment_of({"hook_event_name": event, "cwd": "/shop", **fields})
        decision = decide(self.guards, moment, self.session, Places("/home/u"))
        self.session = Session(**json.loads(json.dumps(vars(decision.session))))
        return decision.action

    def begin(self, command, **more):
        self.calls += 1
        event, tool = ("BeforeTool", "run_shell_command") if self.host == "gemini" else ("PreToolUse", "Bash")
        self.call = {"tool_name": tool, "tool_input": {"command": command, **more}, "tool_use_id": f"c{self.calls}"}
        return self.send(event, **self.call)

    def run(self, command, output="", status=0, **more):
        self.begin(command, **more)
        if self.host == "gemini":
            ending = f"\nExit Code: {status}" if status else ""
            self.send("AfterTool", **self.call, tool_response={"llmContent": f"Output: {output}{ending}"})
        elif self.host == "codex":
            self.send("PostToolUse", **self.call, tool_response=output)
        elif status:
            self.send("PostToolUseFailure", **self.call, error=f"Exit code {status}\n{output}")
        else:
            self.send("PostToolUse", **self.call, tool_response={"stdout": output})

    def owes(self):
        return self.begin("git push") == "deny"


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    ("command", "output", "status", "is_owed"),
    [
        ("pytest", PASSED, 0, False),
        ("uv run pytest", FAILED, 1, True),
        ("pytest && git push", FAILED, 1, True),
        ("pytest && git push", f"{PASSED}\nerror: failed to push some refs", 1, False),
        ("pytest | tail", FAILED, 0, True),
        ("pytest || true", FAILED, 0, True),
        ("pytest; echo done", FAILED, 0, True),
        ("pytest 2>&1 | tail", "bash: line 1: pytest: command not found", 0, True),
        ("pytest | tail", f"test_a.py::test_3 failed PASSED\n{PASSED}", 0, False),
        ("pytest | grep FAILED", "", 1, False),
        ("ruff check; pytest | tail", f"Found 2 errors.\n{PASSED}", 0, False),
        ("pytest | tail; git stash pop; pytest | tail", f"{FAILED}\n{PASSED}", 0, False),
        ("pytest &", "", 0, True),
        ("python -m pytest --version", "pytest 8", 0, True),
        ("pytest --collect-only -q", "", 0, True),
    ],
)
def test_a_check_counts_when_it_succeeded(host, command, output, status, is_owed):
    agent = Hooked(host)
    agent.run(command, output, status)
    assert agent.owes() == is_owed


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_later_failure_undoes_a_success(host):
    agent = Hooked(host)
    for output, status in ((PASSED, 0), (FAILED, 1), (PASSED, 0)):
        agent.run("pytest", output, status)
        assert agent.owes() == bool(status)


def test_a_check_without_a_result_counts_only_where_no_result_is_ever_reported():
    agent = Hooked("claude")
    agent.begin("pytest")
    assert not agent.owes()
    agent.send("UserPromptSubmit", prompt="go on")
    assert agent.owes()


def test_a_check_that_ran_out_of_time_is_owed():
    agent = Hooked("claude")
    agent.run("pytest | tail", "Command timed out after 2m 0s", 143)
    assert agent.owes()


@pytest.mark.parametrize("status", ["completed", "failed", "killed"])
def test_a_check_in_the_background_is_owed_until_its_success_is_told(status):
    agent = Hooked("claude")
    agent.run("pytest", run_in_background=True)
    assert agent.owes()
    notice = f"<task-notification>\n<tool-use-id>c1</tool-use-id>\n<status>{status}</status>\n</task-notification>"
    agent.send("UserPromptSubmit", prompt=notice)
    assert agent.owes() == (status != "completed")


@pytest.mark.parametrize(
    ("failure", "success"),
    [
        ("1 passed, 2 errors in 0.1s", "3 passed, 2 warnings in 0.1s"),
        ("FAILED (failures=1)", "OK (skipped=1)"),
        ("Tests:       1 failed, 4 passed, 5 total", "Tests:       1 skipped, 4 passed, 5 total"),
        ("\x1b[2m  Tests \x1b[22m \x1b[31m2 failed\x1b[39m | 3 passed (5)", "  Tests  5 passed (5)"),
        ("  2 failing", "  4 passing (9ms)"),
        (" 1 fail", " 0 fail"),
        ("# fail 2", "# fail 0"),
        ("FAIL\tshop/cart\t0.01s", "ok  \tshop/cart\t0.01s"),
        ("test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"),
        ("5 examples, 1 failure", "5 examples, 0 failures"),
        ("3 runs, 4 assertions, 0 failures, 1 errors, 0 skips", "3 runs, 4 assertions, 0 failures, 0 errors, 0 skips"),
        ("FAILURES!", "OK (3 tests, 4 assertions)"),
        ("Failed!  - Failed: 1, Passed: 2", "Passed!  - Failed: 0, Passed: 3"),
        ("[INFO] BUILD FAILURE", "BUILD SUCCESSFUL in 2s"),
        ("make: *** [Makefile:2: test] Error 1", "All checks passed!"),
        ("src/a.ts(1,2): error TS2322: Type", "Found 0 errors."),
        ("✖ 3 problems (1 error, 2 warnings)", "✖ 2 problems (0 errors, 2 warnings)"),
        ("Found 3 errors (1 fixed, 2 remaining).", "Found 3 errors (3 fixed, 0 remaining)."),
        ("Found 1 error in 1 file (checked 2 source files)", "Success: no issues found in 2 source files"),
        ("web:test:  ELIFECYCLE  Test failed.", " Tasks:    3 successful, 3 total"),
    ],
)
def test_the_usual_summaries_are_understood(failure, success):
    assert [verdicts_in(line, "just check", "just check | tail") for line in (failure, success)] == [[False], [True]]


@pytest.mark.parametrize(
    ("host", "event", "tool"), [("claude", "PreToolUse", "Write"), ("gemini", "BeforeTool", "write_file")]
)
def test_a_rewrite_adds_only_the_lines_that_the_file_lacks(tmp_path, host, event, tool):
    put(tmp_path / "a.py", "print(1)\n")
    given = {"file_path": "a.py", "content": "print(1)\nlog(2)\n"}
    sent = {"hook_event_name": event, "cwd": str(tmp_path), "tool_name": tool, "tool_input": given}
    assert hosts.dialect(host).moment_of(sent).edits == (("a.py", "log(2)\n"),)
