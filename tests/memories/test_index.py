"""Edits to an index, as bytes in and bytes out."""

from pathlib import Path

from feedback_tools.memories import index
from feedback_tools.memories.references import Names

NAMES = Names(Path("/project/memory"), {"a.md": None, "old.md": None})


def without_old(text):
    return index.without(text.encode(), NAMES, {"old.md"})[0].decode()


def test_an_entry_goes_with_its_details():
    assert without_old("- [[old]]\n  - why\n- [[a]]\n") == "- [[a]]\n"


def test_details_stay_while_another_memory_shares_the_entry():
    assert without_old("- [[old]], [[a]]\n  - why\n") == "- [[a]]\n  - why\n"


def test_a_memory_that_is_named_only_in_a_hook_stays_listed():
    assert without_old("- [[old]] — goes with [[a]]\n") == "- [[a]]\n"


def test_only_the_files_that_had_an_entry_are_reported():
    assert index.without(b"- [[old]]\n", NAMES, {"old.md", "a.md"})[1] == {"old.md"}


def test_a_link_definition_goes_with_its_last_use():
    assert without_old("- [Old][o]\n[o]: old.md\n") == ""


def test_a_link_definition_that_prose_uses_stays():
    rest = "Read [it][o] first.\n[o]: old.md\n"
    assert without_old("- [Old][o]\n" + rest) == rest


def test_an_emptied_section_goes_but_not_the_title():
    assert without_old("# Title\n## Git\n- [[old]]\n") == "# Title\n"


def test_a_section_that_was_empty_already_stays():
    assert without_old("- [[old]]\n## Later\n") == "## Later\n"


def test_an_added_entry_has_a_line_of_its_own_with_the_files_line_end():
    assert index.with_entries(b"# M\r\n- one", ["- two"]) == b"# M\r\n- one\r\n- two\r\n"


def test_a_new_entry_escapes_what_would_break_its_link():
    assert index.entry_for("x (2).md", "[X]", "hook") == "- [X](x%20%282%29.md) — hook"


def test_a_mention_is_given_once_a_line_and_never_from_a_fence():
    assert index.mentions("```\nold.md\n```\n[[old]], old.md, a.md\n", NAMES, {"old.md"}) == [(4, "old.md")]
