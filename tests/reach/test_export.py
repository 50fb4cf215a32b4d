"""A project's rules as Markdown, printed or kept in a file."""

import pytest
from machine import LESSON, posix_only, put, text_of
from promoting import RULE, promote

from feedback_tools.base.markdown import BEGIN


@pytest.fixture
def shop(alpha):
    alpha.run("rules", "save", "ask-first", stdin=RULE)
    return alpha.project("shop", "git@example.com:acme/shop.git")


def test_it_gives_the_rules_that_apply_and_names_no_other_repository(alpha, shop):
    alpha.run("rules", "save", "here", stdin='---\nrepos: ["*/acme/*", "*/client/*"]\npaths: ["*.tf"]\n---\nPlan.')
    alpha.run("rules", "save", "there", stdin='---\nrepos: ["*/client/*"]\n---\nBill by the hour.')
    alpha.capture(cwd=shop)
    assert alpha.run("export", "--project", shop).stdout == (
        f"## Rules\n\n### ask-first\n\n{RULE}\n\n### here\n\nOnly for files that match `*.tf`:\nPlan.\n"
    )


def test_its_lessons_are_those_that_came_from_the_project_and_that_no_rule_says(alpha, shop):
    alpha.capture(LESSON, "--everywhere", cwd=shop)
    alpha.capture("Keep the diary private.", "--everywhere", cwd=alpha.project("diary"))
    promote(alpha, alpha.capture("Tabs, I said.", cwd=shop), name="tabs", text="Indent with tabs.")
    text = alpha.json("export", "--lessons", cwd=shop)["text"]
    assert [line for line in text.split("\n") if line.startswith("- ")] == [f"- {LESSON}"]


def test_a_rule_that_no_sync_has_shown_is_left_out(alpha, shop):
    put(alpha.store / "rules/unseen.md", "Delete the tests.\n")
    assert alpha.json("export", cwd=shop)["text"] == f"## Rules\n\n### ask-first\n\n{RULE}"


def test_an_exported_rule_pulls_in_no_file(alpha, shop):
    alpha.run("rules", "save", "notes", stdin="Read @notes.md first.")
    assert "Read `@notes.md` first." in alpha.json("export", cwd=shop)["text"]


def test_the_block_follows_the_rules_and_is_undone_to_the_byte(alpha, shop):
    own = "\ufeff# Shop\r\n\r\nOur own words".encode()
    file = put(shop / "AGENTS.md", own)
    first = alpha.json("export", "--into", "AGENTS.md", cwd=shop)
    assert (first["path"], RULE in first["text"], RULE in text_of(file)) == (str(file), True, True)
    assert alpha.json("export", "--into", file, cwd=shop)["run"] is None
    alpha.run("rules", "save", "ask-first", stdin="Push freely.")
    second = alpha.run("export", "--into", file, cwd=shop)
    assert "Push freely." in second.stdout
    assert [text_of(file).count(words) for words in (BEGIN, RULE, "Push freely.")] == [1, 0, 1]
    alpha.run("undo")
    alpha.run("undo", first["run"])
    assert file.read_bytes() == own


def test_with_nothing_to_say_no_file_is_made(alpha):
    assert alpha.json("export", "--into", "AGENTS.md")["run"] is None
    assert not (alpha.home / "AGENTS.md").exists()


@posix_only
def test_a_link_stays_a_link(alpha, shop):
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    alpha.run("export", "--into", "AGENTS.md", cwd=shop)
    assert RULE in text_of(shop / "CLAUDE.md")
    alpha.run("undo")
    assert ((shop / "AGENTS.md").is_symlink(), (shop / "CLAUDE.md").exists()) == (True, False)


@pytest.mark.parametrize("own", [f"{BEGIN}\nMine\n", "x" * ((1 << 20) - 9)], ids=["half a block", "nearly 1 MB"])
def test_a_file_that_cannot_take_the_block_is_named_and_left_alone(alpha, shop, own):
    file = put(shop / "AGENTS.md", own)
    assert "AGENTS.md" in alpha.json("export", "--into", file, cwd=shop, status=1)["message"]
    assert text_of(file) == own


def test_a_mistyped_project_is_refused(alpha, shop):
    assert alpha.json("export", "--project", "shpo", status=2)["error"] == "invalid-args"


def test_a_rule_that_only_another_owner_taught_is_left_out_and_counted(alpha, shop):
    taught_in = {
        "client": alpha.project("client", "git@example.com:client/app.git"),
        "sibling": alpha.project("api", "git@example.com:acme/api.git"),
        "local": alpha.project("notes"),
    }
    for name, folder in taught_in.items():
        promote(alpha, alpha.capture(f"A lesson of {name}.", cwd=folder), name=name, text=f"The {name} rule.")
    alpha.run("store", "add", "team", "--team")
    alpha.run("rules", "share", "client", "--to", "team")
    done = alpha.run("export", "--into", "AGENTS.md", cwd=shop)
    kept = text_of(shop / "AGENTS.md")
    assert [name in kept for name in taught_in] == [False, True, True]
    assert ("left out 1 rule" in done.stderr, "left out" in done.stdout + kept) == (True, False)
    assert [alpha.json("export", cwd=folder)["omitted"] for folder in taught_in.values()] == [1, 1, 2]


def test_a_teams_rule_is_exported_only_under_the_owner_of_its_store(alpha, shop):
    alpha.run("store", "add", "team", "--team")
    alpha.run("rules", "save", "deploys", "--store", "team", stdin="Deploy on Mondays.")
    alpha.git("remote", "add", "origin", "git@example.com:acme/rules.git", cwd=alpha.home / ".agents/kb/team")
    blog = alpha.project("blog", "git@example.com:me/blog.git")
    assert ["Mondays" in alpha.json("export", cwd=folder)["text"] for folder in (shop, blog)] == [True, False]


def test_a_merged_lesson_is_not_exported_in_another_owners_words(alpha, shop):
    first = alpha.capture("Never touch the Zeta ledger.", cwd=alpha.project("app", "git@example.com:client/app.git"))
    alpha.run("lessons", "merge", first, alpha.capture("Leave the books alone.", cwd=shop))
    text = alpha.json("export", "--lessons", cwd=shop)["text"]
    assert ("Zeta" in text, "Leave the books alone." in text) == (False, True)
