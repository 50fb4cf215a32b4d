"""demo: the whole loop on sample memories, in a temporary home folder."""

import io
import json
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

import click

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.hook import guard
from feedback_tools.hosts.projects import slug_of
from feedback_tools.lessons import listing
from feedback_tools.store import registry
from feedback_tools.store.folder import DEFAULT

_PUSH = "Ask before pushing", "Commit freely, but wait for a yes before any git push."
_MEMORIES = {
    "shop": [_PUSH, ("Seed the test database first", "In this repo, run scripts/seed.sh before the tests.")],
    "blog": [_PUSH, ("Keep commit subjects short", "Write commit subjects in the imperative, under 60 characters.")],
    "api": [_PUSH],
}
_GUARDED_RULE = """\
---
guards:
  - command: git push
    action: ask
---
Ask before any git push.
"""


@dataclass(frozen=True)
class Scene:
    title: str
    action: tuple[str, ...] | str  # our arguments, or a command of the agent's, which is judged and never run
    env: Env


def scenes(outer: Env) -> Iterator[Scene]:
    """The commands to run. Each must have run before the next is asked for."""
    with tempfile.TemporaryDirectory(prefix="feedback-tools-demo-") as folder:
        home = files.real(Path(folder))
        needed = {name: value for name, value in outer.variables.items() if name.upper() in ("PATH", "SYSTEMROOT")}
        variables = {**needed, "HOME": str(home), "USERPROFILE": str(home), "FEEDBACK_TOOLS_MACHINE": "laptop"}
        env = hosts.environment(variables, home / "shop", lambda _: None, outer.progress)
        write_samples(env)
        migrate = ("migrate", "--auto")
        yield Scene("You made the same correction in three projects. Each kept it to itself.", ("list",), env)
        yield Scene("Migrate: lessons go to the store, and the local note stays.", migrate, env)
        yield Scene("A second run changes nothing.", migrate, env)
        yield Scene("Every run can be undone.", ("undo", "--yes"), env)
        yield Scene("So it is safe to migrate for good.", migrate, env)
        yield Scene("The agent forgets nothing: a session in shop starts with this.", ("brief",), env)
        yield Scene("Three memories were one lesson.", ("lessons", "list"), env)
        lesson = listing.rank(env, DEFAULT, listing.Wanted(), page=None).lessons[0].id[-registry.LENGTH :]
        promote = ("lessons", "promote", lesson, "--name", "ask-first", "--body", "Ask before any git push.")
        yield Scene("Make it a rule that every project loads.", promote, env)
        again = ("capture-feedback", "Pushed without asking", "--mistake", "--repeats", lesson)
        yield Scene("If you ever have to say it again...", again, replace(env, session="later"))
        yield Scene("...the lesson comes back as relapsed: its rule did not work.", ("lessons", "list"), env)
        files.write(home / "shop/guarded.md", _GUARDED_RULE.encode())
        yield Scene("So give the rule a guard.", ("rules", "save", "ask-first", "--file", "guarded.md"), env)
        yield Scene("It is part of the rule, on every machine.", ("rules", "show", "ask-first"), env)
        yield Scene("The agent may still mention a push...", "git commit -m 'Ready for git push'", env)
        yield Scene("...but its next relapse is stopped.", "make && git -C ../blog push", env)


def write_samples(env: Env) -> None:
    home, host = env.home, hosts.memories(env)
    for name, memories in _MEMORIES.items():
        (home / name).mkdir()
        folder = host.usual_folder(slug_of(str(home / name)))
        entries = []
        for title, body in memories:
            file = f"feedback_{title.split()[0].lower()}.md"
            header = f"name: {title}\ndescription: {title}\ntype: feedback\noriginSessionId: session-in-{name}"
            files.write(folder / file, f"---\n{header}\n---\n{body}\n".encode())
            entries.append(f"- [{title}]({file})\n")
        files.write(folder / "MEMORY.md", "".join(["# Memory\n\n", *entries]).encode())
        host.note_project(home / name)


@dataclass(frozen=True)
class Step:
    title: str
    command: str
    output: str


@dataclass(frozen=True)
class Played:
    steps: tuple[Step, ...]


def _show(out: Screen, _: Played) -> None:
    out.line("That was a temporary folder, now gone. To begin for real: feedback-tools install")


@click.command()
@reports(_show)
def demo(env: Env) -> Played:
    """See the whole loop on sample memories.

    It runs in a temporary folder, and touches nothing of yours.

    Example: feedback-tools demo
    """
    root, steps = click.get_current_context().find_root(), []
    for scene in scenes(env):
        printed = io.StringIO()
        command = scene.action if isinstance(scene.action, str) else shlex.join(["feedback-tools", *scene.action])
        if not (as_json := wants_json()):
            Screen(env).line((f"# {scene.title}", "cyan"), hang=2)
            Screen(env).line((f"$ {command}", "bold"), hang=4)
        with redirect_stdout(printed) if as_json else nullcontext():
            if isinstance(scene.action, str):
                _put_to_the_hook(scene)
            else:
                root.command.main(scene.action, "feedback-tools", standalone_mode=False, obj=scene.env)
            click.echo()
        steps.append(Step(scene.title, command, printed.getvalue().strip()))
    return Played(tuple(steps))


def _put_to_the_hook(call: Scene) -> None:
    sent = {
        "hook_event_name": "PreToolUse",
        "session_id": "demo",
        "cwd": str(call.env.cwd),
        "tool_name": "Bash",
        "tool_input": {"command": call.action},
    }
    check = guard.Check(str(call.env.state))
    check.judge(json.dumps(sent).encode())
    match check.reply():
        case {"hookSpecificOutput": {"permissionDecisionReason": reason}}:
            Screen(call.env).line(("Stopped until you say yes.", "yellow"))
            Screen(call.env).line(reason)
        case _:
            Screen(call.env).line("The call goes ahead.")
