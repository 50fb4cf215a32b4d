"""demo: an audit and a correction, on samples in a temporary home folder."""

import io
import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import click

from feedback_tools import hosts
from feedback_tools.base import clock, files
from feedback_tools.base.env import Env
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.hook import guard
from feedback_tools.hosts.projects import slug_of
from feedback_tools.intake import audit

_INSTRUCTIONS = "# Shop\n\n- Never commit with --no-verify.\n- Use pnpm, not npm.\n"
_GUARDS = {  # as the agent would write them, for each instruction in turn
    "keep-hooks": {"command": "git commit", "with": ["--no-verify", "-n"], "action": "deny"},
    "use-pnpm": {"command": "npm", "action": "deny"},
}
_SESSIONS = (
    ("pnpm test", "git commit --no-verify -m 'Fix the cart'"),
    ("pnpm lint", "git commit -m 'Explain why --no-verify is banned'"),
    ("pnpm test", "git add . && git commit -n -m 'Add coupons'"),
)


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
        _write_samples(env)
        items = audit.make_plan(env, str(env.cwd), again=False).items
        decisions = [
            {"id": item.id, "route": "guard", "name": name, "guards": [entry]}
            for item, (name, entry) in zip(items, _GUARDS.items(), strict=True)
        ]
        audit.decide(env, json.dumps(decisions))
        title = "/audit-guidance writes guards for your CLAUDE.md, and replays past sessions."
        yield Scene(title, ("audit", "show"), env)
        yield Scene("Make the broken one a rule.", ("audit", "apply", items[0].id), env)
        yield Scene("The next time that the agent tries it:", "git commit --no-verify -m 'Fix the tax'", env)
        correction = ("capture-feedback", "Keep commit subjects under 60 characters.", "--everywhere")
        yield Scene("Correct the agent once, in shop...", correction, env)
        yield Scene("...and a session in blog starts with it.", ("brief",), replace(env, cwd=home / "blog"))


def _write_samples(env: Env) -> None:
    files.write(env.cwd / "CLAUDE.md", _INSTRUCTIONS.encode())
    (env.home / "blog").mkdir()
    for day, commands in enumerate(_SESSIONS):
        at = clock.stamp(clock.now() - timedelta(days=len(_SESSIONS) - day))
        lines = []
        for command in commands:
            key = clock.new_id()
            call = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": command}}
            for kind, part in (("assistant", call), ("user", {"type": "tool_result", "tool_use_id": key})):
                line = {"type": kind, "uuid": kind + key, "timestamp": at, "cwd": str(env.cwd)}
                lines.append(json.dumps(line | {"message": {"content": [part]}}) + "\n")
        files.write(hosts.memories(env).projects_root / slug_of(str(env.cwd)) / f"{day}.jsonl", "".join(lines).encode())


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
    """See an audit and a correction, on samples.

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
    from unittest.mock import patch

    sent = {
        "hook_event_name": "PreToolUse",
        "session_id": "demo",
        "cwd": str(call.env.cwd),
        "tool_name": "Bash",
        "tool_input": {"command": call.action},
    }
    check = guard.Check(str(call.env.state))
    with patch.dict(os.environ, call.env.variables, clear=True):  # where the hook looks for the home folder
        check.judge(json.dumps(sent).encode())
    match check.reply():
        case {"hookSpecificOutput": {"permissionDecisionReason": reason}}:
            Screen(call.env).line(("Stopped. The agent is told:", "yellow"))
            Screen(call.env).line(reason)
        case _:
            Screen(call.env).line("The call goes ahead.")
