"""Every capture says where it will be briefed, and an amendment keeps what it does not restate."""

from machine import LESSON, put
from promoting import promote

EVENT = ("capture-event", "--store", "codeassembly")


def amend(machine, event_id, summary, *options, **more):
    return machine.json(*EVENT, "--amend", event_id[-6:], "--summary", summary, *options, **more)


def test_a_capture_says_where_it_will_be_briefed(alpha):
    shop = alpha.project("shop", "https://git.example/acme/shop.git")
    assert "in acme/shop once a start-up hook is on" in alpha.run("capture-feedback", "Use tabs", cwd=shop).stdout
    alpha.run("install")
    assert "It will be told in acme/shop.\n" in alpha.run("capture-feedback", LESSON, cwd=shop).stdout
    assert "told in every project.\n" in alpha.run("capture-feedback", "Be brief", "--everywhere").stdout
    assert "will not be briefed" in alpha.run(*EVENT, "--summary", "CI is slow", "--body", "Ten minutes.").stdout


def test_everywhere_makes_an_event_feedback(alpha):
    alpha.run("install")
    captured = alpha.json(*EVENT, "--summary", "Be brief", "--body", "Short answers.", "--everywhere")
    assert (captured["briefed"]["everywhere"], captured["briefed"]["obstacle"]) == (True, None)
    assert [(event["tags"], event["everywhere"]) for event in alpha.events()] == [(["feedback"], True)]


def test_a_repeat_adds_its_project_and_an_amendment_does_not(alpha):
    shop, blog, docs = map(alpha.project, ("shop", "blog", "docs"))
    first = alpha.capture(cwd=shop)
    again = alpha.json("capture-feedback", "Pushed again", "--repeats", first, cwd=blog)
    assert again["briefed"]["projects"] == ["~/shop", "~/blog"]
    assert amend(alpha, first, "Ask first", cwd=docs)["briefed"]["projects"] == ["~/shop", "~/blog"]
    promote(alpha, first)
    assert amend(alpha, first, "Ask before a push")["briefed"]["obstacle"] == "addressed"


def test_a_store_that_only_the_project_names_is_not_briefed(alpha):
    alpha.run("install")
    alpha.capture()
    shop = alpha.project("shop", "https://git.example/acme/shop.git")
    alpha.store.rename(shop / "kb")
    alpha.registry.unlink()
    put(shop / ".agents/kb.yaml", f"kbs:\n  theirs:\n    path: {shop / 'kb'}\n")
    assert (
        alpha.json("capture-feedback", "Use tabs", "--store", "theirs", cwd=shop)["briefed"]["obstacle"]
        == "project-store"
    )
    assert "Use tabs" not in alpha.run("brief", cwd=shop).stdout


def test_rewording_keeps_the_latest_body_and_the_reach(alpha):
    first = alpha.capture(LESSON, "--everywhere", "--target", "skill:commit", "--impact", "high")
    blog = alpha.project("blog", "https://git.example/acme/blog.git")
    assert amend(alpha, first, "Ask first")["briefed"]["everywhere"]
    assert alpha.json("brief", cwd=blog)["lessons"] == [first]
    original, reworded = alpha.events()
    assert (reworded["summary"], reworded.content) == ("Ask first", original.content)
    assert (reworded["impact"], reworded["skill"]) == ("high", "commit")
    amend(alpha, first, "Ask first", "--body", "Tags too.")
    narrowed = amend(alpha, first, "Ask before a push", "--not-everywhere", "--target", "general")
    assert alpha.events()[-1].content == "Tags too.\n\nRefinement target: general"
    assert not narrowed["briefed"]["everywhere"]
    assert [alpha.json("brief", cwd=folder)["lessons"] for folder in (blog, alpha.home)] == [[], [first]]
    assert [(lesson["summary"], lesson["origins"]) for lesson in alpha.lessons()] == [("Ask before a push", 1)]


def test_a_retried_rewording_is_one_event(alpha):
    first, env = alpha.capture(), {"CLAUDE_CODE_SESSION_ID": "one"}
    assert [amend(alpha, first, "Ask first", env=env)["retried"] for _ in range(2)] == [False, True]


def test_only_an_amendment_can_do_without_a_body_or_be_narrowed(alpha):
    assert "needs a summary and a body" in alpha.json(*EVENT, "--summary", "Ask", status=None)["message"]
    assert "--amend" in alpha.json(*EVENT, "--summary", "Ask", "--not-everywhere", status=2)["message"]
