"""demo."""

import io
import shlex
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass

import click

from feedback_tools.base.env import Env
from feedback_tools.cli.demo_scenes import scenes
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.screen import Screen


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
        command, printed = shlex.join(["feedback-tools", *scene.arguments]), io.StringIO()
        if not (as_json := wants_json()):
            Screen(env).line((f"# {scene.title}", "cyan"), hang=2)
            Screen(env).line((f"$ {command}", "bold"), hang=4)
        with redirect_stdout(printed) if as_json else nullcontext():
            root.command.main(scene.arguments, "feedback-tools", standalone_mode=False, obj=scene.env)
            click.echo()
        steps.append(Step(scene.title, command, printed.getvalue().strip()))
    return Played(tuple(steps))
