"""Guards in a rule's document."""

import pytest

from feedback_tools.base.errors import Problem
from feedback_tools.records import rules


def document(*lines):
    return "\n".join(["---", "guards:", "  - {stop: true, action: watch}", *lines, "---", "Take care."])


def test_guards_are_stored_and_edited_as_they_were_written():
    rule = rules.parse(
        "care",
        document(
            "  - Command: git add",
            "    with: [-A, --all, ., 'no', '7']",
            r"    matches: '\bTODO: #\d{1,2}\\'",
            "    action: Deny",
            r'    catches: ["git add <<E\n---\nE", "a\u2028b"]',
        ),
    )
    assert rule.guards[0] == {"stop": True, "action": "watch"}
    assert rule.guards[1]["with"] == ["-A", "--all", ".", "no", "7"]
    assert rule.is_guarded
    for write in (rules.render, rules.for_editing):
        assert rules.parse("care", write(rule)) == rule


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["  - git push"], "line 4: a guard should be"),
        (["  - action: ask"], "line 4: this guard has no trigger"),
        (["  - command: ls"], "line 4: this guard has no `action`"),
        (["  - command: ls", "    edit: a", "    action: ask"], "line 5: this guard has several triggers"),
        (["  - command: ls", "    action: allow"], "line 5: unknown action `allow`"),
        (["  - command: ls", "    unless_ran: pytest"], "Did you mean `unless-ran`?"),
        (["  - command: ls", "    with: []"], "line 5: `with` should be"),
        (["  - command: {a: b}"], "line 4: `command` should be"),
        (["  - stop: false"], "line 4: `stop` can only be true"),
        (["  - edit: a", "    action: ask", "    with: b"], "line 6: `with` is about a command"),
        (["  - edit: a", "    action: ask", "    after: b"], "line 6: `after` needs `unless-ran`"),
        (["  - edit: a", "\t\tmatches: '('"], "line 5: `(` is not a regular expression"),
        (["  - edit: a", "    lacks: '[[:digit:]]'"], "is not a regular expression"),
    ],
)
def test_a_mistake_is_named_with_its_line(lines, said):
    with pytest.raises(Problem) as raised:
        rules.parse("care", document(*lines))
    assert raised.value.code == "invalid-rule"
    assert said in str(raised.value)
