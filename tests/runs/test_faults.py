"""Crashes, full disks and other writers, at every file-system step of a real process."""

import itertools
import json
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from faulty import FAULTS, at_every_step
from machine import CLI, LESSON, posix_only, put, text_of, tree

pytestmark = posix_only


def arrange(machine, command):
    """Gives the command's arguments, and the memories as they were before any run."""
    paths = [machine.memory(name, LESSON, session=name) for name in ("first", "copy")]
    machine.memory("local")
    put(paths[0].with_name("MEMORY.md"), "## A\n- [[first]]\n## B\n- [[copy]], [[local]]\n- As said in first.md\n")
    original = tree(machine.projects)
    if command == "delete":
        return ["delete", *paths], original
    machine.decide({"id": machine.plan()["local"]["id"], "route": "retain"})
    if command == "apply":
        return ["migrate", "apply"], original
    machine.run("migrate", "apply")
    if command == "undo-synced":
        machine.run("store", "sync")
    return ["undo", "--yes"], original


def end_state(machine):
    return {
        "memories": tree(machine.projects),
        "store": sorted(Path(name).parent.name for name in tree(machine.store)),
        "lessons": [(each["summary"], each["origins"]) for each in machine.quick("lessons", "list")["lessons"]],
        "runs": [(run["undone"], run["unfinished"]) for run in machine.quick("history")["runs"]],
        "to plan": len(machine.quick("migrate", "plan")["items"]),
    }


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "interrupt", "full"])
@pytest.mark.parametrize("command", ["apply", "delete", "undo", "undo-synced"])
def test_a_run_stopped_at_any_step_loses_nothing_and_the_next_finishes_it(alpha, command, fault):
    arguments, original = arrange(alpha, command)
    indexes, ends = set(), []
    for number in at_every_step(alpha, fault, arguments):
        now = tree(alpha.projects)
        trash = {path.name: path.read_bytes() for path in alpha.state.glob("runs/*/trash/*/*.md")}
        for name, (data, *_) in original.items():
            if name.endswith("MEMORY.md"):
                indexes.add(now[name][0])
            else:
                assert (now[name][0] if name in now else trash[Path(name).name]) == data, number
        assert all(event.content.endswith("session copy.") for event in alpha.events()), number
        alpha.quick(*arguments)
        ends.append(end_state(alpha))
        alpha.quick("undo", "--yes")
        assert tree(alpha.projects) == original, number
    undisturbed = end_state(alpha)
    assert [number for number, end in enumerate(ends, start=1) if end != undisturbed] == []
    assert indexes <= {  # each entry is there or gone, and nothing else differs
        b"%s## B\n- %s[[local]]\n- As said in first.md\n" % entries
        for entries in itertools.product((b"## A\n- [[first]]\n", b""), (b"[[copy]], ", b""))
    }
    print(f"{command}, {fault}: {len(ends)} points")


@pytest.mark.slow
@pytest.mark.parametrize("then", [["undo", "--yes"], ["migrate", "--auto"]], ids=" ".join)
def test_a_killed_migration_can_also_be_undone_or_followed_by_another(alpha, then):
    arguments, original = arrange(alpha, "apply")
    for number in at_every_step(alpha, "kill", arguments):
        alpha.quick(*then)
        if then[0] == "undo":
            assert (tree(alpha.projects), alpha.events()) == (original, []), number
        else:
            assert (len(alpha.quick("enumerate")["memories"]), len(alpha.events())) == (1, 1), number


@pytest.mark.parametrize("step", [12, 24, 36])
def test_a_migration_killed_midway_is_finished_by_the_next_and_can_be_undone(alpha, step):
    arguments, original = arrange(alpha, "apply")
    assert "meddled" in alpha.run("kill", step, *arguments, program=FAULTS, status=-signal.SIGKILL).stderr
    alpha.quick(*arguments)
    assert (len(alpha.quick("enumerate")["memories"]), len(alpha.events())) == (1, 1)
    alpha.quick("undo", "--yes")
    assert tree(alpha.projects) == original


@pytest.mark.slow
@pytest.mark.parametrize("command", ["delete", "undo"])
@pytest.mark.parametrize("file", ["MEMORY.md", "first.md"])
def test_a_line_that_the_host_appends_at_any_step_survives(alpha, command, file):
    arguments, _ = arrange(alpha, command)
    path = alpha.folder() / file
    for number in at_every_step(alpha, "append", arguments, env={"APPEND_TO": str(path)}):
        kept = path if path.exists() else next(alpha.state.glob(f"runs/*/trash/*/{file}"))
        assert text_of(kept).count("- from the host\n") == 1, number
        if file == "MEMORY.md":
            assert ("[[first]]" in text_of(path)) == (command == "undo"), number


@pytest.mark.parametrize("count", [3, pytest.param(12, marks=pytest.mark.slow)])
def test_a_host_that_keeps_appending_loses_no_line(alpha, count):
    paths = [alpha.memory(f"m{n}") for n in range(count)]
    index, done, written = paths[0].with_name("MEMORY.md"), threading.Event(), []

    def host():
        while not done.wait(0.002):
            written.append(f"- fact {len(written)}")
            with open(index, "a") as file:
                file.write(written[-1] + "\n")

    thread = threading.Thread(target=host)
    thread.start()
    try:
        processes = [alpha.start("delete", path) for path in paths]
        errors = [process.communicate()[1] for process in processes]
    finally:
        done.set()
        thread.join()
    assert [process.returncode for process in processes] == [0] * count, errors
    assert sorted(text_of(index).splitlines()) == sorted(written)


def test_migrations_and_first_captures_at_once_give_one_event_each(alpha):
    for number in range(20):
        alpha.memory(f"m{number}")
    commands = [("migrate", "--auto")] * 3 + [("capture-feedback", f"Lesson {n}") for n in range(3)]
    replies = [json.loads(process.communicate()[0]) for process in [alpha.start(*c, "--json") for c in commands]]
    assert all(reply["ok"] for reply in replies), replies
    assert (len(alpha.events()), text_of(alpha.folder() / "MEMORY.md")) == (23, "")


def test_a_folder_that_turns_read_only_stops_no_other_and_is_finished_later(alpha):
    stuck, free = alpha.memory("stuck", project="-src-blog"), alpha.memory("free")
    reply = alpha.json("read-only", "-src-blog", "migrate", "--auto", program=FAULTS, status=1)
    assert (reply["captured"], reply["failed"], stuck.exists(), free.exists()) == (1, 1, True, False)
    assert "unfinished" in alpha.run("doctor").stdout
    alpha.run("doctor", "--fix")
    assert (stuck.exists(), len(alpha.events())) == (False, 2)


def test_a_duplicate_stays_when_its_originals_capture_fails(alpha):
    alpha.capture("Another lesson")
    paths = [alpha.memory(name, LESSON) for name in "ab"]
    assert alpha.json("read-only", "content", "migrate", "--auto", program=FAULTS, status=1)["failed"] == 2
    assert all(path.exists() for path in paths)


@pytest.mark.parametrize(
    ("blocked", "command"), [(".claude", ["migrate", "--auto"]), (".agents", ["capture-feedback", "x"])]
)
def test_a_write_that_the_sandbox_blocks_names_the_setting_and_changes_nothing(alpha, blocked, command):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    alpha.capture()
    alpha.memory("a")
    before = tree(alpha.config), tree(alpha.store)
    sandbox = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', alpha.home / blocked, *CLI]
    done = alpha.run(*command, program=sandbox, env={"SANDBOX_RUNTIME": "1"}, status=1)
    assert all(name in done.stdout + done.stderr for name in ("sandbox.excludedCommands", "allowWrite"))
    assert (tree(alpha.config), tree(alpha.store)) == before
