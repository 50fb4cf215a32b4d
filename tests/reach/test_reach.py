"""A lesson leaves the brief only for a rule that is loaded, or for a change that the user named."""

import pytest
from machine import LESSON, put, text_of
from promoting import RULE, promote

from feedback_tools import hosts
from feedback_tools.hosts import projects
from feedback_tools.rules.brief import brief_of, holdings, reach, reach_at

REMOTE = "git@example.com:team/shop.git"


def briefed(machine, **options):
    return machine.json("brief", **options)["lessons"]


def env_of(machine):
    return hosts.environment(machine.variables, machine.home, id, id)


def copy_on(machine):
    return machine.config / "rules/feedback-tools/codeassembly/ask-first.md"


def rule_on(machine):
    return machine.store / "rules/ask-first.md"


LOSSES = {
    "the rule is deleted": lambda machine: rule_on(machine).unlink(),
    "the copy is deleted": lambda machine: copy_on(machine).unlink(),
    "both are deleted": lambda machine: (rule_on(machine).unlink(), copy_on(machine).unlink()),
    "the copy is emptied": lambda machine: put(copy_on(machine), ""),
    "the copy is overwritten": lambda machine: put(copy_on(machine), "Use tabs.\n"),
    "the rule lists it no more": lambda machine: put(rule_on(machine), f"{RULE}\n"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lesson_is_back_once_its_rule_is_lost(alpha, loss):
    lesson = alpha.capture()
    promote(alpha, lesson)
    assert briefed(alpha) == []
    LOSSES[loss](alpha)
    assert briefed(alpha) == [lesson]


def test_a_copy_that_was_reworded_or_saved_with_other_line_ends_still_covers(alpha):
    promote(alpha, alpha.capture())
    put(copy_on(alpha), text_of(copy_on(alpha)).replace("any", "each").replace("\n", "\r\n"))
    assert briefed(alpha) == []


def test_a_host_that_loads_no_rules_is_given_the_lesson(alpha):
    lesson = alpha.capture()
    promote(alpha, lesson)
    env = env_of(alpha)
    project = projects.project_at(env, alpha.home)
    ruled, unruled = (reach(holdings(env, hosts.named(env, name)), project) for name in (hosts.DEFAULT, "agents"))
    assert (ruled.lessons, [rule.text for rule in ruled.rules]) == ((), [RULE])
    assert ([each.id for each in unruled.lessons], unruled.rules) == ([lesson], ())


def test_a_fix_that_failed_does_not_hide_a_lesson_whose_later_rule_is_lost(alpha):
    lesson = alpha.capture(session="one")
    alpha.run("lessons", "address", lesson, "--by", "a commit")
    assert briefed(alpha) == []
    alpha.capture("Again", "--repeats", lesson, session="two")
    assert "- (relapsed) " in alpha.json("brief")["text"]
    promote(alpha, lesson)
    assert briefed(alpha) == []
    copy_on(alpha).unlink()
    assert briefed(alpha) == [lesson]


def test_a_lesson_for_every_project_is_briefed_in_any(alpha):
    shop, blog = alpha.project("shop"), alpha.project("blog")
    alpha.capture(LESSON, cwd=shop)
    wide = alpha.capture("Keep every answer short.", "--everywhere", cwd=shop)
    assert briefed(alpha, cwd=blog) == [wide]


def test_when_one_of_two_machines_undoes_a_promotion_the_rule_or_the_lesson_stays(alpha, beta, joined):
    lesson = alpha.capture(cwd=alpha.project("shop", REMOTE))
    shop = beta.project("shop", REMOTE)
    alpha.run("store", "sync")
    beta.run("store", "sync")
    for machine in (alpha, beta):
        promote(machine, lesson)
    for machine in (alpha, beta, alpha):
        machine.run("store", "sync")
    alpha.run("undo")
    for machine in (alpha, beta):
        machine.run("store", "sync")
    assert copy_on(beta).exists() or briefed(beta, cwd=shop) == [lesson]


def test_the_nudge_can_be_left_out_and_is_reported(alpha):
    alpha.capture(LESSON, "--impact", "high")
    held = holdings(env := env_of(alpha), hosts.with_memories(env))
    loud, quiet = (brief_of(env, held, reach_at(env, held, alpha.home), ask) for ask in (lambda: True, lambda: False))
    assert (loud.nudged, "/refine-guidance" in loud.text) == (True, True)
    assert (quiet.nudged, "/refine-guidance" in quiet.text) == (False, False)


@pytest.mark.parametrize("by_the_release", [False, True])
def test_a_few_words_and_a_target_line_do_not_make_two_lessons_one(alpha, request, by_the_release):
    program = request.getfixturevalue("released") if by_the_release else None
    body = "Told again.\n\nRefinement target: skill commit"
    for summary in ("Sign commits", "Never squash"):
        options = ["--store", "codeassembly", "--tags", "feedback", "--summary", summary, "--body", body]
        alpha.run("capture-event", *options, program=program)
    assert len(briefed(alpha)) == 2
