"""Strict frontmatter, and the YAML beneath it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback_tools.base import yamltext

words = st.text(st.characters(codec="utf-8") | st.sampled_from(" #:,[]'\"\n"), min_size=1)


def fields(header):
    return yamltext.parse(f"---\n{header}\n---\nBody.\n")[0]


def test_a_hash_inside_quotes_is_no_comment():
    assert fields("addressed-by: ['PR #12', abc]") == {"addressed-by": ["PR #12", "abc"]}


def test_a_summary_typed_by_hand_keeps_its_hash():
    assert fields("summary: Café, from issue #40 on") == {"summary": "Café, from issue #40 on"}


def test_scalars_stay_text_under_keys_in_lower_case():
    assert fields("Outer:\n  A: 2.50\n  b: off\n  c: ~") == {"outer": {"a": "2.50", "b": "off", "c": None}}


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("a: b\nc: d: e", "line 3"),
        ("a: b\na: c", "given twice"),
        ("a: &x b\nc: *x", "aliases"),
        ("a: " + "[" * 30 + "]" * 30, "nested more than"),
        ("a: " + "[" * 30_000 + "]" * 30_000, "nest"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "aliases"),
        ("a: &x [*x]", "recursive"),
        ("only words", "key: value"),
    ],
    ids=range(8),
)
def test_what_would_need_a_guess_is_refused(header, reason):
    with pytest.raises(yamltext.BadYaml, match=reason):
        fields(header)


def test_several_documents_are_refused():
    with pytest.raises(yamltext.BadYaml, match="several documents"):
        yamltext.load("a: b\n---\nc: d\n")


@given(summary=words, cwd=words, tags=st.lists(words, min_size=1))
def test_what_is_written_is_read_back(summary, cwd, tags):
    written = {"summary": summary, "cwd": cwd, "tags": tags}
    assert fields(yamltext.dump(written)) == written
