"""A lesson is addressed only while its rule exists, and a retracted one stays retracted."""

from machine import LESSON
from promoting import RULE, loaded, promote, statuses

SCOPED = f"---\nrepos: [github.com/acme/*]\n---\n{RULE}"


def test_a_lost_rules_lesson_is_open_and_ready_again(alpha):
    lesson = alpha.capture(LESSON, "--impact", "high")
    promote(alpha, lesson)
    assert (alpha.lessons(), alpha.json("brief")["nudged"]) == ([], False)
    (alpha.store / "rules/ask-first.md").unlink()
    (listed,) = alpha.lessons("--ready")
    assert (listed["status"], listed["addressedBy"], alpha.json("brief")["nudged"]) == ("open", [], True)
    alpha.run("store", "sync", status=None)
    promote(alpha, alpha.capture("Something else"), text="Another rule, under the same name.")
    assert [each["id"] for each in alpha.lessons()] == [lesson]


def test_a_lesson_is_addressed_until_its_rule_is_retired(alpha):
    lesson = alpha.capture()
    promote(alpha, lesson)
    alpha.run("rules", "save", "ask-first", stdin=SCOPED)
    assert statuses(alpha) == ["addressed"]
    alpha.run("undo")
    assert statuses(alpha) == ["addressed"]
    alpha.run("rules", "retire", "ask-first")
    assert statuses(alpha) == ["open"]


def test_a_change_of_scope_hides_no_relapse(alpha):
    promote(alpha, alpha.capture(session="one"))
    alpha.capture(session="two")
    alpha.run("rules", "save", "ask-first", stdin=SCOPED)
    assert statuses(alpha) == ["relapsed"]


def test_a_retracted_rule_does_not_come_back_with_its_lesson(alpha, beta, joined):
    one, two = alpha.capture("One"), alpha.capture("Two")
    promote(alpha, one, two)
    for machine in (alpha, beta):
        machine.run("store", "sync")
    alpha.run("lessons", "retract", one)
    beta.run("lessons", "retract", two)
    for machine in (alpha, beta, alpha):
        machine.run("store", "sync")
    again = alpha.capture("One")
    alpha.run("store", "sync")
    assert (loaded(alpha), statuses(alpha)) == ("", ["open"])
    promote(alpha, again, name="anew")
    for machine in (alpha, beta):
        machine.run("store", "sync")
    assert loaded(beta).count(RULE) == 1


def test_the_plan_says_that_a_memorys_lesson_was_retracted_but_not_that_it_was_undone(alpha, beta, joined):
    for machine in (alpha, beta):
        machine.memory("pushing")
    alpha.plan()
    alpha.run("migrate", "apply")
    alpha.run("store", "sync")
    alpha.run("lessons", "retract", alpha.lessons()[0]["id"])
    alpha.run("store", "sync")
    item = beta.plan()["pushing"]
    assert (item["route"], "retracted" in item["reason"]) == ("retain", True)
    alpha.run("undo")
    alpha.run("undo", "--yes")
    alpha.run("store", "sync")
    assert beta.plan()["pushing"]["route"] == "capture"


def test_a_repeat_outside_the_scope_asks_for_a_wider_one(alpha):
    shop = alpha.project("shop", "https://github.com/acme/shop")
    blog = alpha.project("blog", "https://github.com/me/blog")
    promote(alpha, alpha.capture(session="one", cwd=shop), text=SCOPED)
    alpha.capture(session="two", cwd=blog)
    (listed,) = alpha.lessons("--ready")
    assert (listed["status"], "outside the scope of rule:ask-first" in listed["why"]) == ("open", True)
    assert alpha.json("rules", "list")["rules"][0]["relapses"] == 0
    inside, outside = (alpha.json("brief", cwd=project)["text"] for project in (shop, blog))
    assert (LESSON in inside, LESSON in outside, "relapsed" in outside) == (False, True, False)
    alpha.run("rules", "save", "ask-first", stdin=SCOPED.replace("acme/", ""))
    assert statuses(alpha) == ["addressed"]
    alpha.capture(session="three", cwd=blog)
    alpha.capture(session="four")
    assert (statuses(alpha), alpha.json("rules", "list")["rules"][0]["relapses"]) == (["relapsed"], 1)
