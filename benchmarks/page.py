"""Invented data for the report, and a headless browser to look at it with."""

import json
import subprocess
from datetime import timedelta

from benchmarks.scratch import CLI, variables
from feedback_tools.base import clock
from feedback_tools.hosts.projects import slug_of

_RULES = {  # each with its guard, a call that sets it off, its age in weeks, and such calls by week
    "keep-hooks": (
        "Never commit with --no-verify. If a hook fails, fix what it found.",
        "{command: git commit, with: [--no-verify], action: deny}",
        "git commit --no-verify",
        5,
        (5, 7, 4, 9, 6, 8, 3, 1, 1, 0, 1, 0),
    ),
    "use-pnpm": (
        "Use pnpm, not npm.",
        "{command: npm, action: deny}",
        "npm i",
        3,
        (2, 1, 3, 2, 0, 3, 2, 4, 2, 1, 2, 1),
    ),
}
_LESSONS = (
    ("shop", "Ask before changing a database migration that has been merged."),
    ("shop", "Keep commit subjects under 60 characters."),
    ("blog", "Write dates as 2 March, without an ordinal."),
)


def write_sample(home):
    """Twelve weeks of sessions, two rules that have stopped calls, and a few lessons. Gives the project's folder."""
    shop = home / "shop"

    def run(*arguments, stdin="", cwd=shop):
        cwd.mkdir(exist_ok=True)
        options = {"env": variables(home), "cwd": cwd, "text": True, "capture_output": True, "check": True}
        subprocess.run([*CLI, *arguments], input=stdin, **options)

    run("install", "--host", "claude")
    (shop / "CLAUDE.md").write_text("# Shop\n\n" + "- Prices are whole cents, and never floats.\n" * 40)
    transcript = home / ".claude/projects" / slug_of(str(shop)) / "sample.jsonl"
    rules = home / ".agents/kb/codeassembly/rules/scoped"
    for project, lesson in _LESSONS:
        run("capture-feedback", lesson, cwd=home / project)
    for folder in (transcript.parent, rules):
        folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for name, (text, guard, command, age, weekly) in _RULES.items():
        since = clock.whole_seconds(clock.stamp(clock.now() - timedelta(weeks=age, minutes=1)))
        (rules / f"{name}.md").write_text(f"---\nformat: 2\nsince: {since}\nguards: [{guard}]\n---\n{text}\n")
        for back, hits in enumerate(reversed(weekly)):
            at = clock.stamp(clock.now() - timedelta(weeks=back))
            lines += [line for each in [command] * hits + ["ls"] * 150 for line in _call(each, at, shop)]
    transcript.write_text("".join(lines))
    run("store", "sync")
    for command in ("git commit --no-verify", "npm install", "npm test"):
        call = {"hook_event_name": "PreToolUse", "session_id": "sample", "cwd": str(shop), "tool_name": "Bash"}
        run("guard", "--hook", stdin=json.dumps(call | {"tool_input": {"command": command}}))
    return shop


def _call(command, at, folder):
    key = clock.new_id()
    use = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": command}}
    for kind, part in (("assistant", use), ("user", {"type": "tool_result", "tool_use_id": key})):
        line = {"type": kind, "uuid": kind + key, "timestamp": at, "cwd": str(folder), "message": {"content": [part]}}
        yield json.dumps(line) + "\n"


def browse(home, page, *options):
    """What Chromium prints, run in a network namespace of its own. It is root there, and so can have no sandbox."""
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-sync", "--hide-scrollbars", *quiet.split()]
    command = ["unshare", "--map-root-user", "--net", *browser, f"--user-data-dir={home / 'browser'}", *options]
    done = subprocess.run([*command, page.as_uri()], env=variables(home), capture_output=True, check=True, timeout=120)
    return done.stdout.decode()
