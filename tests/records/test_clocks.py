"""What one machine does after it has seen another's record comes later, whatever their clocks say."""

import os
import time

import pytest
from machine import LESSON, put
from promoting import RULE, promote, statuses

pytestmark = pytest.mark.usefixtures("joined")


@pytest.fixture(params=["the first is ahead", pytest.param("the second is behind", marks=pytest.mark.slow)])
def skew(request, alpha, beta):
    if request.param == "the first is ahead":
        alpha.set_clock(10)
    else:
        beta.set_clock(-60 * 24 * 400)


def hand_over(giver, taker):
    giver.run("store", "sync")
    taker.run("store", "sync")


def capture(machine, session):
    return machine.capture(session=session)


def migrate(machine, session):
    machine.memory("push", LESSON, session=session)
    (item,) = machine.plan().values()
    if item["route"] != "delete":
        machine.decide({"id": item["id"], "route": "capture"})
    return machine.json("migrate", "apply")["results"][0]["event"]


@pytest.mark.parametrize("tell", [capture, migrate])
def test_a_correction_after_a_retraction_is_a_lesson(alpha, beta, skew, tell):
    alpha.run("lessons", "retract", tell(alpha, "s1"))
    hand_over(alpha, beta)
    tell(beta, "s1")
    assert statuses(beta) == ["open"]


@pytest.mark.parametrize("tell", [capture, migrate])
def test_a_relapse_is_seen_and_a_second_fix_ends_it(alpha, beta, skew, tell):
    lesson = capture(alpha, "s1")
    promote(alpha, lesson)
    hand_over(alpha, beta)
    tell(beta, "s2")
    hand_over(beta, alpha)
    assert statuses(alpha) == statuses(beta) == ["relapsed"]
    beta.run("lessons", "address", lesson, "--by", "a pre-push hook")
    assert statuses(beta) == ["addressed"]
    beta.run("undo")
    assert statuses(beta) == ["relapsed"]


def test_a_promotion_is_no_relapse(alpha, beta, skew):
    lesson = capture(alpha, "s1")
    hand_over(alpha, beta)
    promote(beta, lesson)
    hand_over(beta, alpha)
    assert statuses(alpha) == statuses(beta) == ["addressed"]


def test_a_memory_written_before_the_fix_arrived_is_no_relapse(alpha, beta, skew):
    path = beta.memory("push", LESSON, session="s2")
    os.utime(path, (time.time() - 60,) * 2)
    promote(alpha, capture(alpha, "s1"))
    hand_over(alpha, beta)
    beta.run("migrate", "--auto")
    assert not path.exists()
    assert statuses(beta) == ["addressed"]


@pytest.mark.parametrize("scope", ['paths: ["**/*.tf"]', 'repos: ["github.com/acme/*"]'])
def test_a_relapse_in_other_words_is_seen_once_merged_and_outlasts_a_new_scope(alpha, beta, skew, scope):
    lesson = capture(alpha, "s1")
    promote(alpha, lesson)
    hand_over(alpha, beta)
    beta.run("lessons", "merge", lesson, beta.capture("Never push unasked.", session="s2"))
    beta.run("rules", "save", "ask-first", stdin=f"---\n{scope}\n---\n{RULE}")
    assert [(each["id"], each["status"]) for each in beta.lessons()] == [(lesson, "relapsed")]


def test_the_last_amendment_stands(alpha, beta, skew):
    lesson = capture(alpha, "s1")
    alpha.run("capture-event", "--store", "codeassembly", "--amend", lesson, "--summary", "Ask once")
    hand_over(alpha, beta)
    beta.run("capture-event", "--store", "codeassembly", "--amend", lesson, "--summary", "Ask twice")
    assert [(each["id"], each["summary"]) for each in beta.lessons()] == [(lesson, "Ask twice")]


def test_a_mind_can_be_changed_back(alpha, beta, skew):
    other = alpha.capture("Push without asking.", "--replaces", alpha.capture())
    hand_over(alpha, beta)
    beta.capture(LESSON, "--replaces", other)
    assert [each["summary"] for each in beta.lessons()] == [LESSON]


def test_a_deferral_lasts_until_a_new_origin(alpha, beta, skew):
    lesson, _ = capture(alpha, "s1"), capture(alpha, "s2")
    hand_over(alpha, beta)
    beta.run("lessons", "defer", lesson)
    assert not beta.lessons("--ready")
    capture(beta, "s3")
    assert beta.lessons("--ready")


def test_a_retired_rule_leaves_its_lesson_ready(alpha, beta, skew):
    lesson, _ = capture(alpha, "s1"), capture(alpha, "s2")
    promote(alpha, lesson)
    hand_over(alpha, beta)
    beta.run("rules", "retire", "ask-first")
    assert beta.lessons("--ready")


def test_the_rule_that_was_saved_last_stands(alpha, beta, skew):
    alpha.run("rules", "save", "ask-first", stdin=RULE)
    hand_over(alpha, beta)
    beta.run("rules", "save", "ask-first", stdin="Ask twice.")
    hand_over(beta, alpha)
    assert "Ask twice." in alpha.run("rules", "show", "ask-first").stdout


def test_a_retry_is_known_while_a_fix_is_ahead(alpha, beta, skew):
    first_try = beta.capture("Knock first.", session="s2")
    promote(alpha, capture(alpha, "s1"))
    hand_over(alpha, beta)
    assert beta.capture("Knock first.", session="s2") == first_try


def test_a_file_named_for_the_end_of_time_stops_no_capture(alpha):
    put(alpha.store / "marks" / f"7{'Z' * 25}.yaml", "not a mark")
    assert alpha.capture().startswith("01")
