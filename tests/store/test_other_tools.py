"""A store that codeassembly's tools also write to."""

import re

import pytest
from machine import LESSON, put, text_of

from feedback_tools.hosts.projects import slug_of

AXES = "Every chart needs labelled axes, with their units."


def theirs(machine, cwd, body=AXES, number=1, more=""):
    name = f"01ARZ3NDEKTSV4RRFFQ69G5FA{number}"
    header = f"recordType: event\nid: {name}\ncaptured-at: 2025-02-03T04:05:06Z\nsession: migration\ncwd: {cwd}\n"
    text = f"---\n{header}summary: Label the axes\ntags: [feedback]\n{more}---\n\n{body}\n"
    put(machine.store / f"content/events/{name}.md", text)


def only_event(machine):
    (path,) = machine.store.glob("content/events/*.md")
    return path


def amend(path, body):
    header = text_of(path).partition("\n---\n")[0]
    put(path, f"{header}\n---\n\n{body}")


def migrate(machine, project="-src-shop", **decision):
    machine.memory("push", LESSON, project=project)
    item = machine.plan()["push"]
    if decision:
        machine.decide({"id": item["id"], "route": "capture", **decision})
    machine.run("migrate", "apply")


def route_of_a_copy(machine):
    machine.memory("copy", LESSON, project="-src-third")
    return machine.plan()["copy"]["route"]


@pytest.fixture
def shop(alpha):
    alpha.run("store", "add", "codeassembly")
    return alpha.project("src/shop")


@pytest.mark.parametrize("body", [AXES, ""])
def test_an_absolute_folder_is_briefed_in_its_project(alpha, shop, body):
    theirs(alpha, shop, body)
    assert "Label the axes" in alpha.run("brief", cwd=shop).stdout
    assert "Label the axes" not in alpha.run("brief", cwd=alpha.project("src/blog")).stdout


@pytest.mark.parametrize("spelt", [slug_of, str])
@pytest.mark.parametrize("migrated_in", ["src/shop", "src/blog"])
def test_the_origin_in_the_body_says_where_it_is_briefed(alpha, shop, spelt, migrated_in):
    blog = alpha.project("src/blog")
    theirs(alpha, alpha.home / migrated_in, f"{AXES}\n\nOrigin: project {spelt(str(shop))}, machine m, session one.")
    assert "Label the axes" in alpha.run("brief", cwd=shop).stdout
    assert "Label the axes" not in alpha.run("brief", cwd=blog).stdout


@pytest.mark.parametrize(("sessions", "origins"), [(("one", "two"), 2), (("one", "one"), 1), (("one", "unknown"), 1)])
def test_origins_are_counted_by_the_memories_sessions(alpha, shop, sessions, origins):
    for number, session in enumerate(sessions):
        theirs(alpha, shop, f"{AXES}\n\nOrigin: project -src-{number}, machine m, session {session}.", number)
    assert [lesson["origins"] for lesson in alpha.lessons()] == [origins]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("['PR #12', abc1234]", ["PR #12", "abc1234"]),
        ("[0123456, 12e4567]", ["0123456", "12e4567"]),
        ("\n  - 'PR #12, again'", ["PR #12, again"]),
    ],
)
def test_what_addressed_an_event_is_read_as_written(alpha, shop, written, read):
    theirs(alpha, shop, more=f"addressed-by: {written}\n")
    (lesson,) = alpha.lessons("--all")
    assert lesson["addressedBy"] == read


@pytest.mark.parametrize("body", ["", AXES, f"{AXES}\n\nOrigin: project -src-shop, machine alpha."])
def test_an_amended_event_no_longer_matches_its_memory(alpha, body):
    migrate(alpha)
    migrate(alpha, "-src-blog")  # leaves a mark with the same fingerprint
    amend(only_event(alpha), body)
    assert len(alpha.lessons()) == 1
    assert route_of_a_copy(alpha) == "capture"


def test_a_reworded_and_retagged_event_still_matches_its_memory(alpha):
    migrate(alpha, lesson="Ask first, as in [[manners]], before a ` push of [[any]] kind.")
    put(only_event(alpha), text_of(only_event(alpha)).replace("[feedback]", "[feedback, git]"))
    assert route_of_a_copy(alpha) == "delete"


@pytest.mark.parametrize("write", [migrate, lambda machine: machine.capture()])
@pytest.mark.parametrize(("amended", "route"), [(False, "delete"), (True, "capture")])
def test_an_event_from_before_wording_was_recorded(alpha, write, amended, route):
    write(alpha)
    put(only_event(alpha), re.sub("wording: .*\n", "", text_of(only_event(alpha))))
    if amended:
        amend(only_event(alpha), AXES)
    assert route_of_a_copy(alpha) == route


@pytest.mark.parametrize("edit", [lambda path: amend(path, AXES), lambda path: path.unlink()])
def test_an_edit_in_place_is_unsynced_until_it_is_committed(alpha, joined, edit):
    def told():
        outputs = (alpha.run("store", "sync").stderr, alpha.run("doctor", "--json", status=None).stdout)
        return ["1 unsynced record, edited" in output for output in outputs]

    alpha.capture()
    alpha.run("store", "sync")
    only_event(alpha).touch()
    assert told() == [False, False]
    edit(only_event(alpha))
    assert told() == [True, True]
    assert alpha.json("store", "list")["stores"][0]["unsynced"] == 1
    alpha.git("commit", "--all", "--message", "Amend")
    assert told() == [False, False]


def test_a_skill_and_another_target_are_both_kept(alpha):
    options = ["--summary", "Test first", "--body", LESSON, "--tags", "feedback", "--store", "codeassembly"]
    first = alpha.json("capture-event", *options, "--skill", "commit", "--target", "rulebook:testing")
    for _ in ("captured", "amended"):
        assert [lesson["target"] for lesson in alpha.lessons()] == ["rulebook:testing"]
        assert len(alpha.json("retrieve-events", "push", "--skill", "commit")["candidates"]) == 1
        alpha.json("capture-event", *options, "--amend", first["id"])
