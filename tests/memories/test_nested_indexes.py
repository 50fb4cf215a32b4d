"""A subfolder with an index of its own."""

import os

import pytest
from machine import LESSON, memory_text, posix_only, put, text_of, tree

ROOT_INDEX = "- [Git](git/MEMORY.md) — all about git\n- [Push](push.md)\n"
TAGS = "- [Tags](tags.md) — stays\n"


def arrange(machine, entries):
    """Two memories are called push.md: one at the top, and one in git/."""
    folder = machine.folder()
    put(folder / "MEMORY.md", ROOT_INDEX)
    put(folder / "push.md", memory_text("Pushes go to the mirror.", "mirror", kind="project"))
    put(folder / "git/tags.md", memory_text("Tags are signed.", "tags", kind="project"))
    return put(folder / "git/push.md", memory_text(LESSON, "ask")), put(folder / "git/MEMORY.md", entries)


def findings(machine, *options):
    return {check["name"]: check["message"] for check in machine.json("doctor", *options)["checks"]}


@pytest.mark.parametrize("link", ["[P](push.md)", "[P](./push.md)", "[P](git/push.md)", "[[push]]", "[[ask]]"])
def test_its_entry_goes_and_comes_back_and_a_namesakes_stays(alpha, link):
    memory, index = arrange(alpha, f"- {link} — hook\n{TAGS}")
    before = tree(alpha.config, times=True)
    assert alpha.quick("delete", memory)["results"][0]["indexUpdated"]
    assert (text_of(index), text_of(alpha.folder() / "MEMORY.md")) == (TAGS, ROOT_INDEX)
    alpha.quick("undo")
    assert tree(alpha.config, times=True) == before


def test_every_index_that_lists_a_memory_is_reconciled_and_mentions_are_reported(alpha):
    _, index = arrange(alpha, f"- [Up](../up.md)\n{TAGS}\nRead ../up.md first.\n")
    reply = alpha.quick("delete", alpha.memory("up"))
    assert text_of(index) == f"{TAGS}\nRead ../up.md first.\n"
    assert text_of(alpha.folder() / "MEMORY.md") == ROOT_INDEX
    assert reply["mentions"] == [{"path": str(index), "line": 3, "memory": "up.md"}]


def test_undo_keeps_what_was_added_since(alpha):
    memory, index = arrange(alpha, "- [P](push.md)\n" + TAGS)
    alpha.quick("delete", memory)
    put(index, TAGS + "- new\n")
    alpha.quick("undo")
    assert text_of(index) == "- [P](push.md)\n" + TAGS + "- new\n"


def test_a_memory_that_is_already_gone_loses_its_entry(alpha):
    memory, index = arrange(alpha, "- [P](push.md)\n" + TAGS)
    memory.unlink()
    alpha.quick("delete", memory)
    assert text_of(index) == TAGS


def test_a_migration_keeps_the_entrys_words_and_can_be_undone(alpha):
    _, index = arrange(alpha, "- [P](push.md) — never on a Friday afternoon\n" + TAGS)
    before = tree(alpha.config, times=True)
    alpha.run("migrate", "--auto")
    (event,) = (alpha.store / "content/events").glob("*.md")
    assert ("never on a Friday afternoon" in text_of(event), text_of(index)) == (True, TAGS)
    alpha.run("undo")
    assert tree(alpha.config, times=True) == before


def test_doctor_counts_its_entries_and_mends_it_in_place(alpha):
    kept = TAGS + "- [Force](force.md) — never force\n- Always rebase.\n"
    _, index = arrange(alpha, "- [Lost](lost.md)\n" + kept)
    before, found = tree(alpha.config, times=True), findings(alpha)
    assert found["dangling-entries"].endswith(": git/lost.md")
    assert found["unlisted-memories"].endswith(": git/push.md")
    assert all(words in found["index-only-lessons"] for words in ("git/force.md", "git/MEMORY.md, line 4"))
    assert not {"dangling-entries", "unlisted-memories"} & set(findings(alpha, "--fix"))
    assert (text_of(index), text_of(alpha.folder() / "MEMORY.md")) == (kept + "- [ask](push.md)\n", ROOT_INDEX)
    alpha.quick("undo")
    assert tree(alpha.config, times=True) == before


def test_a_plain_page_that_the_index_names_lists_memories_too(alpha):
    put(alpha.folder() / "MEMORY.md", "- [Git](git/README.md)\n")
    put(alpha.folder() / "git/README.md", TAGS)
    put(alpha.folder() / "git/tags.md", memory_text("Tags are signed.", kind="project"))
    assert "unlisted-memories" not in findings(alpha)


@posix_only
def test_one_that_cannot_be_read_holds_back_only_its_own_memories(alpha):
    memory, index = arrange(alpha, "")
    index.unlink()
    os.mkfifo(index)
    own, other = alpha.json("delete", memory, alpha.memory("other"), status=1)["results"]
    assert (own["deleted"], "git/MEMORY.md" in own["note"], other["deleted"]) == (False, True, True)
