"""A plan marks habits, and says what they cost and what may contradict them."""

import mining
from machine import LESSON, put


def habit(item, **more):
    return {"id": item["id"], "route": "capture", "everywhere": True, **more}


def test_a_habit_is_listed_with_its_cost_and_another_projects_word(alpha):
    shop, blog, new = map(alpha.project, ("shop", "blog", "new"))
    alpha.memory("tabs", "Indent code with tabs, never with spaces.", shop, description="Indent with tabs")
    alpha.memory("spaces", "Indent code with spaces, never with tabs.", blog, description="Indent with spaces")
    items = alpha.plan()
    alpha.decide(habit(items["tabs"]))
    habits = alpha.json("migrate", "show")["habits"]
    assert [(each["id"], each["closest"]["id"]) for each in habits["lessons"]] == [
        (items["tabs"]["id"], items["spaces"]["id"])
    ]
    assert "Habits 1" in alpha.run("migrate", "show").stdout
    alpha.run("migrate", "apply")
    (line,) = [each for each in alpha.run("brief", cwd=new).stdout.splitlines(True) if each.startswith("- ")]
    assert (line[:18], len(line)) == ("- Indent with tabs", habits["characters"])


def test_a_duplicate_makes_its_lesson_a_habit(alpha):
    shop, new = map(alpha.project, ("shop", "new"))
    stored = alpha.capture(cwd=shop)
    for name in ("push", "first", "second"):
        alpha.memory(name, project=shop)
    items = alpha.plan()
    alpha.decide(
        habit(items["push"], route="delete", duplicateOf=stored),
        habit(items["second"], route="delete", duplicateOf=items["first"]["id"]),
    )
    alpha.run("migrate", "apply")
    assert len(alpha.json("brief", cwd=new)["lessons"]) == len(alpha.lessons()) == 2


def test_an_unasked_migration_marks_no_habits_and_drops_a_bare_stem(alpha):
    shop = alpha.project("shop")
    alpha.memory("no_force_push", project=shop, listed=False)
    put(alpha.folder(shop) / "MEMORY.md", f"- [no_force_push](no_force_push.md) — {LESSON}\n")
    alpha.run("migrate", "--auto")
    assert f"- {LESSON} [" in alpha.run("brief", cwd=shop).stdout
    assert alpha.json("brief", cwd=alpha.project("new"))["lessons"] == []


def test_mining_counts_the_habits_that_will_not_fit(alpha):
    for number in range(60):
        mining.say(alpha, f"No, never touch gadget{number} or widget{number}", session=f"s{number}")
    items = mining.plan(alpha).values()
    mining.decide(
        alpha, *(mining.capture(each, summary=f"{each} {LESSON} {LESSON}", everywhere=True) for each in items)
    )
    habits = alpha.json("mine", "show")["habits"]
    assert habits["leftOut"] == sum(not each["fits"] for each in habits["lessons"]) > 0
    assert "will not fit" in alpha.run("mine", "show").stdout
