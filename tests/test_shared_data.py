"""Real memory stores and reference cases. They are not ours to ship, so these tests skip where they are absent."""

import re

import pytest
from machine import SHARED, memory_text, needs_corpus, put, text_of, tree

from benchmarks import quality
from benchmarks.scratch import copy_writable

pytestmark = needs_corpus
CORPUS = SHARED / "corpus"


def cases(kind):
    tomllib = pytest.importorskip("tomllib")
    found = tomllib.loads(text_of(SHARED / "cases.toml"))[kind]
    assert found
    return found


def test_every_real_memory_is_routed_nothing_else_changes_and_undo_restores_every_byte(alpha):
    copy_writable(CORPUS, alpha.config)
    alpha.run("install")
    before = tree(alpha.config, times=True)
    assert alpha.json("migrate", "plan")["unbriefed"] == 0
    reply = alpha.json("migrate", "--auto")
    assert reply["captured"] + reply["retained"] + reply["deleted"] == 198
    removed = {
        r["path"][len(str(alpha.config)) + 1 :].replace("\\", "/") for r in reply["results"] if r["route"] != "retain"
    }
    after = tree(alpha.config, times=True)
    assert before.keys() - after.keys() == removed
    assert {name.rpartition("/")[2] for name in after if after[name] != before[name]} == {"MEMORY.md"}
    for name in removed:
        folder, _, file = name.rpartition("/")
        assert not re.search(rf"\((\./)?{re.escape(file)}\)", after[f"{folder}/MEMORY.md"][0].decode())
    assert alpha.json("migrate", "--auto")["run"] is None
    assert tree(alpha.config, times=True) == after
    alpha.run("undo")
    assert tree(alpha.config, times=True) == before


def test_recall_and_routes_agree_with_the_labels():
    found = quality.measure(CORPUS)
    assert found.recalled / found.queries >= 0.8
    assert found.agreed / found.labelled >= 0.75
    assert found.different_deleted == 0


def test_the_brief_keeps_the_words_of_removed_entries_in_no_more_room():
    found = quality.measure_brief(CORPUS)
    assert found.entries > 100
    assert found.kept / found.entries >= 0.95
    assert found.size_after <= found.size_before


def test_reference_cases_for_reading(alpha):
    for number, case in enumerate(cases("read")):
        folder = alpha.folder(f"-{number}-x")
        put(folder / case.get("file", "m.md"), case["text"].encode(case.get("encoding", "utf-8")))
        wanted = {key: case[key] for key in ("name", "description", "originSessionId") if key in case}
        found = alpha.quick("enumerate", "--memory-store", folder)["memories"]
        assert [{key: memory[key] for key in wanted} for memory in found] == [wanted] * case.get("feedback", True), case


def test_reference_cases_for_the_index(alpha):
    for number, case in enumerate(cases("index")):
        index = put(alpha.folder(f"-{number}-x") / "MEMORY.md", case["before"])
        put(index.with_name("keep.md"), memory_text("Stays."))
        alpha.quick("delete", put(index.with_name(case.get("file", "gone.md")), memory_text("Goes.")))
        assert text_of(index) == case["after"], case


def test_reference_cases_for_secrets(alpha):
    for case in cases("secret"):
        stored = text_of(alpha.quick("capture-feedback", case["text"].replace("|", ""))["path"])
        assert case["kept"] in stored
        assert case.get("hidden", "\0") not in stored


@pytest.mark.skipif(not (SHARED / "transcripts").is_dir(), reason="the real transcripts are absent")
def test_mining_finds_the_labelled_corrections_and_puts_lessons_first():
    mined = quality.measure_mining(SHARED / "transcripts")
    assert mined.found / mined.corrections >= 0.97
    assert mined.unlisted / mined.items <= 0.05
    assert mined.near_top / mined.lessons >= 0.7
