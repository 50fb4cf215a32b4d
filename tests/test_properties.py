"""Seeded properties, through the CLI on real files."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machine import Machine, memory_text, put, tree

from feedback_tools.base.redaction import Redactor

NAMES = ["a", "ba", "c d", "é"]
FORMS = ["- [T]({}.md) — hook", "* `{}.md`", "1. [[{}]]", "| [T](<{}.md>) | x |", "- [T](./{}.md#x): a\n  wrapped"]
OTHER = ["", "Prose on a.md here.", "- a plain fact", "```\n- [[a]]\n```", "> a quote", "- [Web](https://example.com)"]
entries = st.tuples(st.sampled_from(NAMES), st.sampled_from(FORMS)).map(lambda pair: (pair[0], pair[1].format(pair[0])))
blocks = st.lists(entries | st.sampled_from(OTHER).map(lambda text: (None, text)), max_size=12)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
doomed = st.sets(st.sampled_from(NAMES), min_size=1)


@pytest.fixture
def fresh(tmp_path):
    numbers = itertools.count()
    return lambda: Machine(tmp_path / str(next(numbers)))


def fill(machine, index):
    put(machine.folder() / "MEMORY.md", index)
    return {name: machine.memory(name, listed=False) for name in NAMES}


@given(blocks=blocks, gone=doomed, encoding=encodings, end=st.sampled_from(["\n", "\r\n"]))
def test_reconciling_changes_only_the_removed_entries(fresh, blocks, gone, encoding, end):
    def saved(kept):
        return "".join(text + "\n" for name, text in blocks if kept(name)).replace("\n", end).encode(encoding)

    machine = fresh()
    paths = fill(machine, saved(lambda name: True))
    machine.quick("delete", *(paths[name] for name in gone))
    assert (machine.folder() / "MEMORY.md").read_bytes() == saved(lambda name: name not in gone)


@given(
    pieces=st.lists(st.binary(max_size=8) | st.sampled_from([b"\n", b"- [[a]]", b"## H\n", b", ba.md"])), gone=doomed
)
def test_delete_then_undo_is_the_identity(fresh, pieces, gone):
    machine = fresh()
    paths = fill(machine, b"".join(pieces))
    before = tree(machine.config, times=True)
    machine.quick("delete", *(paths[name] for name in gone))
    assert not any(paths[name].exists() for name in gone)
    machine.quick("undo")
    assert tree(machine.config, times=True) == before


# Line ends, wikilinks and secrets are changed on purpose, and tested elsewhere.
characters = st.characters(codec="utf-8", exclude_characters="\r")
texts = st.lists(st.text(characters) | st.sampled_from(["---\n", ": ", " #", '"', "\n", "null"]), min_size=1).map(
    "".join
)


@given(summary=texts, body=texts)
def test_any_text_survives_capture_and_read(fresh, summary, body):
    machine = fresh()
    summary, body = f"{summary}x", f"{body}x"
    if "[[" in summary + body or Redactor(machine.home)(summary + "\n" + body) != summary + "\n" + body:
        return
    options = [f"--summary={summary}", f"--body={body}"]
    event = machine.quick("capture-event", "--store", "codeassembly", "--tags", "feedback", *options)
    (shown,) = machine.quick("lessons", "show", event["id"])["events"]
    assert (shown["summary"], shown["body"]) == (" ".join(summary.split()), body.lstrip("\n"))
    assert machine.events()[0]["summary"] == shown["summary"]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["-a", "-b"]), texts | st.sampled_from(["No.", "In this repo, no."])), min_size=1
    )
)
def test_a_migration_is_idempotent(fresh, memories):
    machine = fresh()
    for number, (project, body) in enumerate(memories):
        put(machine.folder(project) / f"{number}.md", memory_text(body))
    first = machine.quick("migrate", "--auto")
    assert first["captured"] + first["retained"] + first["deleted"] == len(memories)
    after = tree(machine.config, times=True), tree(machine.home / ".agents", times=True)
    assert machine.quick("migrate", "--auto")["run"] is None
    assert (tree(machine.config, times=True), tree(machine.home / ".agents", times=True)) == after
