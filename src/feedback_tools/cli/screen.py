"""All output passes through here, where control characters in anyone's text are made harmless."""

import json
import os
import re
import sys
import threading
import unicodedata
from pathlib import Path
from typing import Any, TextIO

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import printable

Part = str | tuple[str, str]  # text, or text with a style: bold, dim or a colour


class Screen:
    """Wrapped and coloured on a terminal; plain and whole anywhere else."""

    def __init__(self, env: Env | None, stream: TextIO | None = None) -> None:
        self.env = env
        self._stream = stream or sys.stdout
        self.width = _columns(self._stream)
        self._coloured = self.width is not None and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def line(self, *parts: Part, indent: int = 0, hang: int | None = None, cut: bool = False) -> None:
        """On a terminal, a long line goes on at column `hang`, or with `cut` ends in an ellipsis."""
        out, column = " " * indent, indent
        margin = indent if hang is None else hang
        for part in parts:
            text, style = (printable(part), "") if isinstance(part, str) else (printable(part[0]), part[1])
            if self.width and cut:
                text = clipped(text, self.width - column - 1)
            if self.width:
                text, column = _wrapped(text, column, margin, self.width)
            out += self._styled(text.replace("\n", "\n" + " " * margin), style)
        click.echo(out.rstrip(" "), file=self._stream, color=self._coloured)

    def quote(self, text: str) -> None:
        """Someone's words, set off so that no line of them can pass for ours."""
        for line in text.split("\n"):
            self.line(("> ", "dim"), line, hang=2)

    def path(self, path: str) -> str:
        return self.env.tilde(Path(path)) if self.env else path

    def _styled(self, text: str, style: str) -> str:
        if not (style and text and self._coloured):
            return text
        if style in ("bold", "dim"):
            return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
        return click.style(text, fg=style)


def _wrapped(text: str, column: int, margin: int, width: int) -> tuple[str, int]:
    """The text with line breaks between words, and the column at which it ends."""
    wrapped = ""
    for word in re.findall(r"\n| *[^ \n]+| +", text):
        if word == "\n" or (word.strip() and column > margin and column + cells(word) >= width):
            wrapped, column, word = wrapped + "\n", margin, word.lstrip()
        wrapped, column = wrapped + word, column + cells(word)
    return wrapped, column


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def clipped(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    text = text[: max(width, 0)]
    while text and cells(text) >= width:
        text = text[:-1]
    return text + "…" if width > 0 else ""


def _columns(stream: TextIO) -> int | None:
    try:
        return (os.get_terminal_size(stream.fileno()).columns or 80) if stream.isatty() else None
    except (OSError, ValueError):
        return None


class _Progress:
    """Shows the latest step on a terminal, once the work has taken a second."""

    def __init__(self) -> None:
        self._label = ""
        self._shown = False
        self._lock = threading.Lock()
        self._stopped: threading.Event | None = None

    def show(self, label: str) -> None:
        self._label = label
        if self._stopped is None:
            self._stopped = threading.Event()
            if width := _columns(sys.stderr):
                threading.Thread(target=self._draw, args=(self._stopped, width), daemon=True).start()

    def _draw(self, stopped: threading.Event, width: int) -> None:
        stopped.wait(0.7)
        while not stopped.wait(0.1):
            with self._lock:
                if not stopped.is_set():
                    click.echo(f"\r\x1b[K{clipped(printable(self._label) + '…', width - 1)}", nl=False, err=True)
                    self._shown = True

    def stop(self) -> None:
        with self._lock:
            if self._stopped:
                self._stopped.set()
            if self._shown:
                click.echo("\r\x1b[K", nl=False, err=True)
            self._stopped, self._shown = None, False


PROGRESS = _Progress()
_warned: set[str] = set()


def warn(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        PROGRESS.stop()
        Screen(None, sys.stderr).line(("note: ", "yellow"), message, hang=2)


def error(message: str) -> None:
    Screen(None, sys.stderr).line(("error: ", "red"), message, hang=0)


def print_json(value: dict[str, Any]) -> None:
    click.echo(printable(json.dumps(value, ensure_ascii=False)))
