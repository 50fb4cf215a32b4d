"""Ids are shown by their last characters, and every command takes those."""

import re

import pytest
from machine import LESSON

from feedback_tools.base.errors import Problem
from feedback_tools.store.registry import ShortIds

IDS = ["01AAAA1SAME00", "01AAAA2SAME00", "01AAAAOTHER00", "2026-note-on-tabs", "on-tabs"]


def test_what_is_shown_leads_back_to_the_id():
    ids = ShortIds(IDS)
    assert [ids.short(each) for each in IDS] == ["1SAME00", "2SAME00", "THER00", "-on-tabs", "on-tabs"]
    assert [ids.whole(f" [{ids.short(each).lower()}]") for each in IDS] == IDS
    assert ids.short("01NOFILEHASIT") == "01NOFILEHASIT"


def test_a_tail_of_two_ids_is_refused_with_the_choices():
    with pytest.raises(Problem, match="1SAME00, 2SAME00"):
        ShortIds(IDS).whole("same00")


def test_commands_show_and_take_short_ids_and_json_keeps_whole_ones(alpha):
    first, second = alpha.capture(), alpha.capture(f"{LESSON} Tags too.")
    short = first[-6:]
    assert alpha.json("lessons", "show", short.lower())["lesson"]["id"] == first
    for command in (
        ("lessons", "list"),
        ("lessons", "show", short),
        ("retrieve-events", "push"),
        ("lessons", "merge", short, second[-6:]),
        ("history",),
    ):
        said = alpha.run(*command).stdout
        assert short in said and not re.search("[0-9A-Z]{26}", said), said
    run = alpha.json("history")["runs"][0]["id"]
    assert f"Undid {run[-6:]} " in alpha.run("undo", run[-6:]).stdout
    alpha.capture("Pushed unasked again", "--repeats", short)
    assert alpha.events()[-1]["repeats"] == first
