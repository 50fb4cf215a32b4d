"""What a person at an 80-column terminal sees."""

import os
import re
import select
import subprocess
import sys
import time

import pytest
from machine import CLI, LESSON, posix_only, put, script

from benchmarks.scratch import on_terminal

pytestmark = posix_only


def session(machine, *arguments, typed="", **env):
    return on_terminal([*CLI, *arguments], machine.variables | env, machine.home, typed)


@pytest.mark.parametrize(("typed", "left"), [("n\n", 2), ("\n", 2), ("y\n", 0)])
def test_migrate_shows_a_plan_that_fits_and_asks(alpha, typed, left):
    for name in "ab":
        alpha.memory(name, LESSON, description="確認 " * 60)
    shown = re.sub(r"\x1b\[\d*[mK]", "", session(alpha, "migrate", typed="n\n" + typed))
    assert max(len(line) + line.count("確認") * 2 for line in re.split("[\r\n]", shown) if "Apply?" not in line) <= 80
    assert all(words in shown for words in ("Capture 1", "Delete 1", "an exact copy of", "trash", "undo"))
    assert len(alpha.json("enumerate")["memories"]) == left


def test_the_plan_can_be_edited_and_only_what_changed_is_a_decision(alpha):
    alpha.memory("a")
    alpha.memory("guess", "In this repo, seed the database first.")
    edit = "import sys, pathlib\nf = pathlib.Path(sys.argv[1])\n"
    edit += "f.write_text(f.read_text().replace('route: capture', 'route: retain'))"
    session(alpha, "migrate", typed="n\ne\ny\n", EDITOR=f"{sys.executable} {put(alpha.home / 'edit.py', edit)}")
    assert list(alpha.plan()) == ["guess"]


def test_migrate_offers_to_install_until_a_hook_briefs(alpha):
    alpha.memory("a", project=alpha.project("shop"))
    assert "no longer see 1 lesson" in session(alpha, "migrate", typed="n\nn\n")
    assert not (alpha.config / "settings.json").exists()
    assert "at start: none" in session(alpha, "migrate", typed="\nn\n")
    assert "Install the hook" not in session(alpha, "migrate", typed="y\n")
    assert len(alpha.json("brief", cwd=alpha.home / "shop")["lessons"]) == 1


def test_migrate_offers_no_install_that_would_not_help(alpha):
    alpha.memory("a")
    put(alpha.config / "settings.json", '{"disableAllHooks": true}')
    alpha.run("install")
    shown = session(alpha, "migrate", typed="n\n")
    assert "disableAllHooks" in shown
    assert "Install the hook" not in shown


def test_undo_names_the_run_and_confirms(alpha):
    path = alpha.memory("a")
    alpha.run("delete", path)
    assert "deleted a.md" in session(alpha, "undo", typed="n\n")
    assert not path.exists()
    session(alpha, "undo", typed="y\n")
    assert path.exists()


def test_colour_is_for_terminals_and_no_color_is_honoured(alpha):
    alpha.memory("a")
    assert "\x1b[1m" in session(alpha, "list")
    assert "\x1b[1m" not in session(alpha, "list", NO_COLOR="1") + alpha.run("list").stdout


def test_wrapping_loses_no_letter_of_an_indented_line(alpha):
    words = [f"word{number}" for number in range(30)]
    alpha.run("capture-event", "--store", "codeassembly", "--summary", "Long", "--body", "B", "--tags", ",".join(words))
    assert re.findall(r"word\d+", session(alpha, "retrieve-events", NO_COLOR="1")) == words


def test_a_next_step_is_not_split_between_lines(alpha):
    shown = session(alpha, "lessons", "show", "ZZZZZZZZ", NO_COLOR="1")
    assert "feedback-tools lessons list --all" in shown.splitlines()


@pytest.mark.parametrize(("command", "said"), [("brief", "Nothing to brief"), ("export", "No rule applies")])
def test_an_empty_result_is_explained_only_to_a_person(alpha, command, said):
    assert said in session(alpha, command)
    assert alpha.run(command).stdout == ""


def test_slow_work_shows_progress(alpha, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    alpha.capture()
    script(remote / "hooks/pre-receive", "sleep 1.5")
    assert "Pushing to the remote…" in session(alpha, "store", "sync")


def test_no_progress_is_drawn_over_the_question_after_a_bad_edit(alpha):
    alpha.memory("a")
    edit = "import sys, pathlib\nf = pathlib.Path(sys.argv[1])\n"
    edit += "f.write_text(f.read_text().replace('route: capture', 'route: nowhere'))"
    env = alpha.variables | {"EDITOR": f"{sys.executable} {put(alpha.home / 'edit.py', edit)}"}
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*CLI, "migrate"], env=env, cwd=alpha.home, stdin=theirs, stdout=theirs, stderr=theirs
    ) as cli:
        os.close(theirs)
        os.write(ours, b"n\ne\n")
        shown = b""
        while b"Edit again?" not in shown and select.select([ours], [], [], 30)[0]:
            shown += os.read(ours, 4096)
        time.sleep(1.5)  # longer than progress takes to appear
        if select.select([ours], [], [], 0)[0]:
            shown += os.read(ours, 4096)
        cli.kill()
    os.close(ours)
    assert shown.endswith(b"Edit again? [Y/n]: ")
