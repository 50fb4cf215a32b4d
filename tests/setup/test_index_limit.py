"""`doctor --fix` keeps an index within what the host loads."""

import pytest
from machine import put, text_of


def fix(machine, index):
    """The index afterwards, and the next step for the memories that are still unlisted."""
    path = put(machine.folder() / "MEMORY.md", index)
    for name in "ab":
        machine.memory(name, listed=False, kind="project")
    checks = machine.json("doctor", "--fix")["checks"]
    return text_of(path), [check["fix"] for check in checks if check["name"] == "unlisted-memories"]


@pytest.mark.parametrize(
    ("index", "added"),
    [
        ("x\n" * 199, "- [a](a.md)\n"),
        ("x\n" * 199 + "x", ""),
        ("x\n" * 230, ""),
        ("é" * 12_490 + "\n", "- [a](a.md)\n"),
    ],
    ids=["room for a line", "full", "past the limit", "room for a few bytes"],
)
def test_only_the_entries_that_fit_are_added(alpha, index, added):
    after, (step,) = fix(alpha, index)
    assert after == index + added
    assert "no room" in step
    assert alpha.json("doctor", "--fix")["run"] is None


def test_a_dangling_entry_makes_room(alpha):
    assert fix(alpha, "- [L](lost.md)\n" + "x\n" * 198) == ("x\n" * 198 + "- [a](a.md)\n- [b](b.md)\n", [])
