"""Wrapping, colour and progress on a terminal. rich is slow to import, so nothing else pays for it."""

import os
import re
import sys
import threading
from typing import TYPE_CHECKING, TextIO

from feedback_tools.base.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_QUIET_SECONDS = 0.7
_NEXT_STEP = re.compile(r"(?<=: )feedback-tools [a-z].*$")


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


def print_wrapped(
    stream: TextIO, parts: list[tuple[str, str]], *, indent: int, margin: int, cut: bool, coloured: bool
) -> None:
    """The first line starts at column `indent`, and the others at `margin`."""
    from rich.text import Text

    console, text = _console(stream, coloured), Text.assemble(*parts)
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


def _console(stream: TextIO, coloured: bool) -> "Console":
    from rich.console import Console

    return Console(file=stream, width=columns(stream), color_system="auto" if coloured else None)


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

        console = _console(sys.stderr, coloured=False)
        with Live(console=console, get_renderable=label, transient=True, redirect_stdout=False, redirect_stderr=False):
            self._stopped.wait()
