"""Seeded properties of removing entries from an index, through the CLI on real files."""

from hypothesis import given
from hypothesis import strategies as st
from machine import put, tree

NAMES = ["a", "ba", "c d", "é"]
FORMS = ["- [T]({}.md) — hook", "* `{}.md`", "1. [[{}]]", "| [T](<{}.md>) | x |", "- [T](./{}.md#x): a\n  wrapped"]
OTHER = ["", "Prose on a.md here.", "- a plain fact", "```\n- [[a]]\n```", "> a quote", "- [Web](https://example.com)"]
entries = st.tuples(st.sampled_from(NAMES), st.sampled_from(FORMS)).map(lambda pair: (pair[0], pair[1].format(pair[0])))
blocks = st.lists(entries | st.sampled_from(OTHER).map(lambda text: (None, text)), max_size=12)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
doomed = st.sets(st.sampled_from(NAMES), min_size=1)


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
