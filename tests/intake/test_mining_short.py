"""Short pages, and the plan by project."""

import pytest
from mining import MARCH, SAID, TASK, capture, decide, plan, say

from feedback_tools.intake.mining import Occurrence, TurnItem, _filling_a_page


@pytest.mark.parametrize("filler", ["word ", '"\\', "\U000e0041"])
def test_a_short_page_holds_110_turns_and_can_be_read_whole(alpha, filler):
    for number in range(120):
        say(alpha, f"{number} {filler * 100}", session=str(number))
    pages = alpha.quick("mine", "plan")["shortPages"]
    page = alpha.quick("mine", "review", "--short")
    assert page["pages"] == pages
    assert len(page["items"]) >= 110
    assert len(alpha.run("mine", "review", "--short").stdout) <= 25_000
    assert len(alpha.run("mine", "review", "--short", "--json").stdout) <= 30_000


def test_exactly_the_turns_shown_on_short_or_long_pages_are_judged(alpha):
    for number in range(200):
        say(alpha, f"{number} {TASK * 8}", session=str(number))
    ids = set(plan(alpha).values())
    digest = alpha.quick("mine", "show")["digest"]
    shown = alpha.quick("mine", "review", "--short", "--page", "2")["items"]
    assert alpha.quick("mine", "show")["digest"] != digest
    shown += alpha.quick("mine", "review")["items"]
    alpha.quick("mine", "apply")
    assert set(plan(alpha).values()) == ids - {item["id"] for item in shown} != set()


def test_lessons_are_shown_by_project_with_habits_apart(alpha):
    say(alpha, SAID)
    say(alpha, TASK, cwd="/src/blog")
    ids = plan(alpha)
    decide(alpha, capture(ids[SAID], summary="Ask first", everywhere=True), capture(ids[TASK], summary="Use footers"))
    shown = alpha.run("mine", "show").stdout
    assert (
        shown.index("In /src/blog") < shown.index("Use footers") < shown.index("Everywhere") < shown.index("Ask first")
    )


def test_what_the_agent_had_said_is_shown_only_where_the_turn_leans_on_it():
    turns = (Occurrence("key", "path", 1, "claude", None, MARCH, "/src/shop"),)
    items = [TurnItem("t1", text, "I pushed.", turns) for text in ("Never do that again", TASK)]
    assert [turn.before for turn in _filling_a_page(items, 240)] == ["I pushed.", ""]
