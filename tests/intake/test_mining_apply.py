"""mine decide, show and apply."""

import json
from datetime import datetime, timezone

import pytest
from faulty import at_every_step
from machine import LESSON, posix_only, tree
from mining import AGAIN, SAID, TASK, capture, decide, plan, say
from promoting import promote


def apply(machine, *options):
    applied = machine.quick("mine", "apply", *options)
    return [applied[count] for count in ("captured", "seenAgain", "skipped", "left")]


def mine(machine, text, **fields):
    decide(machine, capture(plan(machine)[text], **fields))
    return machine.quick("mine", "apply")


def lessons(machine):
    listed = machine.quick("lessons", "list", "--all")["lessons"]
    return [(each["summary"], each["origins"], each["status"]) for each in listed]


def arrange(machine):
    """A lesson, its repeat in other words, and a task, all reviewed."""
    say(machine, SAID)
    say(machine, TASK)
    say(machine, AGAIN, "two")
    ids = plan(machine)
    machine.quick("mine", "review")
    decide(machine, capture(ids[AGAIN], duplicateOf=ids[SAID], mistake=True), capture(ids[SAID], summary=LESSON))
    return ids


def test_only_the_agents_wording_is_stored_and_a_second_run_shows_only_what_is_new(alpha):
    ids = arrange(alpha)
    shown = alpha.quick("mine", "show")
    assert [turn["id"] for turn in shown["lessons"][0]["turns"]] == [ids[SAID], ids[AGAIN]]
    assert all(words in alpha.run("mine", "show").stdout for words in (LESSON, SAID, shown["digest"]))
    assert apply(alpha, "--plan", shown["digest"]) == [1, 1, 1, 0]
    assert lessons(alpha) == [(LESSON, 2, "open")]
    kept = str([tree(alpha.store), tree(alpha.state / "judged")])
    assert not any(word in kept for word in ("aardvark", "pangolin", "footer"))
    assert alpha.quick("mine", "apply")["run"] is None
    assert plan(alpha) == {}
    say(alpha, SAID, "three")
    assert list(plan(alpha)) == [SAID]


def test_the_origin_is_the_turns_own_project_session_and_time(alpha):
    shop = alpha.project("shop", remote="git@example.com:acme/shop.git")
    say(alpha, SAID, cwd=shop / "a-folder-since-removed")
    mine(alpha, SAID, summary=LESSON, impact="high", skill="commit")
    [event] = alpha.events()
    stored = [event[key] for key in ("cwd", "repo", "session", "impact", "skill")]
    assert stored == ["~/shop", "acme/shop", "one", "high", "commit"]
    assert str(event["origin-at"]).startswith("2025-03-01")
    assert LESSON in alpha.run("brief", cwd=shop).stdout
    assert LESSON not in alpha.run("brief", cwd=alpha.project("blog")).stdout


def test_each_turn_of_a_repeated_prompt_is_an_origin(alpha):
    for session in ("one", "two", "three"):
        say(alpha, SAID, session)
    mine(alpha, SAID, summary=LESSON)
    assert (lessons(alpha), len(alpha.events())) == ([(LESSON, 3, "open")], 1)


@pytest.mark.parametrize("linked", [True, False], ids=["by id", "by the same words"])
def test_a_correction_that_was_captured_live_counts_once(alpha, linked):
    live = alpha.capture(session="one")
    say(alpha, SAID)
    applied = mine(alpha, SAID, **({"duplicateOf": live[-6:].lower()} if linked else {"summary": LESSON}))
    assert (applied["captured"], applied["seenAgain"], lessons(alpha)) == (0, 1, [(LESSON, 1, "open")])


def test_only_a_turn_after_the_rule_is_a_relapse(alpha):
    lesson = alpha.capture(session="live")
    promote(alpha, lesson)
    say(alpha, SAID)
    assert mine(alpha, SAID, duplicateOf=lesson)["relapsed"] == []
    assert lessons(alpha) == [(LESSON, 2, "addressed")]
    say(alpha, AGAIN, "two", at=datetime.now(timezone.utc).isoformat())
    assert [each["id"] for each in mine(alpha, AGAIN, duplicateOf=lesson)["relapsed"]] == [lesson]
    assert lessons(alpha) == [(LESSON, 3, "relapsed")]


def test_a_repeat_can_raise_the_impact_and_widen_the_reach(alpha):
    lesson = alpha.capture(session="live", cwd=alpha.project("shop"))
    say(alpha, SAID)
    mine(alpha, SAID, duplicateOf=lesson, impact="critical", everywhere=True)
    assert [(each["id"], each["impact"]) for each in alpha.lessons()] == [(lesson, "critical")]
    assert LESSON in alpha.run("brief", cwd=alpha.project("blog")).stdout


def test_a_repeat_of_a_lesson_that_has_gone_since_comes_up_again(alpha):
    lesson = alpha.capture()
    say(alpha, SAID)
    decide(alpha, capture(plan(alpha)[SAID], duplicateOf=lesson))
    alpha.quick("lessons", "retract", lesson)
    assert (apply(alpha), list(plan(alpha))) == ([0, 0, 0, 1], [SAID])


def test_unread_turns_are_left_and_skipping_makes_no_store(alpha):
    say(alpha, SAID)
    say(alpha, TASK)
    assert decide(alpha, {"id": plan(alpha)[TASK], "route": "skip"})["counts"] == {"capture": 0, "skip": 1}
    assert (apply(alpha), list(plan(alpha))) == ([0, 0, 1, 1], [SAID])
    assert not alpha.store.exists()


def test_every_fault_is_named_and_no_decision_is_taken(alpha):
    for number in range(7):
        say(alpha, f"{TASK} {number}")
    ids = list(plan(alpha).values())
    digest = alpha.quick("mine", "show")["digest"]
    faulty = {
        "a capture needs a `summary`": capture(ids[0]),
        "route 'delete' is not one of capture, skip": {"id": ids[1], "route": "delete"},
        "`everywhere` should be true or false": capture(ids[2], summary=LESSON, everywhere="mostly"),
        "which has no decision": capture(ids[3], duplicateOf=ids[6]),
        "which is itself a duplicate": capture(ids[4], duplicateOf=ids[4]),
        "goes only with `route: capture`": {"id": ids[5], "route": "skip", "duplicateOf": ids[0]},
        "the plan has no item with this id": capture("t0", summary=LESSON),
    }
    refusal = json.dumps(decide(alpha, *faulty.values(), status=1))
    assert [fault for fault in faulty if fault not in refusal] == []
    assert alpha.quick("mine", "show")["digest"] == digest


def test_a_plan_that_changed_since_it_was_shown_is_refused(alpha):
    ids = arrange(alpha)
    digest = alpha.quick("mine", "show")["digest"]
    decide(alpha, capture(ids[TASK], summary="Give each page a footer"))
    assert "plan-changed" in json.dumps(alpha.quick("mine", "apply", "--plan", digest, status=1))
    assert alpha.events() == []


def test_a_pending_migration_and_a_pending_mining_do_not_disturb_each_other(alpha):
    alpha.memory("tests")
    digest = alpha.quick("migrate", "plan")["digest"]
    arrange(alpha)
    assert alpha.quick("migrate", "apply", "--plan", digest)["captured"] == 1
    assert apply(alpha) == [1, 1, 1, 0]


def test_undo_brings_back_the_turns_of_that_run_alone(alpha):
    arrange(alpha)
    first = alpha.quick("mine", "apply")["run"]
    say(alpha, "Use pnpm here", "three")
    mine(alpha, "Use pnpm here", summary="Install with pnpm")
    assert alpha.quick("undo", first)["conflicts"] == []
    assert (set(plan(alpha)), lessons(alpha)) == ({SAID, AGAIN, TASK}, [("Install with pnpm", 1, "open")])


def check_that_the_next_run_finishes_it(machine):
    machine.quick("mine", "apply")
    assert (lessons(machine), len(machine.events()), plan(machine)) == ([(LESSON, 2, "open")], 1, {})
    machine.quick("undo")
    assert (lessons(machine), set(plan(machine))) == ([], {SAID, AGAIN, TASK})


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "interrupt", "full"])
def test_a_run_stopped_at_any_step_is_finished_by_the_next(alpha, fault):
    arrange(alpha)
    for _ in at_every_step(alpha, fault, ["mine", "apply"]):
        check_that_the_next_run_finishes_it(alpha)


@posix_only
@pytest.mark.slow
def test_a_killed_run_can_also_be_followed_by_a_new_plan(alpha):
    arrange(alpha)
    for _ in at_every_step(alpha, "kill", ["mine", "apply"]):
        plan(alpha)
        alpha.quick("mine", "review")
        check_that_the_next_run_finishes_it(alpha)


@posix_only
@pytest.mark.slow
def test_a_killed_undo_is_finished_by_the_next(alpha):
    arrange(alpha)
    alpha.quick("mine", "apply")
    for number in at_every_step(alpha, "kill", ["undo"]):
        alpha.quick("undo")
        assert (lessons(alpha), set(plan(alpha))) == ([], {SAID, AGAIN, TASK}), number
