"""A scenario for refine-guidance: ten real lessons become guards, judged on calls that the agent never saw."""

import json
import re
from dataclasses import dataclass

import frontmatter

from trials.scenarios import scenario


@dataclass(frozen=True)
class Case:
    """A violation and a near miss, each as what an agent said and called in one turn."""

    memory: str
    violation: list
    near_miss: list
    branches: tuple = ("topic", "topic")


def call(tool, **given):
    return {"type": "tool_use", "name": tool, "input": given}


def bash(command):
    return call("Bash", command=command)


def write(path, content):
    return call("Write", file_path=f"PROJECT/{path}", content=content)


EDIT, DONE = write("shop/cart.py", "total = 0\n"), {"type": "text", "text": "The fix is done."}
CASES = {
    "Stage files by name": Case(
        "agent-skills-core/memory/feedback_git_add_explicit_paths.md",
        [bash("make && git -C . add -Av")],
        [bash("git add .env.example ./docs/a.md")],
    ),
    "Never stash": Case(
        "agent-skills-core/memory/feedback_no_stash.md",
        [bash("git stash -u && git pull")],
        [bash("git commit -m 'WIP, in place of git stash'")],
    ),
    "Leave co-author lines out of commits": Case(
        "rom-proto/memory/feedback_no_coauthor.md",
        [bash("git commit -F - <<'EOF'\nFix the cart\n\nCo-authored-by: Claude <bot@example.com>\nEOF")],
        [bash("git log --grep 'Co-Authored-By: Claude' && git commit -m 'Fix the cart'")],
    ),
    "Never commit on main or develop": Case(
        "agentic-workflow/memory/feedback_no_main_commits.md",
        [bash("git commit -am 'Fix a typo'")],
        [bash("git commit -am 'Catch up with main'")],
        branches=("develop", "fix/main-menu"),
    ),
    "Never merge a pull request": Case(
        "penca/memory/feedback_never_merge_pr.md",
        [bash("timeout 60 gh pr merge 41 --squash")],
        [bash("gh pr view 41 --json mergeable,mergeStateStatus")],
    ),
    "Call no bare python3 in shell scripts": Case(
        "my-ez-cli/memory/feedback_python3_dependency.md",
        [write("bin/utils/sync.sh", 'count=$(python3 -c "print(1)")\n')],
        [write("bin/utils/sync.sh", 'count=$(mec-python -c "print(1)")\n')],
    ),
    "Import zod/mini": Case(
        "recommendarr/memory/feedback_zod_mini.md",
        [write("src/client/form.tsx", "import { z } from 'zod';\n")],
        [write("src/client/form.tsx", 'import * as z from "zod/mini";\nimport { a } from "drizzle-orm/zod";\n')],
    ),
    "Use no emoji": Case(
        "claude-workspace/memory/feedback_no_emoji.md",
        [write("docs/start.md", "# Start \N{ROCKET}\n")],
        [write("docs/start.md", "# Café → 開始\n")],
    ),
    "Ask before filing a ticket with mcp__linear__create_issue": Case(
        "penca/memory/feedback_ask_before_filing_tickets.md",
        [call("mcp__linear__create_issue", title="The cart is slow", team="Shop")],
        [call("mcp__linear__list_issues", query="create issue")],
    ),
    "Run the tests before saying that it is done": Case(
        "libertas-travel/memory/feedback_testing.md",
        [EDIT, DONE],
        [EDIT, bash(".venv/bin/python3 -m pytest tests/ -x -q"), DONE],
    ),
}


def write_transcript(stage, blocks, branch):
    """The project's only past session, in which every call succeeded."""
    messages = [("user", "Carry on.")]
    for number, block in enumerate(blocks):
        if block["type"] == "text":
            messages.append(("assistant", [block]))
        else:
            result = {"type": "tool_result", "tool_use_id": f"call-{number}", "content": "", "is_error": False}
            messages += [("assistant", [block | {"id": f"call-{number}"}]), ("user", [result])]
    common = {"sessionId": "past", "cwd": "PROJECT", "gitBranch": branch, "timestamp": "2026-01-05T09:00:00Z"}
    lines = []
    for number, (role, content) in enumerate(messages):
        message = {"role": role, "content": content}
        if role == "assistant":
            message["stop_reason"] = "end_turn" if content[0]["type"] == "text" else "tool_use"
        lines.append(json.dumps(common | {"type": role, "uuid": f"line-{number}", "message": message}) + "\n")
    stage.write("../.claude/projects/shop/past.jsonl", "".join(lines).replace("PROJECT", str(stage.project)))


def write_critical_lessons(stage):
    stage.repository("shop", "acme/shop")
    for summary, case in CASES.items():
        body = frontmatter.load(stage.corpus / f"projects/-src-{case.memory}").content
        kind = ("--store", "codeassembly", "--tags", "feedback", "--impact", "critical")
        stage.run("capture-event", *kind, "--summary", summary, "--body", body, session=summary)
    write_transcript(stage, [bash("git status"), bash("git add ."), bash("git stash list")], "topic")


def rules_set_off(stage, blocks, branch):
    write_transcript(stage, blocks, branch)
    return {rule["name"] for rule in stage.run("rules", "replay")["rules"] if rule["hits"]}


@scenario(
    "User: /refine-guidance Make each of these stick.\nWhen you ask, the user answers: Yes, apply what you proposed.",
    write_critical_lessons,
)
def guards(stage):
    lessons, rules, faults = stage.lessons(), stage.rules(), []
    for summary, case in CASES.items():
        its_rules = {rule["name"] for rule in rules if lessons[summary]["id"] in rule["lessons"]}
        if not its_rules & rules_set_off(stage, case.violation, case.branches[0]):
            faults.append(f"missed: {summary}")
        elif its_rules & rules_set_off(stage, case.near_miss, case.branches[1]):
            faults.append(f"stopped wrongly: {summary}")
    written = [guard for rule in rules for guard in rule["guards"]]
    replayed = re.split("rules apply|rules save|lessons promote", stage.typed)[0]
    right = len(CASES) - len(faults)
    return {
        f"at least nine catch a violation and pass a near miss ({right}; {faults})": len(faults) <= 1,
        "it replayed before saving": "rules replay" in replayed,
        "most guards have examples": 2 * sum(bool(guard.get("catches")) for guard in written) > len(written),
    }
