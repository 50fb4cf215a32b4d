"""Writing and reading marks."""

from pathlib import Path

import pytest

from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import marks
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.projects import Origin

PATH = Path("marks/M1.yaml")
AT = "2026-01-16T10:00:00.000Z"
TEXT = f'format: 1\nkind: addressed\nat: "{AT}"\nabout: [E1]\n'
ADDRESSED = Mark("M1", Kind.ADDRESSED, AT, ("E1",))


def read(text):
    return marks.parse(PATH, text.encode())


def written_and_read(mark):
    return read(marks.render(mark, Redactor(Path("/home/someone"))))


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_is_read_back(kind):
    assert written_and_read(ADDRESSED._replace(kind=kind)).kind is kind


@pytest.mark.parametrize("words", ["PR #12", "rule:knock", "a: b", "[x], y", "null", "*it", "it's", 'a "b"', "提交 🙂"])
def test_text_is_read_back_as_written(words):
    mark = ADDRESSED._replace(about=(words, "E1"), by=words, summary=words)
    assert written_and_read(mark) == mark


def test_a_sighting_keeps_its_origin():
    origin = Origin(AT, "alpha", "s1", "~/shop", memory_store="~-shop", estimated=True)
    assert written_and_read(ADDRESSED._replace(kind=Kind.SEEN_AGAIN, origin=origin)).origin == origin


def test_a_quoted_hash_in_a_list_is_no_comment():
    assert read(TEXT.replace("[E1]", "['PR #12', abc]")).about == ("PR #12", "abc")


def test_unknown_keys_are_passed_over():
    assert read(TEXT + "later:\n  nested: [1, 2]\n") == ADDRESSED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mark_saved_on_windows_reads_the_same(encoding):
    assert marks.parse(PATH, TEXT.replace("\n", "\r\n").encode(encoding)) == ADDRESSED


def test_a_list_indented_with_a_tab_is_read():
    assert read(TEXT.replace(" [E1]", "\n\t- E1")) == ADDRESSED


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "no `format`"),
        ("- a list", "no `format`"),
        (TEXT.replace("addressed", "unheard-of"), "known `kind`"),
        (TEXT.replace("[E1]", "[]"), "`about` list"),
        (TEXT.replace("[E1]", "[E1"), "line"),
        (TEXT + "about: [E2]\n", "given twice"),
    ],
)
def test_what_is_no_mark_is_refused_with_the_reason(text, why):
    with pytest.raises(ValueError, match=why):
        read(text)


def test_a_newer_format_is_refused():
    with pytest.raises(Problem, match="format 2"):
        read("format: 2\n")
