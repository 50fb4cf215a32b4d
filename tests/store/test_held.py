"""What nobody chose to send stays on the machine."""

import subprocess

import pytest
from machine import CLI, LESSON, posix_only, put

from benchmarks.scratch import on_terminal
from feedback_tools.records.projects import Scope
from feedback_tools.store.owners import overlap, owner_of

MINE = "git@github.com:me/lessons.git"
PRIVATE = "Deploy the payroll service only through the zebra gateway."


def join(machine, remote, *options):
    """The remote is a folder that answers to an address with an owner."""
    put(machine.home / ".gitconfig", f'[url "{remote.as_posix()}"]\n\tinsteadOf = {MINE}\n')
    return machine.json("store", "add", "codeassembly", "--remote", MINE, "--no-auto-sync", *options)


def bytes_on(remote):
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=remote).decode("latin-1")


@pytest.fixture
def job(alpha):
    return alpha.project("work/payroll", "git@github.com:acme/payroll.git")


@pytest.fixture
def blog(alpha):
    return alpha.project("src/blog", "https://github.com/me/blog")


def test_an_employers_memories_stay_here_though_an_earlier_sync_committed_them(alpha, blog, remote):
    projects = [alpha.project(f"work/zebra{n}", f"git@github.com:acme/zebra{n}.git") for n in range(5)]
    for number, project in enumerate(projects):
        alpha.memory(f"note{number}", f"Always mind quagga number {number}, whatever the hurry.", project)
    alpha.run("migrate", "--auto")
    alpha.capture(cwd=blog)
    assert alpha.json("store", "sync")["committed"] == 6
    join(alpha, remote)
    synced = alpha.json("store", "sync")
    assert (synced["sent"], synced["held"]) == (1, [{"owner": "github.com/acme", "records": 5}])
    assert LESSON in bytes_on(remote)
    assert not [word for word in ("quagga", "zebra", "acme", "work/") if word in bytes_on(remote)]
    assert "note3" in alpha.run("brief", cwd=projects[3]).stdout
    assert alpha.git("status", "--porcelain") == ""
    assert alpha.json("store", "list")["stores"][0]["unsynced"] == 0
    told = alpha.run("store", "sync").stdout
    assert "store add codeassembly --repos 'github.com/acme/*'" in told and "lessons move --to work" in told


def test_one_owner_and_folders_without_a_remote_need_no_setting(alpha, blog, remote):
    join(alpha, remote)
    alpha.capture(cwd=blog)
    alpha.capture("Keep the notes short.", cwd=alpha.project("notes"))
    alpha.capture("Clean up scratch files.", cwd=alpha.project("gone"))
    (alpha.home / "gone").rmdir()
    synced = alpha.json("store", "sync")
    assert (synced["sent"], synced["held"]) == (3, [])


def test_a_project_that_cannot_be_found_is_held_as_unknown(alpha, remote):
    join(alpha, remote)
    alpha.memory("lost", PRIVATE)
    alpha.run("migrate", "--auto")
    assert alpha.json("store", "sync")["held"] == [{"owner": "unknown", "records": 1}]
    alpha.run("store", "add", "codeassembly", "--repos", "unknown")
    assert alpha.json("store", "sync")["sent"] == 1


def test_choosing_one_repository_does_not_send_the_rest_of_its_owners(alpha, job, remote):
    join(alpha, remote, "--repos", "github.com/acme/docs")
    alpha.capture(cwd=alpha.project("work/docs", "git@github.com:acme/docs.git"))
    assert alpha.json("store", "sync")["sent"] == 1
    alpha.capture(PRIVATE, cwd=job)
    assert alpha.json("store", "sync")["held"] == [{"owner": "github.com/acme", "records": 1}]


def test_an_exclusion_always_holds_and_its_opposite_takes_its_place(alpha, blog, remote):
    join(alpha, remote, "--repos", "*", "--repos", "!github.com/me/blog")
    alpha.capture(cwd=blog)
    assert alpha.json("store", "sync")["sent"] == 0
    assert alpha.json("store", "add", "codeassembly", "--repos", "github.com/me/blog")["repos"] == [
        "*",
        "github.com/me/blog",
    ]
    assert alpha.json("store", "sync")["sent"] == 1


def test_a_new_machine_sends_an_owner_that_the_remote_holds_and_says_so_once(alpha, beta, job, remote):
    join(alpha, remote, "--repos", "github.com/acme/*")
    alpha.capture(cwd=job)
    alpha.run("store", "sync")
    join(beta, remote)
    beta.capture(PRIVATE, cwd=beta.project("shop", "https://github.com/acme/shop"))
    assert "already holds lessons of github.com/acme" in beta.run("store", "sync").stdout
    assert PRIVATE in bytes_on(remote)
    assert "already holds" not in beta.run("store", "sync").stdout


@pytest.mark.parametrize("committed_first", [False, True])
def test_a_lesson_retracted_before_it_was_sent_never_leaves(alpha, blog, remote, committed_first):
    lesson = alpha.capture(PRIVATE, cwd=blog)
    alpha.run("lessons", "promote", lesson, "--name", "gateway", "--body", PRIVATE)
    alpha.capture(cwd=blog)
    if committed_first:
        alpha.run("store", "sync")
    join(alpha, remote)
    alpha.run("lessons", "retract", lesson)
    synced = alpha.json("store", "sync")
    assert (synced["sent"], synced["held"]) == (1, [])
    assert "zebra" not in bytes_on(remote) and lesson not in bytes_on(remote)


def test_the_retraction_of_a_sent_lesson_is_sent_though_its_owner_is_held_by_now(alpha, beta, job, remote):
    join(alpha, remote, "--repos", "*")
    join(beta, remote)
    lesson = alpha.capture(PRIVATE, cwd=job)
    alpha.run("store", "sync")
    alpha.run("store", "add", "codeassembly", "--repos", "!github.com/acme/*")
    alpha.run("lessons", "retract", lesson)
    alpha.run("store", "sync")
    beta.run("store", "sync")
    assert beta.lessons() == []


def test_what_names_or_rests_on_held_lessons_is_held_with_them(alpha, blog, job, remote):
    join(alpha, remote)
    held, sent = alpha.capture(PRIVATE, cwd=job), alpha.capture(cwd=blog)
    alpha.run("lessons", "promote", held, "--name", "zebra-only", "--body", "Use the zebra gateway.")
    alpha.run("rules", "save", "scoped", "--body", "---\nrepos: ['*', '!git.zebra.example/*']\n---\nBe brief.")
    alpha.run("rules", "save", "folder", "--body", "---\nrepos: ['~/work/*']\n---\nBe very brief.")
    alpha.run("rules", "save", "worded", "--body", "Never push to git@github.com:acme/payroll.")
    alpha.run("rules", "save", "plain", "--body", "Prefer small commits.")
    alpha.run("lessons", "address", sent, "--by", "~/work/payroll/CLAUDE.md")
    alpha.run("capture-event", "--store", "codeassembly", "--amend", held, "--summary", "Gateway", cwd=blog)
    alpha.run("store", "sync")
    assert LESSON in bytes_on(remote) and "Prefer small commits." in bytes_on(remote)
    assert not [word for word in ("zebra", "acme", "payroll", "~/work", held) if word in bytes_on(remote)]
    assert len(alpha.json("rules", "list")["rules"]) == 5


def test_a_held_rule_survives_another_machines_rule_of_its_name(alpha, beta, job, remote):
    join(alpha, remote)
    join(beta, remote)
    alpha.run("lessons", "promote", alpha.capture(PRIVATE, cwd=job), "--name", "deploys", "--body", PRIVATE)
    alpha.run("store", "sync")
    beta.run("rules", "save", "deploys", "--body", "Deploy on weekdays.")
    beta.run("store", "sync")
    assert alpha.json("store", "sync", status=1)["error"] == "rule-conflict"
    assert alpha.json("rules", "show", "deploys")["conflicting"] == [f"{PRIVATE}\n"]
    assert "zebra" not in bytes_on(remote)


def test_history_with_a_commit_of_the_users_is_not_rebuilt_and_not_pushed(alpha, blog, job, remote):
    alpha.capture(PRIVATE, cwd=job)
    alpha.capture(cwd=blog)
    alpha.run("store", "sync")
    put(alpha.store / "README.md", "Mine.\n")
    alpha.git("add", "README.md")
    alpha.git("commit", "-m", "Describe the store")
    before = alpha.git("rev-parse", "HEAD")
    join(alpha, remote)
    refused = alpha.json("store", "sync", status=1)
    assert refused["error"] == "held-in-history" and "commits of your own" in refused["message"]
    assert (bytes_on(remote), alpha.git("rev-parse", "HEAD")) == ("", before)
    alpha.git("update-ref", "-d", "HEAD")
    alpha.git("read-tree", "--empty")
    assert alpha.json("store", "sync")["sent"] == 1
    assert "zebra" not in bytes_on(remote)


def test_rebuilding_keeps_what_the_remote_has_and_the_users_staged_work(alpha, beta, blog, job, remote):
    join(beta, remote)
    beta.capture("Name branches after their ticket.")
    beta.run("store", "sync")
    alpha.capture(PRIVATE, cwd=job)
    alpha.run("store", "sync")
    join(alpha, remote)
    alpha.capture(cwd=blog)
    put(alpha.store / "notes.txt", "Mine.\n")
    alpha.git("add", "notes.txt")
    assert alpha.json("store", "sync")["sent"] == 1
    assert alpha.git("status", "--porcelain") == "A  notes.txt\n"
    beta.run("store", "sync")
    assert (len(alpha.lessons()), len(beta.lessons())) == (3, 2)


def test_another_remote_is_judged_afresh(alpha, job, remote, tmp_path):
    alpha.capture(PRIVATE, cwd=job)
    alpha.git("init", "--bare", tmp_path / "first.git")
    alpha.run("store", "add", "codeassembly", "--remote", tmp_path / "first.git", "--repos", "*")
    alpha.run("store", "sync")
    put(alpha.registry, f"kbs:\n  codeassembly:\n    path: {alpha.store}\n")
    join(alpha, remote)
    assert alpha.json("store", "sync")["held"] == [{"owner": "github.com/acme", "records": 1}]
    assert "zebra" not in bytes_on(remote)


def test_the_users_own_git_add_passes_over_held_records(alpha, job, remote):
    join(alpha, remote)
    alpha.capture(PRIVATE, cwd=job)
    alpha.run("store", "sync")
    alpha.git("add", "--all")
    assert alpha.git("diff", "--cached") == ""


@posix_only
@pytest.mark.parametrize(
    ("answer", "sent", "asked_again"), [("y", True, False), ("", False, True), ("never", False, False)]
)
def test_on_a_terminal_a_sync_asks_about_each_held_owner(alpha, job, remote, answer, sent, asked_again):
    join(alpha, remote)
    alpha.capture(PRIVATE, cwd=job)
    shown = on_terminal([*CLI, "store", "sync"], alpha.variables, alpha.home, f"{answer}\n")
    assert "Send 1 change of github.com/acme" in shown
    assert (PRIVATE in bytes_on(remote)) == sent
    assert ("Send 1" in on_terminal([*CLI, "store", "sync"], alpha.variables, alpha.home, "\n")) == asked_again


def test_two_stores_may_not_overlap_and_a_teams_takes_no_repos(alpha):
    alpha.run("store", "add", "work", "--repos", "github.com/acme/*")
    assert "overlaps" in alpha.json("store", "add", "client", "--repos", "github.com/*/shop", status=2)["message"]
    assert "team" in alpha.json("store", "add", "acme", "--team", "--repos", "gitlab.com/x/*", status=2)["message"]
    assert "team" in alpha.json("store", "add", "work", "--team", status=2)["message"]
    alpha.run("store", "add", "work", "--repos", "git.acme.com/*")
    listed = alpha.json("store", "list")["stores"]
    assert [(each["name"], each["repos"]) for each in listed] == [("work", ["github.com/acme/*", "git.acme.com/*"])]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (["github.com/acme/*"], ["github.com/acme-labs/*"], False),
        (["github.com/acme/*"], ["git@github.com:Acme/shop.git"], True),
        (["github.com/*/shop"], ["github.com/*/blog"], False),
        (["github.com/*", "!github.com/acme/*"], ["github.com/acme/*"], False),
        (["*"], ["~/work/*"], True),
    ],
)
def test_globs_overlap_if_one_repository_can_match_both(ours, theirs, expected):
    assert bool(overlap(Scope(tuple(ours)), Scope(tuple(theirs)))) == expected


def test_an_owner_is_a_host_and_the_first_part_of_the_path():
    assert [owner_of(each) for each in ("gitlab.com/acme/web/shop", "/srv/git/shop")] == ["gitlab.com/acme", "/srv/git"]


def test_a_removed_store_keeps_its_folder_and_its_rules_unload(alpha):
    put(alpha.registry, "# My stores\nkbs: {}\n")
    alpha.config.mkdir()
    alpha.run("store", "add", "old")
    alpha.run("capture-feedback", PRIVATE, "--store", "old")
    guarded = "---\nguards: [{command: git push, action: deny}]\n---\nNever push."
    alpha.run("rules", "save", "no-push", "--store", "old", "--body", guarded)
    assert list(alpha.config.rglob("no-push.md"))
    removed = alpha.json("store", "remove", "old")
    assert ([rule["name"] for rule in removed["rules"]], removed["unsent"]) == (["no-push"], 1)
    assert not list(alpha.config.rglob("no-push.md")) and not (alpha.state / "guards.json").exists()
    assert alpha.json("store", "list")["stores"] == [] and "# My stores" in alpha.registry.read_text()
    assert "zebra" not in alpha.run("brief").stdout
    assert list((alpha.home / ".agents/kb/old").rglob("no-push.md"))
    assert alpha.json("store", "remove", "old", status=1)["error"] == "store-not-registered"


def test_giving_a_store_repos_narrows_its_rules_at_once(alpha):
    alpha.config.mkdir()
    alpha.run("store", "add", "work")
    alpha.run("rules", "save", "tickets", "--store", "work", "--body", "Name the ticket.")
    assert list(alpha.config.rglob("tickets.md"))
    alpha.run("store", "add", "work", "--repos", "github.com/acme/*")
    assert not list(alpha.config.rglob("tickets.md"))


def test_held_lessons_are_not_pointed_at_a_store_that_is_for_another_owner(alpha, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote, "--no-auto-sync")
    alpha.run("store", "add", "work", "--repos", "github.com/acme/*")
    blog = alpha.project("blog")
    alpha.git("init", cwd=blog)
    alpha.git("remote", "add", "origin", "https://github.com/you/blog.git", cwd=blog)
    alpha.capture(cwd=blog)
    told = alpha.run("store", "sync").stdout
    assert "store add apart-1 --repos 'github.com/you/*'" in told and "store add work" not in told


@posix_only
def test_a_yes_to_one_owner_does_not_hide_that_another_is_sent_unasked(alpha, beta, job, remote):
    join(alpha, remote, "--repos", "github.com/acme/*")
    alpha.capture(cwd=job)
    alpha.run("store", "sync")
    join(beta, remote)
    beta.capture(PRIVATE, cwd=beta.project("shop", "https://github.com/acme/shop"))
    beta.capture("Keep the notes short.", cwd=beta.project("site", "https://github.com/client/site"))
    shown = on_terminal([*CLI, "store", "sync"], beta.variables, beta.home, "y\n")
    assert "Send 1 change of github.com/client" in shown
    assert shown.count("already holds lessons of github.com/acme") == 1
