"""Leaving, with the lessons written back as memories."""

from machine import LESSON, put, text_of, tree


def restore(machine):
    return machine.json("uninstall", "--restore")["restored"]


def test_a_migrated_memory_comes_back_once_under_its_name_and_undo_removes_it(alpha):
    shop = alpha.project("shop")
    path = alpha.memory("ask_first", f"{LESSON}\n\n**Why:** it went badly.", project=shop)
    alpha.run("install")
    alpha.plan()
    alpha.run("migrate", "apply")
    index = put(path.with_name("MEMORY.md"), "# Mine\r\nno end")
    before = tree(path.parent)
    assert "--restore" in alpha.run("uninstall").stdout
    restored = restore(alpha)
    assert (restored["memories"], "it went badly" in text_of(path)) == ([str(path)], True)
    assert text_of(index).startswith("# Mine\r\nno end\r\n- [ask_first](ask_first.md)")
    assert (restore(alpha)["memories"], len(alpha.lessons())) == ([], 1)
    alpha.run("undo", restored["run"], "--yes")
    assert tree(path.parent) == before


def test_habits_and_briefed_rules_go_where_they_reached_and_migrate_as_copies(alpha):
    shop, blog = alpha.project("shop", "https://example.com/acme/shop"), alpha.project("blog")
    habit = alpha.capture("Write dates year first.", cwd=shop)
    alpha.run("lessons", "edit", habit, "--everywhere", "--summary", "Put the year first in dates.")
    rule = "---\nrepos: [example.com/acme/shop]\n---\nRun the whole checkout suite before each release of the shop."
    alpha.run("lessons", "promote", alpha.capture(cwd=shop), "--name", "suite", stdin=rule)
    restore(alpha)
    assert [text_of(alpha.folder(each) / "MEMORY.md").count("\n") for each in (shop, blog)] == [2, 1]
    alpha.run("install")
    alpha.run("lessons", "address", habit, "--by", "skill:dates")
    items = alpha.plan()
    assert items and all("copy" in str(item) for item in items.values()), items
    alpha.run("migrate", "apply")
    assert [each["status"] for each in alpha.lessons("--all")] == ["addressed"] * 2


def test_what_has_no_room_or_no_project_is_named_and_no_file_is_overwritten(alpha):
    shop, gone = alpha.project("shop"), alpha.project("gone")
    alpha.capture("Use tabs.", cwd=shop)
    lost = alpha.capture(cwd=gone)
    gone.rmdir()
    put(alpha.folder(shop) / "MEMORY.md", "- mine\n" * 200)
    put(alpha.folder(shop) / "feedback_use_tabs.md", "mine")
    before, restored = tree(alpha.folder(shop)), restore(alpha)
    assert before.items() < tree(alpha.folder(shop)).items()
    assert restored["unlisted"] == [str(alpha.folder(shop) / "feedback_use_tabs_2.md")]
    assert [each["id"] for each in restored["unplaced"]] == [lost]


def test_nothing_is_uninstalled_if_restoring_fails(alpha):
    shop = alpha.project("shop")
    alpha.capture(cwd=shop)
    alpha.run("install")
    (alpha.folder(shop) / "MEMORY.md").mkdir(parents=True)
    before = tree(alpha.config)
    alpha.run("uninstall", "--restore", status=1)
    assert tree(alpha.config) == before
