"""Every place where memories live, and which project they belong to."""

import json

import pytest
from machine import memory_text, posix_only, put, text_of

LONG = "/srv/" + "deep/" * 45 + "app"
NOTE = memory_text("Always say what you did not check.")


def stores(machine, *options, **more):
    return {store["path"]: store["repoPath"] for store in machine.json("list", *options, **more)["stores"]}


@pytest.mark.parametrize(
    ("path", "slug"),
    [
        ("/srv/my_app.v2/a b", "-srv-my-app-v2-a-b"),
        ("/srv/日本/🙂", "-srv------"),
        ("C:\\work\\shop", "C--work-shop"),
        (LONG, LONG.replace("/", "-")[:200] + "-p3ddrv"),
    ],
)
@pytest.mark.parametrize("source", [".claude.json", "history.jsonl", "transcript"])
def test_the_project_path_is_recovered_from_what_the_host_recorded(alpha, path, slug, source):
    folder = alpha.memory("a", project=slug).parent
    assert alpha.quick("list")["stores"][0]["repoPath"] is None
    if source == ".claude.json":
        put(alpha.config / source, json.dumps({"projects": {path: {}, "/srv/other": {}}}))
    elif source == "history.jsonl":
        put(alpha.config / source, "torn line\n" + json.dumps({"project": path}) + "\n")
    else:
        put(folder.parent / "s.jsonl", '{"type":"summary"}\n' + json.dumps({"type": "user", "cwd": path + "/sub"}))
    assert alpha.quick("list")["stores"][0]["repoPath"] == path


def test_two_projects_with_one_memory_store_have_no_path_and_both_get_the_brief(alpha):
    both = [alpha.project("my_app"), alpha.project("my-app")]
    folder = alpha.memory("knock", project=both[0]).parent
    assert stores(alpha) == {str(folder): None}
    (finding,) = [check for check in alpha.json("doctor")["checks"] if check["name"] == "shared-store"]
    assert all(str(project) in finding["message"] for project in both)
    alpha.run("migrate", "--auto")
    assert all("knock" in alpha.run("brief", cwd=project).stdout for project in both)


def test_a_memory_store_is_chosen_by_name_path_or_last_part(alpha):
    shop, twins = alpha.project("shop"), [alpha.project("a/site"), alpha.project("b/site")]
    for project in (shop, *twins):
        alpha.memory("a", project=project)
    for name in (alpha.folder(shop).parent.name, shop, "shop"):
        assert list(stores(alpha, "--memory-store", name)) == [str(alpha.folder(shop))]
    assert alpha.json("enumerate", "--memory-store", "site", status=1)["error"] == "ambiguous-memory-store"
    assert alpha.json("enumerate", "--memory-store", "nope", status=1)["error"] == "no-such-memory-store"


def test_configured_and_subagent_folders_are_found_beside_the_default(alpha):
    shop = alpha.project("shop")
    put(alpha.config / "settings.json", '{"autoMemoryDirectory": "~/notes"}')
    put(shop / ".claude/settings.json", '{"autoMemoryDirectory": "relative"}')
    put(shop / ".claude/settings.local.json", '{"autoMemoryDirectory": "~/shop-notes"}')
    put(shop / "relative/ignored.md", NOTE)
    alpha.memory("default", project=shop)
    places = {
        "user": alpha.home / "notes",
        "local": alpha.home / "shop-notes",
        "helper": alpha.config / "agent-memory/helper",
        "reviewer": shop / ".claude/agent-memory/reviewer",
        "tester": shop / ".claude/agent-memory-local/tester",
    }
    for name, folder in places.items():
        put(folder / f"{name}.md", memory_text(f"Always take care over the {name}."))
    routes = {name: item["route"] for name, item in alpha.plan().items()}
    assert routes == dict.fromkeys(["default", "user", "local"], "capture") | dict.fromkeys(list(places)[2:], "retain")


def test_only_the_chosen_config_folder_is_read_and_it_is_printed(alpha):
    alpha.memory("personal")
    put(alpha.config / "agent-memory/helper/a.md", NOTE)
    work = put(alpha.home / "work-config/projects/-src-job/memory/job.md", NOTE).parent
    env = {"CLAUDE_CONFIG_DIR": str(alpha.home / "work-config")}
    assert list(stores(alpha, env=env)) == [str(work)]
    for command in (["list"], ["enumerate"], ["migrate", "plan"], ["migrate", "--auto"]):
        assert "work-config" in alpha.run(*command, env=env).stdout


def test_a_copied_folder_is_migrated_alone(alpha):
    own, copied = alpha.memory("own"), put(alpha.home / "from-laptop/a.md", NOTE)
    assert alpha.json("migrate", "--auto", "--memory-dir", copied.parent)["captured"] == 1
    assert own.exists()
    assert not copied.exists()
    assert alpha.json("list", "--memory-dir", "nowhere", status=1)["error"] == "no-such-memory-store"


def test_the_event_stands_alone_when_the_project_is_gone(alpha):
    alpha.memory("knock", project="-Users-kim-src-old", session="s1")
    alpha.run("migrate", "--auto")
    assert "Origin: project ~-src-old, machine alpha, session s1." in alpha.events()[0].content


@posix_only
def test_a_folder_behind_two_links_is_handled_once_and_named(alpha):
    real = put(alpha.home / "cloud/mem/a.md", NOTE).parent
    projects = [alpha.project("one"), alpha.project("two")]
    for project in projects:
        alpha.folder(project).parent.mkdir(parents=True)
        alpha.folder(project).symlink_to(real)
    assert "cloud/mem" in alpha.run("migrate", "plan").stdout
    assert "cloud/mem" in alpha.run("migrate", "show").stdout
    assert alpha.json("migrate", "apply")["captured"] == len(alpha.events()) == alpha.lessons()[0]["origins"] == 1
    assert all(alpha.folder(p).is_symlink() and alpha.json("brief", cwd=p)["lessons"] for p in projects)


@posix_only
def test_a_links_target_outside_the_memory_stores_is_never_removed(alpha):
    outside = put(alpha.home / "dotfiles/a.md", NOTE)
    folder = alpha.memory("fine").parent
    (folder / "link.md").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    alpha.run("delete", folder / "linked/a.md", status=1)
    assert alpha.json("migrate", "--auto")["captured"] == 2
    assert text_of(outside) == NOTE
    assert not (folder / "link.md").is_symlink()
    alpha.run("undo")
    assert (folder / "link.md").readlink() == outside
