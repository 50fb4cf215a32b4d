import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback_tools.base.errors import Problem
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule, for_editing, parse, render

pattern = st.from_regex(r"!?[a-z*~/#&:,'\"{}\[\]é-]{1,8}", fullmatch=True)
patterns = st.lists(pattern, unique=True, max_size=3).map(tuple)
texts = st.sampled_from(["Knock.", "One\n\n---\n\nTwo", "---\npaths: [x]\n---\nKnock."])


@given(patterns, patterns, texts)
def test_both_forms_read_back(repos, paths, text):
    rule = Rule("knock", text, scope=Scope(repos, paths))
    assert parse("knock", render(rule)) == parse("knock", for_editing(rule)) == rule


def test_a_rule_is_written_in_the_oldest_format_that_can_say_it():
    assert render(Rule("knock", "Knock.", since="2026-01-02T10:00:00Z")).startswith("---\nformat: 1\n")
    assert render(Rule("knock", "Knock.", scope=Scope(paths=("*.tf",)))).startswith("---\nformat: 2\n")


@pytest.mark.parametrize(
    "written", ['paths: ["a/*.{b,c}", d]', 'Paths: "a/*.{b,c}, d"', 'paths:\n\t- "a/*.{b,c}"\n\t- d  # why']
)
def test_patterns_as_people_write_them(written):
    assert parse("knock", f"---\n{written}\n---\nKnock.").scope == Scope(paths=("a/*.{b,c}", "d"))


@pytest.mark.parametrize(
    ("document", "line", "advice"),
    [
        ("---\nrepos: [a]\npath: [b]\n---\nKnock.", 3, "Did you mean `paths`?"),
        ("\n\n---\n\nrepo: [a]\n---\nKnock.", 5, "Did you mean `repos`?"),
        ("---\ncolour: red\n---\nKnock.", 2, "Remove it"),
        ("---\nrepos: [a]\npaths: **/*.tf\n---\nKnock.", 3, "in quotes"),
        ("---\nrepos: !github.com/acme/shop\n---\nKnock.", 2, "quote each pattern"),
        ("---\nrepos:\n  - a\n  - !b\n---\nKnock.", 2, "quote each pattern"),
        ("---\npaths: {a: b}\n---\nKnock.", 2, "a list of patterns"),
        ('---\npaths: ["a\\nb"]\n---\nKnock.', 2, "a list of patterns"),
        ("---\nformat: new\n---\nKnock.", 2, "Remove the line"),
        ("---\nKnock.\n---\nTwice.", 2, "after the second `---`"),
        ("---\npaths: [a]\nKnock.", 1, "no closing"),
        ("---\npaths: [a]\n---\n", 3, "text is empty"),
    ],
)
def test_a_mistake_is_named_by_its_line(document, line, advice):
    with pytest.raises(Problem) as raised:
        parse("knock", document, "knock.md")
    assert raised.value.code == "invalid-rule"
    assert str(raised.value).startswith(f"knock.md, line {line}: ")
    assert advice in str(raised.value)


def test_a_newer_format_is_named_before_its_unknown_keys():
    with pytest.raises(Problem, match="Upgrade"):
        parse("knock", "---\nlater: key\nformat: 99\n---\nKnock.")


def test_a_repeated_anchor_is_reported_by_its_line():
    with pytest.raises(Problem, match="line 2: anchors and aliases"):
        parse("knock", "---\npahts: [&x a, &x b]\n---\nKnock.")
