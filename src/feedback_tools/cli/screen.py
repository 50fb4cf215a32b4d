"""All output passes through here, where control characters in anyone's text are made harmless.

rich is slow to import, so only a terminal pays for it.
"""

import os
import re
import sys
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import printable, printable_json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from feedback_tools.store.registry import ShortIds

Part = str | tuple[str, str]  # text, or text with a style: bold, dim or a colour

_QUIET_SECONDS = 0.7
_NEXT_STEP = re.compile(r"(?<=: )feedback-tools [a-z].*$")
_warned: set[str] = set()


class Screen:
    """Wrapped and coloured on a terminal; plain and whole anywhere else."""

    def __init__(self, env: Env | None, stream: TextIO | None = None) -> None:
        self.env = env
        self._stream = stream or sys.stdout
        self.width = columns(self._stream)

    def line(self, *parts: Part, indent: int = 0, hang: int | None = None, cut: bool = False) -> None:
        """On a terminal, a long line goes on at column `hang`, or with `cut` ends in an ellipsis."""
        margin = indent if hang is None else hang
        styled = [(printable(part), "") if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts]
        if self.width:
            _print_wrapped(self._stream, styled, indent=indent, margin=margin, cut=cut)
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
        from feedback_tools.store.registry import ShortIds  # loads YAML, which --help does without

        return ShortIds.of_events(self.env) if self.env else ShortIds(())

    @cached_property
    def _run_ids(self) -> "ShortIds":
        from feedback_tools.runs import journal  # slow to load, and most commands show no run
        from feedback_tools.store.registry import ShortIds

        return ShortIds(journal.ids_with_captures(self.env) if self.env else ())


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


def columns(stream: TextIO) -> int | None:
    """None when the stream is no terminal."""
    try:
        if not stream.isatty():
            return None
        return os.get_terminal_size(stream.fileno()).columns or 80
    except (OSError, ValueError):
        return None


def clipped(text: str, width: int) -> str:
    from rich.text import Text

    line = Text(text)
    line.truncate(max(width, 1), overflow="ellipsis")
    return line.plain


def _print_wrapped(stream: TextIO, parts: list[tuple[str, str]], *, indent: int, margin: int, cut: bool) -> None:
    """The first line starts at column `indent`, and the others at `margin`."""
    from rich.text import Text

    console, text = _console(stream), Text.assemble(*parts)
    text.expand_tabs()
    room = console.width - 1
    if cut:
        text.truncate(max(room - indent, 1), overflow="ellipsis")
    else:
        text = _with_next_step_whole(text, room - margin)
    first = text.wrap(console, max(room - indent, 1))[0]
    rest = text.plain[len(first) :].lstrip(" ").removeprefix("\n")
    _print(console, first, indent)
    if rest:
        for line in text[-len(rest) :].wrap(console, max(room - margin, 1)):
            _print(console, line, margin)


def _with_next_step_whole(text: "Text", room: int) -> "Text":
    """A command that ends a long line gets a line of its own, so that it can be copied."""
    step, last_line = _NEXT_STEP.search(text.plain), text.plain.rpartition("\n")[2]
    if step and len(step[0]) <= room < len(last_line):
        return text[: step.start() - 1] + "\n" + text[step.start() :]
    return text


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=stream, width=columns(stream), color_system=None if os.environ.get("NO_COLOR") else "auto")


def _print(console: "Console", line: "Text", indent: int) -> None:
    line.pad_left(indent)
    line.rstrip()
    console.print(line, soft_wrap=True)


class Progress:
    """Shows the latest step on a terminal, once the work has taken a moment."""

    def __init__(self) -> None:
        self._label = ""
        self._stopped = threading.Event()
        self._drawer: threading.Thread | None = None

    def show(self, label: str) -> None:
        self._label = label
        if self._drawer is None and columns(sys.stderr):
            self._stopped.clear()
            self._drawer = threading.Thread(target=self._draw, daemon=True)
            self._drawer.start()

    def stop(self) -> None:
        if self._drawer:
            self._stopped.set()
            self._drawer.join()
            self._drawer = None

    def _draw(self) -> None:
        if self._stopped.wait(_QUIET_SECONDS):
            return
        from rich.live import Live
        from rich.text import Text

        def label() -> Text:
            return Text(f"{printable(self._label)}…", no_wrap=True, overflow="ellipsis")

        console = _console(sys.stderr)
        with Live(console=console, get_renderable=label, transient=True, redirect_stdout=False, redirect_stderr=False):
            self._stopped.wait()


PROGRESS = Progress()
