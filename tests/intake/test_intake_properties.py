"""Seeded properties of capture and migration, through the CLI on real files."""

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from machine import memory_text, put, tree

# Line ends, wikilinks and secrets are changed on purpose, and tested elsewhere.
characters = st.characters(codec="utf-8", exclude_characters="\r")
syntax = st.sampled_from(["---\n", ": ", " #", '"', "\n", "null"])
texts = st.lists(st.text(characters) | syntax, min_size=1).map("".join)
# Drawn a character at a time: st.text also offers the source's own strings, among them the labels of secrets.
wordless_texts = st.lists(characters | syntax, min_size=1, max_size=40).map("".join)


@given(summary=wordless_texts, body=wordless_texts)
def test_any_text_survives_capture_and_read(fresh, summary, body):
    machine = fresh()
    summary, body = f"{summary}x", f"{body}x"
    assume("[[" not in summary + body)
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
