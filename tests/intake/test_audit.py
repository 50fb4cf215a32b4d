"""audit, from the files that people wrote to rules in force."""

import json
import uuid

import pytest
from claude_client import Host, bash
from faulty import at_every_step
from machine import posix_only, put, text_of, tree

GUIDANCE = "# Shop\n\n- Never run git add -A.\n- Push only when I ask.\n- Be kind.\n"
ADD_ALL = {"command": "git add", "with": "-A", "action": "deny"}
PUSH = {"command": "git push", "action": "ask"}
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected"


def project(machine, name="shop", text=GUIDANCE, remote=None, path="CLAUDE.md"):
    """Its instructions date from 1 March."""
    folder = machine.project(name, remote or f"https://example.com/team/{name}")
    put(folder / path, text)
    machine.git("add", ".", cwd=folder)
    machine.variables["GIT_COMMITTER_DATE"] = machine.variables["GIT_AUTHOR_DATE"] = "2026-03-01T00:00:00Z"
    machine.git("commit", "-m", "Guide", cwd=folder)
    ran(machine, folder, "ls", day="01-01")
    return folder


def ran(machine, folder, *commands, day="03-02", error=""):
    lines = []
    for command in commands:
        key = str(uuid.uuid4())
        use = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": key, "content": error, "is_error": bool(error)}
        for kind, block in (("assistant", use), ("user", result)):
            fields = {"uuid": str(uuid.uuid4()), "timestamp": f"2026-{day}T10:00:00.000Z", "cwd": str(folder)}
            lines.append(json.dumps({"type": kind, "message": {"content": [block]}, **fields}) + "\n")
    put(machine.folder(folder).with_name(f"{uuid.uuid4()}.jsonl"), "".join(lines))


def planned(machine, *options):
    return [item["id"] for item in machine.quick("audit", "plan", *options)["items"]]


def guard(item_id, name, *guards, **more):
    return {"id": item_id, "route": "guard", "name": name, "guards": guards, **more}


def decide(machine, *decisions, **options):
    return machine.json("audit", "decide", stdin=json.dumps(decisions), **options)


def decided(machine):
    shop = project(machine)
    ids = planned(machine)
    machine.quick("audit", "review")
    decide(machine, guard(ids[0], "by-name", ADD_ALL), guard(ids[1], "ask-first", PUSH))
    return shop, ids


def rules(machine):
    return {rule["name"]: rule for rule in machine.quick("rules", "list")["rules"]}


def test_an_instruction_is_judged_in_its_own_repository_and_from_its_own_date(alpha):
    shop, _ = decided(alpha)
    ran(alpha, shop, "git add -A", day="02-27")
    ran(alpha, alpha.project("other", "https://example.com/team/other"), "git add -A")
    ran(alpha, shop, "git push", "git push", "git push", "git add -A")
    ran(alpha, shop / ".claude/worktrees/gone", "git add -A")
    ran(alpha, shop, "git add -A", error=REJECTED)
    before = tree(alpha.home)
    shown = alpha.quick("audit", "show")
    counts = [(each["name"], each["hits"], each["stopped"], each["conditional"]) for each in shown["instructions"]]
    assert (shown["calls"], counts) == (6, [("by-name", 3, 1, False), ("ask-first", 3, 0, True)])
    text = alpha.run("audit", "show").stdout
    assert "2 breaches and 1 attempt stopped at the time" in text
    assert "3 occasions" in text
    assert tree(alpha.home) == before


def test_nothing_broken_is_said_with_the_number_of_calls(alpha):
    shop, _ = decided(alpha)
    ran(alpha, shop, "git add a.py", "git push")
    assert "Nothing was broken in 2 calls, of 2 checked instructions." in alpha.run("audit", "show").stdout


def test_hits_of_an_undated_instruction_may_be_older_and_block_yaml_is_read(alpha):
    put(alpha.config / "CLAUDE.md", "Never:\n- git add -A\n")
    ran(alpha, alpha.home, "git add -A")
    written = "  name: by-name\n  summary: Stage by name.\n"
    written += "  guards:\n    - command: git add\n      with: -A\n      action: remind\n"
    alpha.run("audit", "decide", stdin=f"- id: {planned(alpha)[-1]}\n  route: guard\n{written}")
    assert "hits may be older than the instruction" in alpha.run("audit", "show").stdout
    alpha.quick("audit", "apply")
    assert rules(alpha)["by-name"]["text"] == "Stage by name."


def test_a_subfolders_instruction_is_not_broken_outside_it(alpha):
    shop = project(alpha, text="Never run npm.\n", path="api/CLAUDE.md")
    ran(alpha, shop, "npm test", "cd api && npm ci")
    ran(alpha, shop / "api", "npm i")
    decide(alpha, guard(planned(alpha)[0], "no-npm", {"command": "npm", "action": "deny"}))
    (found,) = alpha.quick("audit", "show")["instructions"]
    assert {each["text"] for each in found["examples"]} == {"cd api && npm ci", "npm i"}


def test_pages_are_small_redacted_and_end_with_the_rules_and_lessons(alpha):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    text = f"- Use {secret} to log in.\n" + "".join(f"- Keep module {n} free of any globals.\n" for n in range(900))
    project(alpha, text=text)
    alpha.run("rules", "save", "tabs", stdin="Indent with tabs.")
    alpha.capture("Wait for a yes before pushing.")
    plan = alpha.quick("audit", "plan")
    pages = [alpha.run("audit", "review", "--page", n + 1).stdout for n in range(plan["pages"])]
    whole = "".join(pages)
    assert max(map(len, pages)) <= 25_000 < len(whole) <= 1.25 * len(text)
    assert all(f"\n{item['id']}> " in whole for item in plan["items"])
    assert secret not in whole + json.dumps(plan) + text_of(alpha.state / "audit-plan.json")
    assert "Indent with tabs." in pages[-1]
    assert "Wait for a yes" in pages[-1]


def test_every_fault_is_named_at_once_and_nothing_is_recorded(alpha):
    project(alpha, text=GUIDANCE + "- Be quick.\n- Be brief.\n")
    alpha.run("rules", "save", "taken", stdin="Mine.")
    ids = planned(alpha)
    wrong = guard(ids[0], "same", ADD_ALL | {"catches": "git add a"}, {"comand": "ls"})
    others = guard(ids[1], "same", PUSH), guard(ids[2], "taken", PUSH), guard(ids[3], "A B", PUSH), guard(ids[4], "x")
    message = decide(alpha, wrong, *others, status=1)["message"]
    for fault in ("does not catch", "`comand`", "'same' too", "another rule named", "cannot name", "needs `guards`"):
        assert fault in message
    assert alpha.quick("audit", "show")["instructions"] == []


def test_apply_makes_the_chosen_rule_once_and_undo_brings_all_back(alpha):
    shop, ids = decided(alpha)
    assert alpha.quick("audit", "apply", "--plan", "0" * 12, status=1)["error"] == "plan-changed"
    assert alpha.quick("audit", "apply", ids[2], status=2)["error"] == "invalid-args"
    alpha.quick("audit", "apply", "--plan", alpha.quick("audit", "show")["digest"], ids[0])
    assert [alpha.quick("audit", "apply", *again)["run"] for again in ([], [ids[0]])] == [None, None]
    (rule,) = rules(alpha).values()
    assert (rule["text"], rule["repos"], rule["loaded"]) == ("Never run git add -A.", ["example.com/team/shop"], True)
    assert (rule["source"]["file"], rule["source"]["line"]) == ("CLAUDE.md", 3)
    assert text_of(shop / "CLAUDE.md") == GUIDANCE
    (kept,) = alpha.state.glob("audits/*.json")
    assert json.loads(text_of(kept))["rules"] == ["by-name"]
    assert planned(alpha) == []
    alpha.quick("undo", "--yes")
    assert (rules(alpha), planned(alpha)) == ({}, ids)


def test_after_a_no_only_changed_words_come_up_again_unless_asked(alpha):
    shop, ids = decided(alpha)
    alpha.quick("audit", "apply", "--none")
    put(shop / "CLAUDE.md", "\n\n" + GUIDANCE.replace("kind", "frank"))
    (new,) = planned(alpha)
    assert (rules(alpha), planned(alpha, "--again")) == ({}, [*ids[:2], new])


def test_an_instruction_that_changed_is_refused_and_later_named_as_stale(alpha):
    shop, _ = decided(alpha)
    put(shop / "CLAUDE.md", GUIDANCE.replace("Never", "Always"))
    assert (alpha.quick("audit", "apply", status=1)["error"], rules(alpha)) == ("plan-changed", {})
    planned(alpha)
    assert alpha.quick("audit", "apply")["rules"] == ["ask-first"]
    put(shop / "CLAUDE.md", "Be kind.\n")
    assert "rule ask-first" in alpha.run("audit", "plan").stdout


def test_one_run_fills_each_projects_store_and_a_remote_gets_only_what_it_was_chosen_for(alpha, tmp_path):
    alpha.git("init", "--bare", remote := tmp_path / "remote.git", cwd=tmp_path)
    alpha.quick("store", "add", "codeassembly", "--remote", remote)
    alpha.quick("store", "add", "work", "--repos", "example.com/work/*")
    project(alpha, text="Never push the shop.\n")
    project(alpha, "bank", "Never push the bank.\n", "https://example.com/work/bank")
    put(alpha.config / "CLAUDE.md", "Never push mine.\n")
    items = alpha.quick("audit", "plan")["items"]
    decide(alpha, *(guard(item["id"], item["text"][:-1].split()[-1], PUSH) for item in items))
    alpha.quick("audit", "apply")
    stores = {name: rule["store"] for name, rule in rules(alpha).items()}
    assert stores == {"mine": "codeassembly", "shop": "codeassembly", "bank": "work"}
    alpha.quick("store", "sync", status=None)
    sent = alpha.git("log", "--all", "-p", cwd=remote)
    assert ("push mine" in sent, "shop" in sent, "bank" in sent) == (True, False, False)
    alpha.quick("undo", "--yes")
    assert rules(alpha) == {}


def test_replay_takes_a_time_and_a_number_of_examples(alpha):
    ran(alpha, alpha.home, *["git push"] * 12)
    draft = put(alpha.home / "draft.md", f"---\nguards: [{json.dumps(PUSH)}]\n---\nAsk.")
    replay = ["rules", "replay", "--file", draft, "--examples", 11, "--since"]
    counts = [len(alpha.quick(*replay, f"2026-03-02T{time}Z")["rules"][0]["examples"]) for time in ("09:59", "10:01")]
    assert counts == [11, 0]


@posix_only
@pytest.mark.slow
def test_an_apply_killed_at_any_step_is_finished_by_the_next_and_can_be_undone(alpha):
    _, ids = decided(alpha)
    for number in at_every_step(alpha, "kill", ["audit", "apply"]):
        alpha.quick("audit", "apply")
        assert [rule["loaded"] for rule in rules(alpha).values()] == [True, True], number
        assert (len(alpha.quick("history")["runs"]), planned(alpha)) == (1, []), number
        alpha.quick("undo", "--yes")
        assert (rules(alpha), planned(alpha)) == ({}, ids), number


@pytest.mark.slow
def test_a_line_that_was_broken_comes_to_stop_that_call_in_the_real_client(tmp_path):
    host = Host(tmp_path)
    host.install("install")
    shop, ids = decided(host.machine)
    call = [bash("git add -A")]
    put(shop / "new.txt", "Words.")
    host.client("-p", "go", "--allowedTools=Bash", calls=call)
    assert "new.txt" in host.machine.git("ls-files", cwd=shop)
    host.machine.git("reset", cwd=shop)
    shown = host.machine.quick("audit", "show")
    assert (shown["instructions"][0]["id"], shown["instructions"][0]["hits"]) == (ids[0], 1)
    host.machine.run("audit", "apply", "--plan", shown["digest"], ids[0])
    done = host.client("-p", "go", "--allowedTools=Bash", calls=call)
    assert "rule by-name: Never run git add -A." in json.dumps(done["requests"][-1]["messages"])
    assert "new.txt" not in host.machine.git("ls-files", cwd=shop)
