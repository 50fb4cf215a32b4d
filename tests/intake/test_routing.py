"""Which store a capture goes to."""

import pytest
from machine import LESSON, put, tree

TABS = "Indent with tabs"


def register(machine, name, setting):
    (machine.store.parent / name).mkdir()
    entry = f"kbs:\n  {name}:\n    path: {machine.store.parent / name}\n    {setting}\n"
    put(machine.registry, machine.registry.read_text().replace("kbs:\n", entry))


@pytest.fixture
def own(alpha):
    """A lesson in the default store."""
    return alpha.capture(LESSON, "--everywhere")


@pytest.fixture
def shop(alpha, own):
    register(alpha, "work", "repos: ['git.example/acme/*']")
    return alpha.project("shop", "https://git.example/acme/shop.git")


def capture(machine, *options, store="codeassembly", **more):
    words = ("--summary", TABS, "--body", TABS, "--tags", "feedback")
    return machine.json("capture-event", "--store", store, *words, *options, **more)


def test_a_capture_goes_to_its_projects_store_from_a_fresh_worktree_too(alpha, shop):
    alpha.git("commit", "--allow-empty", "-m", "Start", cwd=shop)
    alpha.git("worktree", "add", alpha.home / "riga", cwd=shop)
    stores = [capture(alpha, cwd=folder)["store"] for folder in (shop, alpha.home / "riga", alpha.home)]
    assert stores == ["work", "work", "codeassembly"]


def test_a_dedicated_store_promises_no_more_than_its_repositories(alpha, shop):
    told = alpha.run("capture-feedback", TABS, "--everywhere", cwd=shop).stdout
    assert "only in its store's repositories" in " ".join(told.split())
    briefed = capture(alpha, "--everywhere", cwd=shop)["briefed"]
    assert (briefed["everywhere"], briefed["projects"]) == (False, ["git.example/acme/*"])
    assert capture(alpha, store="work")["briefed"]["obstacle"] == "other-repos"


@pytest.mark.parametrize("link", ["--repeats", "--amend"])
def test_a_repeat_or_amendment_from_work_joins_its_lesson(alpha, own, shop, link):
    assert capture(alpha, link, own[-6:], cwd=shop)["store"] == "codeassembly"
    assert len(alpha.lessons("--store", "codeassembly")) == 1


@pytest.mark.parametrize(("link", "store"), [("--repeats", "work"), ("--amend", "codeassembly")])
def test_a_store_that_sends_everything_learns_nothing_of_a_work_project(alpha, own, shop, remote, link, store):
    alpha.run("store", "add", "codeassembly", "--remote", remote, "--repos", "*")
    assert capture(alpha, link, own, cwd=shop)["store"] == store
    assert not any(b"acme" in data for data, *_ in tree(alpha.store).values())


def test_a_work_lesson_is_amended_from_anywhere_and_repeated_only_from_work(alpha, shop):
    lesson = alpha.capture("Use spaces", cwd=shop)
    assert "store 'work'" in capture(alpha, "--repeats", lesson, status=1)["message"]
    assert capture(alpha, "--amend", lesson)["store"] == "work"


def test_a_replacement_from_work_of_a_personal_lesson_names_the_store_and_the_way_on(alpha, own, shop):
    message = capture(alpha, "--replaces", own, cwd=shop, status=1)["message"]
    assert "store 'codeassembly'" in message
    assert f"lessons retract {own}" in message


def test_a_replacement_follows_its_lesson_and_is_made_once(alpha, own):
    register(alpha, "notes", "readonly: false")
    old = alpha.capture("Use spaces", "--store", "notes")
    first, second = (capture(alpha, "--replaces", old) for _ in range(2))
    assert (first["store"], second["id"], second["run"]) == ("notes", first["id"], first["run"])


def test_a_capture_into_a_teams_store_is_refused(alpha, own):
    register(alpha, "acme", "team: true")
    assert capture(alpha, store="acme", status=1)["error"] == "team-store"
    assert tree(alpha.store.parent / "acme") == {}


@pytest.mark.parametrize(("typed", "store"), [("codeassembly",) * 2, ("@default", "codeassembly"), ("work", "work")])
def test_a_projects_registry_takes_over_none_of_the_users_names(alpha, shop, typed, store):
    put(alpha.registry, f"default_kb: codeassembly\n{alpha.registry.read_text()}")
    clone = alpha.project("clone")
    entries = "".join(f"  {name}:\n    path: theirs\n" for name in ("codeassembly", "work", "theirs"))
    put(clone / ".agents/kb.yaml", f"default_kb: theirs\nkbs:\n{entries}")
    (clone / ".agents/theirs").mkdir()
    assert capture(alpha, store=typed, cwd=clone)["path"].startswith(str(alpha.store.parent / store))
