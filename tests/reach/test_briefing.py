"""Which lessons a session starts with."""

from machine import LESSON, memory_text, put

REMOTE = "git@example.com:team/shop.git"


def test_the_brief_is_bounded_and_the_plan_says_how_many_lessons_it_would_drop(alpha):
    shop = alpha.project("shop")
    assert alpha.run("brief", cwd=shop).stdout == ""
    for number in range(120):
        alpha.memory(f"m{number}", project=shop, description=f"Lesson {number} " + "at length " * 30)
    assert alpha.json("migrate", "plan")["unbriefed"] == 120
    alpha.run("install")
    foretold = alpha.json("migrate", "show")["unbriefed"]
    alpha.run("migrate", "apply")
    alpha.capture("The gravest", "--impact", "critical", cwd=shop)
    brief = alpha.json("brief", "--project", shop)
    assert len(brief["text"]) <= 9000
    assert brief["text"].split("\n")[1].startswith("- The gravest")
    assert 0 < foretold <= brief["omitted"] <= foretold + 1
    assert alpha.json("lessons", "list", "--page", 3)["lessons"] == alpha.lessons()[120:]


def test_a_folder_keeps_its_lessons_when_its_remote_changes(alpha):
    shop = alpha.project("shop", REMOTE)
    lesson = alpha.capture(cwd=shop)
    alpha.git("remote", "set-url", "origin", "git@example.com:team/other.git", cwd=shop)
    assert alpha.json("brief", cwd=shop)["lessons"] == [lesson]


def test_a_duplicate_of_a_mistake_that_the_agent_noticed_is_still_briefed(alpha):
    event = alpha.json("capture-event", "--store", "codeassembly", "--summary", "Slip", "--body", "x")["id"]
    shop = alpha.project("shop")
    alpha.memory("a", project=shop)
    alpha.decide({"id": alpha.plan()["a"]["id"], "route": "delete", "duplicateOf": event})
    alpha.run("migrate", "apply")
    assert alpha.json("brief", cwd=shop)["lessons"] == [event]


def test_a_memory_that_every_project_loaded_is_in_every_brief(alpha):
    put(alpha.config / "settings.json", '{"autoMemoryDirectory": "~/notes"}')
    put(alpha.home / "notes/a.md", memory_text(LESSON, description="Shared"))
    alpha.run("install")
    assert alpha.json("migrate", "plan")["unbriefed"] == 0
    alpha.run("migrate", "apply")
    assert "- Shared" in alpha.run("brief", cwd=alpha.project("any")).stdout
