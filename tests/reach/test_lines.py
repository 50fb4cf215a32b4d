"""What a lesson's line says."""

import re

import pytest
from machine import put

from feedback_tools.records.lessons import memory_line
from feedback_tools.records.relapses import Status
from feedback_tools.rules.brief import fitted
from feedback_tools.store.catalog import Heading
from feedback_tools.store.registry import ShortIds

STORY, ORDER = "A lunchtime release dropped orders", "Never deploy in market hours"
BODY = "Releases wait for the evening, when nobody trades."


def listed(machine, name, entry, body=BODY):
    project = machine.project(name)
    path = machine.memory("deploy", body, project=project, listed=False, description=STORY)
    put(path.with_name("MEMORY.md"), f"- [Deploys](deploy.md) — {entry}\n")
    return project


def in_the_oldest_format(machine):
    """Leave out the fields that records had not yet: the summary's source, the entry and the wording."""
    store = machine.home / ".agents/kb/codeassembly"
    records = [*store.glob("content/events/*.md"), *store.glob("marks/*.yaml")]
    assert records
    for path in records:
        older, dropped = re.subn(r"(?m)^(summary-from|index-entry|wording): .*\n", "", path.read_text("utf-8"))
        assert dropped
        put(path, older)


def said(machine, project):
    return machine.json("brief", cwd=project)["text"]


@pytest.mark.parametrize("body", [BODY, f"{ORDER}.\n\n**Why:** it cost money."])
@pytest.mark.parametrize("oldest_format", [False, True])
def test_a_migrated_lesson_says_what_its_entry_said(alpha, body, oldest_format):
    shop = listed(alpha, "shop", ORDER, body)
    alpha.run("migrate", "--auto")
    if oldest_format:
        in_the_oldest_format(alpha)
    assert ORDER in said(alpha, shop)


def test_each_project_keeps_the_words_of_its_own_entry(alpha):
    other = "Hold every release until the close"
    shop, bank = listed(alpha, "shop", ORDER), listed(alpha, "bank", other)
    alpha.run("migrate", "--auto")
    (lesson,) = alpha.lessons()
    assert said(alpha, shop).split("\n")[2] == f"- Deploys — {ORDER} [{lesson['id'][-6:]}]"
    assert said(alpha, bank).split("\n")[2] == f"- Deploys — {other} [{lesson['id'][-6:]}]"


def test_a_copy_marked_as_seen_again_in_the_oldest_format_instructs_too(alpha):
    projects = [listed(alpha, name, ORDER, f"{ORDER}. Deploys cost money.") for name in ("shop", "bank")]
    alpha.run("migrate", "--auto")
    in_the_oldest_format(alpha)
    assert [ORDER in said(alpha, project) for project in projects] == [True, True]


def test_a_summary_from_the_review_takes_the_place_of_the_entry(alpha):
    shop = listed(alpha, "shop", ORDER)
    alpha.decide({"id": alpha.plan()["deploy"]["id"], "route": "capture", "summary": "Deploy after 17:30"})
    alpha.run("migrate", "apply")
    assert "\n- Deploy after 17:30 [" in said(alpha, shop)


def test_an_amendment_takes_the_place_of_the_entry(alpha):
    shop = listed(alpha, "shop", ORDER)
    (result,) = alpha.json("migrate", "--auto")["results"]
    options = ["--amend", result["event"], "--summary", "Deploy after 17:30", "--body", BODY]
    alpha.run("capture-event", "--store", "codeassembly", *options, cwd=shop)
    assert "\n- Deploy after 17:30 [" in said(alpha, shop)


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        (None, STORY),
        ("feedback_deploy.md", STORY),
        ("Deploy timing", f"Deploy timing / {STORY}"),
        ("Lunchtime release", STORY),
        (f"Deploys — {ORDER}", f"Deploys — {ORDER}"),
    ],
)
def test_an_entry_that_is_only_a_title_needs_the_description(entry, line):
    assert memory_line(STORY, entry) == line


def test_only_the_longest_lines_are_cut_to_make_room():
    texts = ["word " * 190] * 10 + ["short " * 50]
    lessons = [
        Heading(f"{number:026}", text, Status.OPEN, 0, False, from_here=True) for number, text in enumerate(texts)
    ]
    shown = fitted(lessons, ShortIds(()))
    assert ["…" in line for line in shown] == [True] * 10 + [False]
    assert len(shown[0]) > 700


def test_a_memory_that_has_only_a_name_is_briefed_by_its_opening(alpha):
    project = alpha.project("shop")
    path = alpha.memory("deploys", BODY, project=project, listed=False)
    put(path, f"---\nname: deploys\ntype: feedback\n---\n{BODY}\n")
    alpha.json("migrate", "--auto")
    assert BODY in said(alpha, project)
