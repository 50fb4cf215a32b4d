"""A correction made once reaches the session next door and the next machine, in the real clients."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from claude_client import CLIENT, Host, bash
from codex_client import Codex
from isolation import run_scripted
from machine import LESSON, Machine

pytestmark = pytest.mark.slow
CAPTURE = bash(f"feedback-tools capture-feedback '{LESSON}' --everywhere")
ALLOWED = "Bash(feedback-tools *)"
# One session stays open for three prompts. After its first, another session captures.
SIDE_BY_SIDE = """
say() {
    echo '{"type": "user", "message": {"role": "user", "content": "go on"}}'
    until [ "$(grep -c '"type":"result"' ~/replies)" -ge "$1" ]; do sleep 0.1; done
}
: > ~/replies
{ say 1; "$0" -p capture --allowedTools "$1" </dev/null >&2; say 2; say 3; } |
    "$0" -p --input-format stream-json --output-format stream-json --verbose >> ~/replies
"""


def installed(folder, route):
    host = Host(folder)
    host.install(route)
    return host


@pytest.mark.parametrize("route", ["install", "plugin"])
def test_a_capture_reaches_a_session_that_is_already_open_once(tmp_path, route):
    host = installed(tmp_path, route)
    env = host.machine.variables | host.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    command = ["sh", "-c", SIDE_BY_SIDE, str(CLIENT), ALLOWED]
    first, *_, second, third = run_scripted(
        host.machine, "scripted_model.py", command, env, [None, CAPTURE], host.shop
    )["requests"]
    assert [json.dumps(each["messages"]).count(LESSON) for each in (first, second, third)] == [0, 1, 1]


def test_a_capture_reaches_codex_on_another_machine_with_no_command(tmp_path, remote):
    laptop = installed(tmp_path, "install")
    with TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:  # Codex's sandbox hides /dev
        desktop = Codex(Machine(Path(folder) / "desktop", "beta"))
        desktop.trust_hooks()
        for machine in (laptop.machine, desktop.machine):
            machine.run("store", "add", "codeassembly", "--remote", remote, "--auto-sync")
        desktop.machine.settle()
        laptop.client("-p", "capture", "--allowedTools", ALLOWED, calls=[CAPTURE])
        laptop.machine.settle()
        assert desktop.machine.events() == []
        desktop.machine.let_time_pass(6)
        desktop.act()
        desktop.machine.settle()
        assert desktop.act()[0].count(LESSON) == 1
