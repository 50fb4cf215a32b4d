"""All output passes through here, where control characters in anyone's text are made harmless."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import printable, printable_json
from feedback_tools.cli import terminal
from feedback_tools.cli.terminal import Progress

if TYPE_CHECKING:
    from feedback_tools.store.short_ids import ShortIds

Part = str | tuple[str, str]  # text, or text with a style: bold, dim or a colour

PROGRESS = Progress()
clipped = terminal.clipped
_warned: set[str] = set()


class Screen:
    """Wrapped and coloured on a terminal; plain and whole anywhere else."""

    def __init__(self, env: Env | None, stream: TextIO | None = None) -> None:
        self.env = env
        self._stream = stream or sys.stdout
        self.width = terminal.columns(self._stream)

    def line(self, *parts: Part, indent: int = 0, hang: int | None = None, cut: bool = False) -> None:
        """On a terminal, a long line goes on at column `hang`, or with `cut` ends in an ellipsis."""
        margin = indent if hang is None else hang
        styled = [_harmless(part) for part in parts]
        if self.width:
            coloured = not os.environ.get("NO_COLOR")
            terminal.print_wrapped(self._stream, styled, indent=indent, margin=margin, cut=cut, coloured=coloured)
            return
        whole = "".join(text for text, _ in styled).replace("\n", "\n" + " " * margin)
        click.echo((" " * indent + whole).rstrip(" "), file=self._stream)

    def quote(self, text: str, speaker: str = "") -> None:
        """Someone's words, set off so that no line of them can pass for ours."""
        for line in text.split("\n"):
            self.line((f"{speaker}> ", "dim"), line, hang=2)

    def path(self, path: str) -> str:
        return self.env.tilde(Path(path)) if self.env else path

    def id(self, whole: str) -> str:
        """An event's or a lesson's."""
        return self._event_ids.short(whole)

    def run_id(self, whole: str) -> str:
        return self._run_ids.short(whole)

    @cached_property
    def _event_ids(self) -> "ShortIds":
        from feedback_tools.store.short_ids import ShortIds  # loads YAML, which --help does without

        return ShortIds.of_events(self.env) if self.env else ShortIds(())

    @cached_property
    def _run_ids(self) -> "ShortIds":
        from feedback_tools.runs import journal  # slow to load, and most commands show no run
        from feedback_tools.store.short_ids import ShortIds

        return ShortIds(journal.ids_with_captures(self.env) if self.env else ())


def _harmless(part: Part) -> tuple[str, str]:
    text, style = (part, "") if isinstance(part, str) else part
    return printable(text), style


def warn(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        PROGRESS.stop()
        Screen(None, sys.stderr).line(("note: ", "yellow"), message, hang=2)


def error(message: str) -> None:
    PROGRESS.stop()
    Screen(None, sys.stderr).line(("error: ", "red"), message, hang=0)


def confirm(question: str, *, default: bool) -> bool:
    PROGRESS.stop()  # or it would be drawn over the question
    return click.confirm(question, default=default, err=True)


def print_json(value: dict[str, Any]) -> None:
    click.echo(printable_json(value))
