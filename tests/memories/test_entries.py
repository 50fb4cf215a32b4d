"""Which lines of an index are entries, and whose."""

from pathlib import Path

import pytest

from feedback_tools.memories.entries import Index, Verdict, judge, shares_in
from feedback_tools.memories.references import Names

NAMES = Names(Path("/project/memory"), {"a.md": None, "b.md": None})


def verdict_on(line, follows_prose=False):
    return judge(line, shares_in(line, NAMES.references(line)), follows_prose=follows_prose)


def entries_of(text):
    return Index(text, NAMES).entries


def shares_of(line):
    (entry,) = entries_of(line)
    return [line[share.start : share.end] for share in entry.parts]


@pytest.mark.parametrize("line", ["- [A](a.md) is good", "- a.md — hook", "- Git: a.md", "| x | a.md |", "a.md: hook"])
def test_a_name_that_is_set_apart_makes_an_entry(line):
    assert verdict_on(line) is Verdict.ENTRY


@pytest.mark.parametrize("line", ["- a.md explains it", "- Follow a.md", "| read a.md first |", "See: a.md"])
def test_a_name_that_may_be_part_of_a_sentence_is_doubtful(line):
    assert verdict_on(line) is Verdict.DOUBTFUL


@pytest.mark.parametrize("line", ["- Read a.md first", "a.md explains it", "For all of this see: a.md", "- No name"])
def test_a_sentence_is_prose(line):
    assert verdict_on(line) is Verdict.PROSE


def test_a_name_that_ends_a_wrapped_sentence_is_prose():
    assert verdict_on("a.md.", follows_prose=True) is Verdict.PROSE


def test_a_doubtful_line_is_the_entry_of_a_memory_with_no_other():
    assert [entry.certain for entry in entries_of("- Follow a.md\n")] == [False]


def test_a_doubtful_line_gives_way_to_a_certain_entry():
    assert [entry.text for entry in entries_of("- Follow a.md\n- [[a]]\n")] == ["- [[a]]\n"]


@pytest.mark.parametrize("text", ["```\n- [[a]]\n```\n", "<!--\n- [[a]]\n-->\n", "[a]: a.md\n"])
def test_code_comments_and_link_definitions_hold_no_entry(text):
    assert entries_of(text) == []


def test_an_entry_takes_the_lines_that_it_wraps_onto():
    assert entries_of("- [[a]] — one\n  two\n- [[b]]\n")[0].lines == range(2)


def test_details_end_before_the_blank_line_that_follows_them():
    assert entries_of("- [[a]]\n  - one\n\n  two\n\nProse.\n")[0].details == (1, 2, 3)


def test_each_memory_on_a_line_has_its_own_hook():
    assert shares_of("- [[a]] — one; [[b]] — two") == ["[[a]] — one", "[[b]] — two"]


def test_a_hook_after_bare_names_belongs_to_no_single_one():
    assert shares_of("- [[a]] and [[b]] — both") == ["[[a]]", "[[b]]"]


def test_a_name_within_a_hook_has_no_share():
    assert shares_of("- [[a]] — unlike [[b]]") == ["[[a]] — unlike [[b]]"]


def test_a_row_lists_memories_in_one_cell_only():
    assert shares_of("| [[a]] | [[b]] |") == ["[[a]]"]
