"""Which store a migration or a mining fills, and when a correction may be a mere duplicate."""

import pytest
from machine import LESSON, text_of
from mining import AGAIN, SAID, capture, decide, plan, say
from promoting import promote

OWN_WORDS = "Ask first, then push."


@pytest.fixture
def job(alpha):
    return alpha.project("billing", "git@git.acme.example:acme/billing.git")


@pytest.fixture
def hobby(alpha):
    return alpha.project("garden", "git@github.com:me/garden.git")


@pytest.fixture
def work(alpha):
    path = alpha.store.with_name("work")
    alpha.store.mkdir(parents=True)
    path.mkdir()
    entries = (
        f"  codeassembly:\n    path: {alpha.store}\n  work:\n    path: {path}\n    repos: ['git.acme.example/*']\n"
    )
    alpha.registry.write_text(f"kbs:\n{entries}")
    return path


def events_in(store):
    return [text_of(path) for path in sorted(store.glob("content/events/*.md"))]


def all_in(store):
    return "".join(text_of(path) for path in [*store.glob("content/events/*"), *store.glob("marks/**/*.yaml")])


def test_one_migration_fills_each_projects_store_and_one_undo_takes_it_back(alpha, job, hobby, work):
    paths = [alpha.memory("invoices", project=job), alpha.memory("seeds", project=hobby)]
    planned = alpha.plan("--store", "codeassembly")
    assert {name: item["store"] for name, item in planned.items()} == {"invoices": "work", "seeds": "codeassembly"}
    assert "to store work" in alpha.run("migrate", "show").stdout
    assert {each["store"] for each in alpha.json("migrate", "apply")["results"]} == {"work", "codeassembly"}
    assert ("invoices" in all_in(work), "seeds" in all_in(work), "acme" in all_in(alpha.store)) == (True, False, False)
    alpha.run("undo")
    assert all(path.exists() for path in paths)
    assert alpha.lessons("--store", "work") == []


def test_a_plan_checks_and_matches_against_the_store_that_it_would_fill(alpha, job, work):
    lesson = alpha.capture(LESSON, "--store", "work", cwd=job)
    alpha.memory("copy", LESSON, project=job)
    planned = alpha.json("migrate", "plan")
    (item,) = planned["items"]
    assert (item["duplicateOf"], item["similar"][0]["ref"]) == (lesson, lesson)
    assert "store 'work' has no remote" in planned["warnings"][0]


def test_a_plan_counts_what_will_be_held(alpha, job, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    alpha.memory("invoices", project=job)
    alpha.memory("notes", project=alpha.project("plain"))
    assert alpha.json("migrate", "plan")["stores"] == [{"store": "codeassembly", "lessons": 2, "held": 1}]
    assert "1 lesson in store codeassembly will be held" in alpha.run("migrate", "apply").stdout


@pytest.mark.parametrize("command", ["migrate", "mine"])
def test_a_teams_store_is_refused(alpha, command):
    alpha.run("store", "add", "acme", "--team")
    assert alpha.json(command, "plan", "--store", "acme", status=1)["error"] == "team-store"


@pytest.mark.parametrize("own_store", [False, True])
def test_a_personal_memory_is_no_mere_mark_on_an_employers_lesson(alpha, job, hobby, own_store, request):
    store = request.getfixturevalue("work").name if own_store else "codeassembly"
    lesson = alpha.capture(LESSON, "--store", store, cwd=job)
    alpha.memory("copy", LESSON, project=hobby)
    alpha.memory("near", OWN_WORDS, project=hobby)
    alpha.decide({"id": alpha.plan()["near"]["id"], "route": "delete", "duplicateOf": lesson})
    assert [item["route"] for item in alpha.json("migrate", "show")["items"]] == ["capture", "capture"]
    alpha.run("migrate", "apply")
    personal = "".join(text for text in events_in(alpha.store) if "me/garden" in text)
    assert (LESSON in personal, OWN_WORDS in personal, lesson in personal) == (True, True, False)


def test_copies_in_a_plan_are_captured_once_for_each_owner_and_stay_one_lesson(alpha, job, hobby):
    for project in (job, hobby, alpha.project("pond", "git@github.com:me/pond.git")):
        alpha.memory("copy", LESSON, project=project, session=project.name)
    applied = alpha.json("migrate", "--auto")
    assert (applied["captured"], applied["deleted"]) == (2, 1)
    assert [lesson["origins"] for lesson in alpha.lessons()] == [3]


def test_a_memory_store_that_two_owners_projects_use_is_recorded_in_both_stores(alpha, job, hobby, work):
    alpha.memory("shared", LESSON, project=job)
    alpha.folder(hobby).parent.mkdir()
    alpha.folder(hobby).symlink_to(alpha.folder(job))
    alpha.run("migrate", "--auto")
    assert [LESSON in text for text in events_in(work) + events_in(alpha.store)] == [True, True]
    assert "acme" not in all_in(alpha.store)


def test_words_typed_for_two_owners_are_mined_into_both_stores(alpha, job, hobby, work):
    say(alpha, SAID, cwd=job)
    say(alpha, SAID, "two", cwd=hobby)
    decide(alpha, capture(plan(alpha)[SAID], summary=LESSON))
    assert {each["store"] for each in alpha.json("mine", "show")["lessons"]} == {"work", "codeassembly"}
    alpha.run("mine", "apply")
    assert (len(events_in(work)), len(events_in(alpha.store)), "acme" in all_in(alpha.store)) == (1, 1, False)


@pytest.mark.parametrize("stored", [False, True])
def test_a_mined_repeat_of_another_owners_lesson_needs_its_own_words(alpha, job, hobby, stored):
    say(alpha, SAID, cwd=job)
    say(alpha, AGAIN, "two", cwd=hobby)
    ids = plan(alpha)
    decide(alpha, capture(ids[SAID], summary=LESSON))
    repeat = capture(ids[AGAIN], duplicateOf=alpha.capture(cwd=job) if stored else ids[SAID], impact="high")
    assert "needs a `summary`" in str(decide(alpha, repeat, status=1))
    decide(alpha, repeat | {"summary": OWN_WORDS})
    alpha.run("mine", "apply")
    (personal,) = [text for text in events_in(alpha.store) if "me/garden" in text]
    assert (OWN_WORDS in personal, LESSON in personal, "repeats" in personal) == (True, False, False)


@pytest.mark.parametrize(
    ("parent", "url", "recorded"),
    [
        ("src", None, ("~/src/gone", None)),
        (".", "git@github.com:me/dotfiles.git", ("~/gone", None)),
        ("garden", "git@github.com:me/garden.git", ("~/garden", "github.com/me/garden")),
    ],
)
def test_a_folder_that_is_gone_belongs_only_to_a_real_checkout(alpha, parent, url, recorded):
    say(alpha, SAID, cwd=alpha.project(parent, url) / "gone")
    decide(alpha, capture(plan(alpha)[SAID], summary=LESSON))
    alpha.run("mine", "apply")
    (event,) = alpha.events()
    assert (event["cwd"], event.get("remote")) == recorded


def test_memory_store_can_be_repeated(alpha):
    for name in "abc":
        alpha.memory(name, project=f"-src-{name}")
    both = ("--memory-store", "a", "--memory-store", "b", "--memory-store", "a")
    assert list(alpha.plan(*both)) == ["a", "b"]
    assert (len(alpha.json("list", *both)["stores"]), len(alpha.json("enumerate", *both)["memories"])) == (2, 2)


@pytest.mark.parametrize("has_remote", [False, True])
def test_a_memory_that_would_be_sent_is_no_copy_of_a_held_rule(alpha, job, hobby, remote, has_remote):
    if has_remote:
        alpha.run("store", "add", "codeassembly", "--remote", remote)
    promote(alpha, alpha.capture("Pushed unasked.", cwd=job), text=LESSON)
    alpha.memory("held", LESSON, project=job)
    alpha.memory("sent", LESSON, project=alpha.project("plain"))
    assert {name: item["route"] for name, item in alpha.plan().items()} == {"held": "delete", "sent": "capture"}


def test_a_memory_is_a_copy_of_a_rule_that_is_sent_for_as_long_as_the_rule_lasts(alpha, remote):
    plain = alpha.project("plain")
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    run = promote(alpha, alpha.capture("Pushed unasked.", cwd=plain), text=LESSON)["run"]
    path = alpha.memory("copy", LESSON, project=plain)
    assert "an exact copy of a rule" in alpha.plan()["copy"]["reason"]
    alpha.run("undo", run)
    assert (alpha.json("migrate", "apply")["retained"], path.exists()) == (1, True)


def test_a_memory_is_no_copy_of_a_rule_that_does_not_reach_its_project(alpha, job, hobby, work):
    promote(alpha, alpha.capture("Pushed unasked.", "--store", "work", cwd=job), text=LESSON)
    alpha.memory("copy", LESSON, project=hobby)
    assert alpha.plan()["copy"]["route"] == "capture"
