"""A change of mind."""

import pytest
from promoting import RULE, loaded, promote

OLD, NEW = "Squash the commits of a branch", "Keep the individual commits"
FOR_ACME = f"---\nrepos: [github.com/acme/*, '!github.com/acme/sandbox']\n---\n{RULE}"


def replace(machine, old, text=NEW, *options, **more):
    return machine.json("capture-feedback", text, "--replaces", old, *options, **more)


def briefed(machine, project):
    text = machine.json("brief", "--project", project)["text"]
    return [each for each in (OLD, NEW, RULE) if each in text]


def test_the_new_lesson_is_briefed_wherever_the_old_was_and_has_only_its_own_origin(alpha):
    shop, blog, wiki, other = map(alpha.project, ("shop", "blog", "wiki", "other"))
    old = alpha.capture(OLD, cwd=shop, session="one")
    alpha.capture(OLD, cwd=blog, session="two")
    reply = replace(alpha, old[-6:].lower(), cwd=wiki)
    assert [briefed(alpha, each) for each in (shop, blog, wiki, other)] == [[NEW], [NEW], [NEW], []]
    assert (reply["replaced"]["lessons"], reply["briefed"]["projects"]) == ([old], ["~/wiki", "~/shop", "~/blog"])
    assert [(lesson["summary"], lesson["origins"]) for lesson in alpha.lessons("--all")] == [(NEW, 1)]
    replace(alpha, reply["id"], OLD, cwd=other)
    assert [briefed(alpha, each) for each in (shop, wiki, other)] == [[OLD]] * 3


@pytest.mark.parametrize("by_name", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_rule_stops_loading_on_every_machine_with_no_relapse(alpha, beta, joined, by_name):
    old = alpha.capture(OLD)
    promote(alpha, old)
    for machine in (alpha, beta):
        machine.run("store", "sync")
    named = "ask-first" if by_name else old
    assert "Retired rule ask-first" in beta.run("capture-feedback", NEW, "--replaces", named).stdout
    for machine in (beta, alpha):
        machine.run("store", "sync")
        assert (loaded(machine), briefed(machine, machine.project("any"))) == ("", [NEW])
        assert [(lesson["summary"], lesson["status"]) for lesson in machine.lessons("--all")] == [(NEW, "open")]


@pytest.mark.parametrize("synced", [False, True])
def test_one_undo_brings_back_the_lesson_and_its_rule(alpha, joined, synced):
    promote(alpha, alpha.capture(OLD))
    replace(alpha, "ask-first")
    if synced:
        alpha.run("store", "sync")
    alpha.run("undo")
    assert RULE in loaded(alpha)
    assert [(lesson["summary"], lesson["status"]) for lesson in alpha.lessons("--all")] == [(OLD, "addressed")]


def test_the_new_lesson_takes_over_a_rules_repositories(alpha):
    shop, api, sandbox = (alpha.project(name, f"https://github.com/acme/{name}") for name in ("shop", "api", "sandbox"))
    promote(alpha, alpha.capture(OLD, cwd=shop), text=FOR_ACME)
    replace(alpha, "ask-first", cwd=shop)
    assert [briefed(alpha, each) for each in (shop, api, sandbox)] == [[NEW], [NEW], []]


def test_a_rule_with_other_lessons_stays_until_it_is_named(alpha):
    old, other = alpha.capture(OLD), alpha.capture("Another reason")
    promote(alpha, old, other)
    assert replace(alpha, old)["replaced"] == {"lessons": [old], "retiredRules": [], "keptRules": ["ask-first"]}
    assert RULE in loaded(alpha)
    assert replace(alpha, "ask-first", "Push freely")["replaced"]["lessons"] == [other]
    assert loaded(alpha) == ""


def test_a_retry_is_the_same_event_and_the_same_words_survive_their_own_retraction(alpha):
    old = alpha.capture(OLD, session="one")
    first, second = (replace(alpha, old, OLD, env={"CLAUDE_CODE_SESSION_ID": "one"}) for _ in range(2))
    assert (second["id"], second["retried"], briefed(alpha, alpha.home)) == (first["id"], True, [OLD])


def test_what_cannot_be_replaced_changes_nothing(alpha):
    old = alpha.capture(OLD)
    alpha.run("store", "add", "work")
    assert replace(alpha, "no-such-rule", status=1)["error"] == "no-such-lesson"
    assert "--store codeassembly" in replace(alpha, old, NEW, "--store", "work", status=1)["message"]
    assert replace(alpha, old, NEW, "--repeats", old, status=2)["error"] == "invalid-args"
    assert [lesson["summary"] for lesson in alpha.lessons("--all-kbs")] == [OLD]
