"""The skills, rules and hooks inside the real Claude Code client, by both install routes."""

import json
import re

import pytest
from claude_client import Host, bash
from machine import LESSON, ROOT, memory_text, put, text_of

pytestmark = pytest.mark.slow
RULEBOOK = "Do not save it as a feedback memory"


@pytest.fixture(params=["install", "plugin"])
def host(request, tmp_path):
    host = Host(tmp_path)
    host.install(request.param)
    return host


def commands_of(skill, **replacements):
    """The skill's own examples, as tool calls."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", text_of(ROOT / "skills" / skill / "SKILL.md"))
    text = re.sub(r"\w+", lambda word: str(replacements.get(word[0], word[0])), "".join(blocks))
    return [bash(command.strip()) for command in re.split(r"(?m)^(?=feedback-tools )", text) if command]


def test_the_repository_is_a_valid_plugin_and_marketplace(tmp_path):
    host = Host(tmp_path)
    for manifest in ("plugin.json", "marketplace.json"):
        assert (
            "passed"
            in host.client("plugin", "validate", "--strict", host.clone / ".claude-plugin" / manifest)["stdout"]
        )


def test_a_capture_runs_without_a_prompt_and_is_in_the_next_brief(host):
    context = host.say("/capture-feedback use tabs", *commands_of("capture-feedback"))
    (event,) = host.machine.events()
    short_id = event["id"][-6:]
    assert all(words in context for words in ("ARGUMENTS: use tabs", f"Captured {short_id}"))
    assert (event["cwd"], len(event["session"])) == ("~/shop", 36)
    assert f"Never force-push [{short_id}]" in host.say("hello")


def test_a_skill_grants_only_its_own_commands(host):
    host.say("/capture-feedback use tabs", bash("feedback-tools migrate --auto"), denied=1)


def test_a_migration_is_applied_and_its_lesson_still_reaches_the_agent(host, remote):
    paths = [host.machine.memory(name, project=host.shop, description=f"About {name}") for name in "abc"]
    ids = dict(
        zip(("m3fa2c10", "m90c2a77", "mb41d0e2"), (item["id"] for item in host.machine.plan().values()), strict=True)
    )
    *steps, _ = commands_of("migrate-feedback-memories", URL=remote, **ids)
    # `store add` is for the user to approve: what it pulls could retire a guard at the next sync.
    assert "# Migrate feedback memories" in host.say("/migrate-feedback-memories", *steps, denied=1)
    assert all(path.exists() for path in paths)
    digest = host.machine.json("migrate", "show")["digest"]
    context = host.say("/migrate-feedback-memories --auto", commands_of("migrate-feedback-memories", DIGEST=digest)[-1])
    assert "Captured 1, retained 1, deleted 1" in context
    assert [path.exists() for path in paths] == [False, True, False]
    assert "- About a / About c [" in host.say("hello")


def test_a_promoted_rule_and_the_rulebook_are_in_the_next_request(host):
    host.machine.project("shop", remote="https://github.com/acme/shop")  # in the scope of the skill's example
    ids = {"ID": host.machine.capture(cwd=host.shop), "OTHER_ID": host.machine.capture("Another")}
    others = {name: host.machine.capture(name) for name in ("EDITED_ID", "LATER_ID")}
    assert "# Refine guidance" in host.say("/refine-guidance", *commands_of("refine-guidance", **ids, **others))
    context = host.say("hello")
    assert (context.count("Ask before any git push."), context.count(RULEBOOK), LESSON in context) == (
        1,
        1,
        False,
    )
    assert "# Retrieve events" in host.say("/kb-retrieve-events", *commands_of("kb-retrieve-events", **ids))
    assert "## Skill improvement" in host.say("/collaborate")
    host.say("/refine-guidance", bash(f"feedback-tools lessons retract {ids['ID']}"))
    assert "Ask before any git push." not in host.say("hello")


@pytest.mark.parametrize("routes", [("install", "plugin"), ("plugin", "install")], ids=" then ".join)
def test_with_both_routes_nothing_is_said_twice(tmp_path, routes):
    host = Host(tmp_path)
    host.machine.capture(cwd=host.shop)
    for route in routes:
        host.install(route)
    for context in host.starting_contexts():
        assert [context.count(words) for words in (RULEBOOK, LESSON)] == [1, 1]
    if routes[-1] == "plugin":  # installing a plugin runs none of its code, so the copied skills are still there
        assert "listed twice" in host.machine.run("doctor").stdout
        host.install("install")
    assert host.say("hello").count("Applies the user's correction and records") == 1


def repository(host):
    host.machine.project("shop", "git@example.com:team/shop.git")
    host.machine.git("commit", "--allow-empty", "-m", "Start", cwd=host.shop)
    return host.machine.folder(host.shop)


def worktree(host):
    memories = repository(host)
    host.machine.git("worktree", "add", "../feature", cwd=host.shop)
    host.shop = host.machine.project("feature")
    return memories


def bare(host):
    repository(host)
    common = host.machine.home / "shop.git"
    host.machine.git("clone", "--bare", host.shop, common, cwd=host.shop)
    host.machine.git("worktree", "add", "../feature", cwd=common)
    host.shop = host.machine.project("feature")
    return host.machine.folder(common)


def named_folder(host):
    host.machine.variables["CLAUDE_CODE_PROJECT_DIR_NAME"] = "storefront"
    return host.machine.folder("storefront")


def fork(host):
    return repository(host)


def no_git(host):
    return host.machine.folder(host.shop)


def own_memory_folder(host):
    put(host.shop / ".claude/settings.local.json", '{"autoMemoryDirectory": "~/notes"}')
    return host.machine.home / "notes"


@pytest.mark.parametrize("layout", [repository, worktree, bare, named_folder, fork, no_git, own_memory_folder])
def test_the_agent_and_a_subagent_are_told_after_a_migration_what_they_were_before(host, layout):
    """A layout sets the project up, and gives the folder from which the client loads its memories."""
    memories, entry = layout(host), "Never deploy in market hours"
    memory = put(memories / "deploys.md", memory_text("Wait for the close.", description="A release dropped orders"))
    put(memories / "MEMORY.md", f"- [Deploys](deploys.md) — {entry}\n")
    assert [context.count(entry) for context in host.starting_contexts()] == [1, 1]
    host.machine.run("migrate", "--auto", cwd=host.shop)
    assert not memory.exists()
    if layout is fork:
        host.machine.git("remote", "rename", "origin", "upstream", cwd=host.shop)
        host.machine.git("remote", "add", "origin", "git@example.com:me/shop.git", cwd=host.shop)
    assert [context.count(entry) for context in host.starting_contexts()] == [1, 1]


def test_a_rule_pulls_in_no_file(tmp_path):
    host = Host(tmp_path)
    lesson, file = host.machine.capture(), put(tmp_path / "private.md", "Private words.")
    forms = [
        "@{}",
        "See *@{}*",
        "a ` @{}",
        "`a\n` @{} `b`",
        "\\` @{} `",
        '<a b="`"> @{} `',
        "    ```\n@{}\n",
        "<!-- x --> @{}",
    ]
    forms += ["- ```\n  x\n\n@{}\n\n```", "[a](`) @{} `", "a ` | b\n--|--\n` | @{} `", "[@{}](x)"]
    for number, form in enumerate(forms):
        host.machine.quick("lessons", "promote", lesson, "--name", f"r{number}", f"--body={form.format(file)}")
    assert "Private words." not in host.say("hello")
    put(host.machine.config / "rules/control.md", f"@{file}")
    assert "Private words." in host.say("hello")


def test_a_rule_for_some_files_is_absent_until_one_is_read(tmp_path):
    host, rule = Host(tmp_path), "Plan before every apply."
    host.machine.run("rules", "save", "plan-first", stdin=f'---\npaths: ["**/*.tf"]\n---\n{rule}')
    other, matching = (
        ("Read", {"file_path": str(put(host.shop / name, "# Empty\n"))}) for name in ("a.py", "ops/a.tf")
    )
    assert rule not in host.say("hello", other)
    assert host.say("hello", matching).count(rule) == 1


def test_a_rule_for_one_owner_reaches_the_agent_and_a_subagent_there_alone(host):
    rule = "Never merge a pull request."
    repository(host)
    host.machine.run("rules", "save", "no-merging", stdin=f'---\nrepos: ["example.com/team/*"]\n---\n{rule}')
    assert [context.count(rule) for context in host.starting_contexts()] == [1, 1]
    host.shop = host.machine.project("blog", "git@example.com:me/blog.git")
    assert [context.count(rule) for context in host.starting_contexts()] == [0, 0]


def test_a_transcript_that_the_client_has_just_written_is_mined(tmp_path):
    host, correction = Host(tmp_path), "Never deploy on a Friday."
    host.machine.capture(cwd=host.shop)
    host.install("install")  # so the transcripts also hold our brief, rulebook and skill
    host.say("A script's prompt, which nobody typed.")
    host.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-desktop"  # which drives the client just so, for a person
    task = {"description": "Look", "prompt": "The delegated task.", "subagent_type": "general-purpose"}
    session = json.loads(host.client("-p", "/collaborate", "--output-format=json", calls=[("Agent", task)])["stdout"])
    host.client("-p", correction, "--resume", session["session_id"])
    host.client("-p", "/collaborate", "--resume", session["session_id"], "--fork-session")
    plan = host.machine.json("mine", "plan")
    (item,) = plan["items"]
    assert (plan["transcripts"], item["text"], item["before"]) == (4, correction, "Finished.")
    host.machine.run("mine", "review")
    decision = {"id": item["id"], "route": "capture", "summary": "Deploy from Monday to Thursday only"}
    host.machine.run("mine", "decide", stdin=json.dumps([decision]))
    assert host.machine.json("mine", "apply")["captured"] == 1
    (event,) = (event for event in host.machine.events() if event["summary"] == decision["summary"])
    assert (event["cwd"], event["session"]) == ("~/shop", session["session_id"])
    assert host.machine.json("mine", "plan")["items"] == []
    assert decision["summary"] in host.say("hello")


def test_the_mining_skill_runs_without_a_prompt(host):
    for number, words in enumerate(("You never ran the tests.", "Again: tests first.")):
        turn = {"type": "user", "uuid": f"u{number}", "cwd": str(host.shop), "message": {"content": words}}
        put(host.machine.projects / "-shop" / f"s{number}.jsonl", json.dumps(turn) + "\n")
    first, second = (item["id"] for item in host.machine.json("mine", "plan")["items"])
    steps = commands_of("mine-corrections", t3fa2c10=first, tb41d0e2=second)
    assert "# Mine corrections" in host.say("/mine-corrections", *steps)
    assert not host.machine.events()
    digest = host.machine.json("mine", "show")["digest"]
    host.say("/mine-corrections --auto", bash(f"feedback-tools mine apply --plan {digest}"))
    assert "- Run the tests before saying that a change is done [" in host.say("hello")
