"""Safe writes on other systems, whose answers are played here."""

import errno
import os
import sys

import pytest
from machine import posix_only, put, text_of

from feedback_tools.base import contended, files

AS_ON_MACOS = """
import fcntl, os, sys, types
from feedback_tools.base import files
from feedback_tools.cli.main import main

def full_flush(descriptor, command, *rest, real=fcntl.fcntl):
    if command != "full":
        return real(descriptor, command, *rest)
    in_trash = any("a.md" in names for folder, _, names in os.walk(os.environ["HOME"]) if "trash" in folder)
    print("flushed", in_trash, os.path.exists(sys.argv[-1]), file=sys.stderr)

files.sys = types.SimpleNamespace(platform="darwin")
fcntl.F_FULLFSYNC, fcntl.fcntl = "full", full_flush
main()
"""


def refuse(monkeypatch, times, winerror=32, meanwhile=lambda: None):
    """Make the next replacements fail, and give the list of pauses that follow."""
    pauses, replace = [], os.replace

    def refusing(source, target):
        if len(pauses) >= times:
            return replace(source, target)
        meanwhile()
        error = PermissionError(errno.EACCES, "in use")
        error.winerror = winerror
        raise error

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    return pauses


@pytest.mark.parametrize("winerror", [5, 32])
def test_a_replace_that_windows_refuses_for_a_moment_is_tried_again(tmp_path, monkeypatch, winerror):
    path = put(tmp_path / "file", "old")
    refuse(monkeypatch, 3, winerror)
    files.write(path, b"new")
    assert text_of(path) == "new"


@pytest.mark.parametrize(("winerror", "waits"), [(32, True), (None, False)])
def test_a_lasting_refusal_leaves_the_old_file_alone(tmp_path, monkeypatch, winerror, waits):
    path = put(tmp_path / "file", "old")
    pauses = refuse(monkeypatch, 1000, winerror)
    with pytest.raises(PermissionError):
        files.write(path, b"new")
    assert (text_of(path), os.listdir(tmp_path), bool(pauses)) == ("old", ["file"], waits)


def test_what_is_saved_during_a_refusal_is_kept(tmp_path, monkeypatch):
    path = put(tmp_path / "file", "gone\nkept\n")
    refuse(monkeypatch, 1, meanwhile=lambda: put(path, "new\ngone\nkept\n"))
    contended.update(path, lambda data: (data.replace(b"gone\n", b""), None))
    assert text_of(path) == "new\nkept\n"


@posix_only
def test_macos_empties_the_drives_cache_once_between_the_copy_and_the_removal(alpha):
    paths = [alpha.memory("b", project="-other"), alpha.memory("a")]
    source = os.path.dirname(os.path.dirname(os.path.dirname(files.__file__)))
    done = alpha.run("delete", *paths, program=[sys.executable, "-c", AS_ON_MACOS], env={"PYTHONPATH": source})
    assert done.stderr.splitlines() == ["flushed True True"]
    assert not any(path.exists() for path in paths)
