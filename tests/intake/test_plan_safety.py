"""What a plan says before a lesson could be lost, and the ids in it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from machine import CLI, LESSON, memory_text, posix_only, put

from feedback_tools import hosts
from feedback_tools.intake.migration_plan import mount_warnings
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.store.folder import Store


def memories_in_the_repository(machine, way):
    shop = machine.project("shop", remote="git@example.com:acme/shop.git")
    path = put(shop / "notes/shared.md", memory_text(LESSON, "shared"))
    if way == "setting":
        put(shop / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(path.parent)}))
    else:
        machine.folder(shop).parent.mkdir(parents=True)
        machine.folder(shop).symlink_to(path.parent)
    return shop, path


@pytest.mark.parametrize("way", ["setting", pytest.param("link", marks=posix_only)])
def test_a_tracked_memory_store_is_retained_even_as_an_exact_copy(alpha, way):
    shop, path = memories_in_the_repository(alpha, way)
    assert alpha.plan()["shared"]["route"] == "capture"
    alpha.git("add", "notes", cwd=shop)
    alpha.memory("copy", LESSON, project="-src-other")
    assert "~/shop/notes is tracked in its project's repository" in alpha.run("migrate", "plan").stdout
    assert alpha.json("migrate", "--auto")["captured"] == 1
    assert alpha.json("migrate", "--auto")["retained"] == 1
    assert path.exists()


def test_a_decision_overrules_the_proposal_for_a_tracked_memory(alpha):
    shop, path = memories_in_the_repository(alpha, "setting")
    alpha.git("add", "notes", cwd=shop)
    alpha.decide({"id": alpha.plan()["shared"]["id"], "route": "capture"})
    alpha.run("migrate", "apply")
    assert not path.exists()


@pytest.mark.parametrize("repository", ["", ".claude"])
def test_dotfiles_are_not_a_projects_repository(alpha, repository):
    path = alpha.memory("a", project=alpha.project("shop"))
    alpha.git("init", cwd=alpha.home / repository)
    alpha.git("add", path, cwd=alpha.home / repository)
    assert alpha.plan()["a"]["route"] == "capture"


@pytest.mark.parametrize(
    ("mounted", "words"),
    [
        ([".claude"], "and the trash"),
        (["", ".claude"], "and the trash"),
        ([".claude/projects"], "and the trash"),
        ([".claude", ".local"], "codeassembly) is not"),
        ([".claude", ".agents"], None),
        ([""], None),
        ([], None),
    ],
)
def test_only_a_store_outside_the_mounts_is_warned_of(alpha, mounted, words):
    env = hosts.environment(alpha.variables, alpha.home, id, id)
    source = MemoryStore("-src-shop", str(alpha.folder()), slugs=("-src-shop",))
    points = [Path("/"), *(alpha.home / name for name in mounted)]
    warnings = list(mount_warnings(env, [source], Store("codeassembly", alpha.store), points))
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_the_plan_warns_of_a_real_bind_mount(alpha):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    config = alpha.home / "my config"
    alpha.memory("a")
    alpha.config.rename(config)
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" "$0" && exec "$@"', config, *CLI]
    env = {"CLAUDE_CONFIG_DIR": str(config)}
    assert "container" not in alpha.run("migrate", "plan", env=env).stdout
    assert "~/my config is a mount" in alpha.run("migrate", "plan", env=env, program=mounted).stdout


def test_events_are_shown_and_named_by_short_ids(alpha):
    event = alpha.capture()
    alpha.memory("copy", LESSON)
    alpha.memory("near", "Get the user to agree before a push.")
    near = alpha.plan()["near"]["id"]
    review = alpha.run("migrate", "review").stdout
    assert f"near event {event[-6:]} " in review
    alpha.decide({"id": near, "route": "delete", "duplicateOf": event[-6:].lower()})
    shown = alpha.run("migrate", "show").stdout
    assert f"a duplicate of {event[-6:]}" in shown
    assert event not in review + shown
    assert {item["duplicateOf"] for item in alpha.json("migrate", "show")["items"]} == {event}


@pytest.mark.parametrize("tail", ["012345", "12E345", "M3FA2C"])
def test_a_short_id_may_look_like_a_number_or_an_item(alpha, tail):
    event = alpha.capture()
    path = alpha.store / f"content/events/{event}.md"
    renamed = event[:-6] + tail
    put(path.with_stem(renamed), path.read_text().replace(event, renamed))
    path.unlink()
    alpha.memory("a")
    decision = f"- id: {alpha.plan()['a']['id']}\n  route: delete\n  duplicateOf: {tail.lower()}\n"
    alpha.run("migrate", "decide", stdin=decision)
    assert alpha.json("migrate", "show")["items"][0]["duplicateOf"] == renamed
    put(path.with_stem("0" * 20 + tail), "")
    assert "several ids end in" in alpha.run("migrate", "decide", stdin=decision, status=None).stderr


@pytest.mark.parametrize("decided", [False, True])
def test_a_plan_with_another_commands_route_is_damaged(alpha, decided):
    path = alpha.memory("a")
    item = alpha.plan()["a"]
    if decided:
        alpha.decide({"id": item["id"], "route": "retain"})
    stored = alpha.state / "plan.json"
    put(stored, stored.read_text().replace('"retain"' if decided else '"capture"', '"skip"'))
    assert (alpha.json("migrate", "apply", status=1)["error"], path.exists()) == ("damaged-file", True)
