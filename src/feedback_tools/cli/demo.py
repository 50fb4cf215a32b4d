"""demo."""

import io
import json
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass

import click

from feedback_tools.base.env import Env
from feedback_tools.cli.demo_scenes import AgentCall, scenes
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.hooks import guard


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
        if not (as_json := wants_json()):
            Screen(env).line((f"# {scene.title}", "cyan"), hang=2)
            Screen(env).line((f"$ {scene.command}", "bold"), hang=4)
        with redirect_stdout(printed) if as_json else nullcontext():
            if isinstance(scene, AgentCall):
                _put_to_the_hook(scene)
            else:
                root.command.main(scene.arguments, "feedback-tools", standalone_mode=False, obj=scene.env)
            click.echo()
        steps.append(Step(scene.title, scene.command, printed.getvalue().strip()))
    return Played(tuple(steps))


def _put_to_the_hook(call: AgentCall) -> None:
    sent = {
        "hook_event_name": "PreToolUse",
        "session_id": "demo",
        "cwd": str(call.env.cwd),
        "tool_name": "Bash",
        "tool_input": {"command": call.command},
    }
    match guard.reply_to(json.dumps(sent).encode(), str(call.env.state)):
        case {"hookSpecificOutput": {"permissionDecisionReason": reason}}:
            Screen(call.env).line(("Stopped until you say yes.", "yellow"))
            Screen(call.env).line(reason)
        case _:
            Screen(call.env).line("The call goes ahead.")
