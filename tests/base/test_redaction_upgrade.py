"""The store still knows a memory that the first release redacted differently."""

import pytest

TEXTS = ["When mysql is down, list the dumps with find . -print0 first.", "Build in /home/runner/work, always."]


@pytest.mark.parametrize("text", TEXTS)
def test_a_memory_that_it_migrated_is_an_exact_copy(alpha, released, text):
    alpha.memory("note", text)
    assert alpha.json("migrate", "--auto", program=released)["captured"] == 1
    assert text not in alpha.events()[0].content
    alpha.memory("note", text)
    (item,) = alpha.json("migrate", "plan")["items"]
    assert (item["route"], "an exact copy" in item["reason"]) == ("delete", True)


def test_a_memory_whose_lesson_was_retracted_does_not_come_back(alpha, released):
    alpha.memory("note", TEXTS[0])
    (result,) = alpha.json("migrate", "--auto", program=released)["results"]
    alpha.run("lessons", "retract", result["event"])
    alpha.memory("note", TEXTS[0])
    assert alpha.json("migrate", "--auto")["captured"] == 0


def test_memories_that_differ_only_in_someone_elses_home_are_both_captured(alpha):
    for user in ("runner", "node"):
        alpha.memory(user, f"Build in /home/{user}/work, always.")
    assert alpha.json("migrate", "--auto")["captured"] == 2
