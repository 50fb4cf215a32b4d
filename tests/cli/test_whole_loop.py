"""From a correction to a rule, and back as a relapse."""

from machine import LESSON, tree
from promoting import RULE, loaded, promote

REMOTE = "git@example.com:team/shop.git"


def test_the_whole_story_on_two_machines(alpha, beta, joined):
    shop, blog = alpha.project("shop", REMOTE), alpha.project("blog")
    api, clone = beta.project("api"), beta.project("work/checkout", "https://example.com/team/shop")
    for machine, project in ((alpha, shop), (alpha, blog), (beta, api)):
        machine.memory("push", LESSON, project=project, session=project.name, description=LESSON)
    for machine in (alpha, beta, alpha):
        machine.run("migrate", "--auto")
        machine.run("store", "sync")
    (lesson,) = alpha.lessons()
    assert (lesson["origins"], lesson["status"], lesson["agentWritten"]) == (3, "open", True)
    assert LESSON in beta.run("brief", cwd=clone).stdout
    assert LESSON not in beta.run("brief", cwd=beta.project("unrelated")).stdout
    assert loaded(alpha) == ""

    promote(alpha, lesson["id"])
    assert alpha.run("brief", cwd=shop).stdout == ""
    alpha.run("store", "sync")
    beta.run("migrate", "plan")  # the user's own rule takes effect at any pull
    assert RULE in loaded(beta)
    assert (beta.run("brief", cwd=api).stdout, beta.lessons()) == ("", [])

    beta.capture("Other lesson", "--impact", "critical")
    beta.capture("Pushed without asking", "--mistake", "--repeats", lesson["id"], session="again", cwd=api)
    first = beta.lessons()[0]
    assert (first["id"], first["status"], first["origins"]) == (lesson["id"], "relapsed", 4)
    assert f"(relapsed) {LESSON}" in beta.run("brief", cwd=api).stdout
    beta.run("lessons", "address", lesson["id"], "--by", "a pre-push hook")
    assert [each["summary"] for each in beta.lessons()] == ["Other lesson"]


def test_the_demo_shows_an_audit_then_a_correction_and_touches_nothing(alpha):
    steps = alpha.json("demo")["steps"]
    assert len(steps) == alpha.run("demo").stdout.count("\n$ ")
    table, _, stop, _, brief = (step["output"] for step in steps)
    assert "2 breaches" in table
    assert "Stopped" in stop
    assert "Never commit with --no-verify." in stop
    assert "under 60 characters" in brief
    assert tree(alpha.home) == {}
