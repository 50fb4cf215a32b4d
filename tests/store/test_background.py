"""The automatic sync: nothing waits for it, nothing is missed, and the user hears of what it changed."""

import json
import os
import signal
import sys
import time

import pytest
from machine import CLI, LESSON, ROOT, posix_only, put, script, text_of
from promoting import RULE, loaded

from feedback_tools import hosts
from feedback_tools.base import background
from feedback_tools.setup import autosync
from feedback_tools.store import sync

pytestmark = posix_only
OTHER = "Write the changelog entry in the same commit."
GUARDED = f"---\nguards:\n  - command: git push\n    action: deny\n---\n{RULE}\n"
PROMPT = f"import sys; sys.path[0] = {str(ROOT / 'src')!r}; from feedback_tools.base import background as b; "


def join(machine, remote, *options, name="codeassembly"):
    machine.syncs_by_hand = False
    added = machine.json("store", "add", name, "--remote", remote, *options)
    machine.settle()
    return added


def prompt(machine, settle=True):
    machine.run(machine.state, program=[sys.executable, "-c", PROMPT + "b.sync_if_due(sys.argv[1])"])
    if settle:
        machine.settle()


def notices(machine):
    return background.take_notices(str(machine.state))


def sent(machine, remote):
    return machine.git("log", "--all", "--name-only", "--format=", cwd=remote).count("content/events")


def on_fetch(machine, body):
    program = script(machine.home / "upload", f'{body}\nexec git upload-pack "$@"')
    machine.git("config", "remote.origin.uploadpack", program)


def wait_for(path):
    for _ in range(2000):
        if path.exists() and path.stat().st_size:
            return
        time.sleep(0.03)
    pytest.fail(f"{path} never appeared")


def test_only_a_first_remote_turns_it_on(alpha, beta, remote):
    assert join(alpha, remote)["autoSync"]
    assert not join(beta, remote, "--no-auto-sync")["autoSync"]
    assert not join(beta, remote)["autoSync"]
    prompt(beta)
    assert not (beta.state / "background").exists()


def test_a_correction_and_its_undo_reach_another_machine_with_no_command(alpha, beta, remote):
    for machine in (alpha, beta):
        join(machine, remote, "--repos", "*")
    alpha.capture()
    alpha.settle()
    assert not background.is_due(str(beta.state))
    beta.let_time_pass(6)
    prompt(beta)
    assert len(beta.lessons("--all")) == 1
    alpha.run("undo", "--yes")
    alpha.settle()
    beta.let_time_pass(6)
    prompt(beta)
    assert beta.lessons("--all") == []


def test_a_capture_that_could_write_only_the_store_is_sent_at_the_next_prompt(alpha, remote):
    join(alpha, remote)
    alpha.run("read-only", alpha.state, "capture-feedback", LESSON, program=[sys.executable, ROOT / "tests/faults.py"])
    alpha.settle()
    assert sent(alpha, remote) == 0
    prompt(alpha)
    assert sent(alpha, remote) == 1


def test_a_held_record_is_not_sent_and_makes_no_sync_due(alpha, remote):
    join(alpha, remote)
    on_fetch(alpha, 'echo >>"$HOME/fetches"')
    alpha.capture(cwd=alpha.project("shop", "https://git.example/acme/shop"))
    alpha.settle()
    assert not background.is_due(str(alpha.state))
    assert not (alpha.home / "fetches").exists()
    alpha.let_time_pass(6)
    prompt(alpha)
    assert (text_of(alpha.home / "fetches"), sent(alpha, remote)) == ("\n", 0)


@pytest.mark.parametrize("killed", [False, True])
def test_a_write_neither_waits_for_a_sync_nor_is_missed(alpha, remote, killed):
    join(alpha, remote)
    gate = 'for n in $(seq 1200); do [ -e "$HOME/go" ] && break; sleep 0.05; done'
    note = 'echo $(ps -o ppid= -p $PPID) >>"$HOME/pushing"'  # the parent of git push
    script(alpha.store / ".git/hooks/pre-push", f"{note}\n{gate}\nexit {int(killed)}")
    alpha.capture(program=CLI)
    wait_for(alpha.home / "pushing")
    alpha.capture(OTHER, program=CLI)
    prompt(alpha, settle=False)
    (worker,) = text_of(alpha.home / "pushing").split()
    assert sent(alpha, remote) == 0
    (alpha.store / ".git/hooks/pre-push").unlink()
    if killed:
        os.kill(int(worker), signal.SIGKILL)
    put(alpha.home / "go", "")
    alpha.settle()
    if killed:
        prompt(alpha)
    assert sent(alpha, remote) == 2


def test_offline_it_tries_less_often_and_tells_the_user_once_after_a_day(alpha, remote):
    join(alpha, remote)
    on_fetch(alpha, 'echo >>"$HOME/fetches"; echo no route >&2; exit 1')
    alpha.capture()
    alpha.settle()
    for _ in range(4):
        prompt(alpha)
    assert (text_of(alpha.home / "fetches"), notices(alpha)) == ("\n\n", [])
    for expected in (1, 0):
        alpha.let_time_pass(25 * 60)
        prompt(alpha)
        assert ["no route" in notice for notice in notices(alpha)] == [True] * expected
    assert "no route" in json.dumps(alpha.json("doctor", status=None))
    on_fetch(alpha, "")
    assert "no route" in alpha.run("store", "sync").stderr
    assert "no route" not in json.dumps(alpha.json("doctor", status=None))


def test_a_remote_that_hangs_meets_a_deadline(alpha, remote, monkeypatch):
    join(alpha, remote)
    on_fetch(alpha, "sleep 600")
    alpha.let_time_pass(6)
    monkeypatch.setattr(sync, "SYNC_SECONDS", 1)
    autosync._sync_stores(hosts.environment(alpha.variables, alpha.home, id, id))
    assert "did not finish in time" in json.dumps(alpha.json("doctor", status=None))
    assert list(alpha.store.glob(".git/**/*.lock")) == []


def test_it_opens_no_dialog(alpha, remote):
    join(alpha, remote)
    dialog = script(alpha.home / "dialog", 'echo >>"$HOME/asked"; exit 1')
    alpha.git("config", "core.askPass", dialog)
    on_fetch(alpha, "echo url=https://git.example | git credential fill >/dev/null 2>&1")
    alpha.run("capture-feedback", LESSON, env={"GIT_ASKPASS": str(dialog)})
    alpha.settle()
    assert (sent(alpha, remote), (alpha.home / "asked").exists()) == (1, False)


def test_own_rules_follow_at_any_sync_and_a_lifted_guard_is_named(alpha, beta, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    beta.config.mkdir()

    def after(*command):
        alpha.quick("rules", *command)
        alpha.quick("store", "sync")

    after("save", "ask-first", "--body", GUARDED)
    join(beta, remote)
    assert RULE in loaded(beta)
    assert (beta.state / "guards.json").exists()
    assert ["New rule ask-first" in notice for notice in notices(beta)] == [True]
    after("save", "ask-first", "--body", GUARDED.replace("deny", "watch"))
    beta.run("migrate", "plan")
    assert ["lost or changed a guard" in notice for notice in notices(beta)] == [True]
    next(beta.store.glob("rules/**/ask-first.md")).unlink()
    prompt(beta)
    assert notices(beta) == ["Retired rule ask-first in codeassembly: it is no longer loaded, and its guards are off."]
    after("save", "other", "--body", OTHER)
    assert OTHER in beta.run("store", "sync").stdout
    assert notices(beta) == []


@pytest.mark.parametrize("options", [(), ("--team",)])
def test_another_stores_rules_wait_for_a_sync_by_hand(alpha, beta, remote, options):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    beta.config.mkdir()
    join(beta, remote, *options, name="theirs")
    alpha.quick("rules", "save", "ask-first", "--body", RULE)
    alpha.quick("store", "sync")
    beta.let_time_pass(6)
    prompt(beta)
    assert (loaded(beta), notices(beta)) == ("", [])
    assert "is not loaded as theirs has it" in json.dumps(beta.json("doctor", status=None))
    beta.run("store", "sync")
    assert RULE in loaded(beta)
