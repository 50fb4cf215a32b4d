"""Rules on a terminal: the editor, the list, and an undo that asks."""

import re
import sys

from machine import CLI, LESSON, posix_only, put
from promoting import RULE, loaded, promote

from benchmarks.scratch import on_terminal

pytestmark = posix_only


def session(machine, *arguments, typed="", **env):
    shown = on_terminal([*CLI, *arguments], machine.variables | env, machine.home, typed)
    return re.sub(r"\x1b\[[\d;]*[mK]", "", shown)


def edit(machine, change, typed="", status=0):
    """Save the rule with an editor that writes `change`, an expression over the `text` that it was given."""
    script = "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\ntext = file.read_text()\n"
    script += f"file.write_text({change})\nsys.exit({status})"
    editor = f"{sys.executable} {put(machine.home / 'editor.py', script)}"
    return session(machine, "rules", "save", "ask-first", typed=typed, EDITOR=editor)


def drafts(machine):
    return list(machine.state.glob("drafts/*/*"))


def test_the_editor_opens_the_rule_and_leaving_it_alone_or_empty_changes_nothing(alpha):
    promote(alpha, alpha.capture())
    assert all("Nothing changed" in edit(alpha, change) for change in ("text", "''"))
    edit(alpha, "text.replace('any', 'each')")
    assert ("Ask before each push." in loaded(alpha), drafts(alpha)) == (True, [])


def test_a_mistake_is_named_and_the_text_comes_back_at_once(alpha):
    shown = edit(alpha, r"text.strip().replace('path:', 'paths:') or '---\npath: [x]\n---\nLong work.'", typed="y\n")
    assert ("line 2" in shown, "Long work." in loaded(alpha)) == (True, True)


def test_the_text_is_kept_for_a_later_try(alpha):
    assert "your text is kept" in edit(alpha, r"'---\npath: [x]\n---\nLong work.'", typed="n\n")
    assert loaded(alpha) == ""
    edit(alpha, "text.replace('path:', 'paths:')", typed="y\n")
    assert ("Long work." in loaded(alpha), drafts(alpha)) == (True, [])


def test_an_editor_that_fails_saves_nothing_and_its_text_can_be_declined(alpha):
    promote(alpha, alpha.capture())
    assert "your text is kept" in edit(alpha, "'Half done'", status=1)
    edit(alpha, "text + 'More.'", typed="n\n")
    assert f"{RULE}\nMore." in loaded(alpha)


def test_the_list_takes_two_lines_a_rule(alpha):
    promote(alpha, alpha.capture(), text="確認 and a long text. " * 30)
    lines = session(alpha, "rules", "list").strip().splitlines()
    assert lines.index("1 rule.") == 2
    assert max(len(line) + line.count("確認") * 2 for line in lines) <= 80


def test_an_undo_that_would_retire_a_rule_asks_even_for_a_named_run(alpha):
    alpha.memory("pushing", LESSON, project=alpha.project("shop"))
    alpha.run("migrate", "plan")
    migration = alpha.json("migrate", "apply")["run"]
    promote(alpha, alpha.lessons()[0]["id"])
    shown = session(alpha, "undo", migration, typed="n\n")
    assert (shown.index("ask-first") < shown.index("Undo it?"), RULE in loaded(alpha)) == (True, True)


def test_removing_the_frontmatter_in_the_editor_removes_the_scope(alpha):
    alpha.run("rules", "save", "ask-first", stdin=f'---\nrepos: ["*/shop"]\n---\n{RULE}')
    edit(alpha, "'Everywhere.'")
    assert "Everywhere." in loaded(alpha)


def test_a_rule_that_changes_under_the_editor_or_a_kept_draft_is_not_overwritten(alpha):
    promote(alpha, alpha.capture())
    save = [*map(str, CLI), "rules", "save", "ask-first", "--body", "Theirs."]
    first = edit(alpha, f"__import__('subprocess').check_output({save}) and 'Mine.'")
    assert all("has changed since" in shown for shown in (first, edit(alpha, "text", typed="y\n")))
    assert "Theirs." in loaded(alpha)
    alpha.run("rules", "save", "ask-first", "--file", next(alpha.state.glob("drafts/*/*.md")))
    assert ("Mine." in loaded(alpha), drafts(alpha)) == (True, [])
