"""What commands share: reading input, printing a result as text or as JSON, and lines that several print."""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli import screen
from feedback_tools.cli.screen import Screen

if TYPE_CHECKING:
    from feedback_tools.base.redaction import Redaction
    from feedback_tools.intake.destinations import Filled
    from feedback_tools.memories.memory import Skipped
    from feedback_tools.runs.indexes import Mention

R = TypeVar("R")
Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
file_option = click.option("--file", metavar="PATH", help="Read this file instead of stdin.")


class Failure(Problem):
    """A command that failed in part, with the result of the rest."""

    def __init__(self, problem: Problem, fields: dict[str, object]) -> None:
        super().__init__(problem.code, str(problem))
        self.fields = fields


def reports(
    show: Callable[[Screen, R], None], failure: Callable[[R], Problem | None] = lambda _: None
) -> Callable[[Callable[..., R | None]], Command]:
    """Give a command its environment and --json, and print what it returns. `failure` tells a partial failure."""

    def decorate(command: Callable[..., R | None]) -> Command:
        @json_option
        @click.pass_obj
        @functools.wraps(command)
        def run(env: Env, /, as_json: bool, **options: Any) -> None:
            click.get_current_context().meta["as_json"] = as_json
            result = command(env, **options)
            screen.PROGRESS.stop()
            if result is None:
                return
            if not as_json:
                show(Screen(env), result)
            if problem := failure(result):
                raise Failure(problem, _plain(result))
            if as_json:
                screen.print_json({"ok": True, **_plain(result)})

        return run

    return decorate


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("as_json"))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | dict):
        return value
    if isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        return [_plain(element) for element in value]
    fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
    return {_camel(name): _plain(field) for name, field in fields.items()}


@functools.cache
def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and (sys.stdout.isatty() or sys.stderr.isatty()))


def read_input(env: Env, what: str, file: str | None, given: str | None = None, limit: int = files.MAX_BYTES) -> str:
    """Text from an option, a file or stdin, however it was saved."""
    if given is not None:
        if file:
            raise Problem("invalid-args", "give --body or --file, not both.")
        return text.tidy(given)
    data, source = _read_up_to(env, what, file, limit + 1), file or "stdin"
    if len(data) > limit:
        raise Problem("too-large", f"the {what} in {source} is over the limit of {limit >> 20} MB.", "Shorten it.")
    if file in (None, "-"):
        try:
            return text.decode(data, "strict")
        except UnicodeDecodeError:
            raise Problem("invalid-args", "stdin is not UTF-8.", "Send it as UTF-8, or use --file.") from None
    saved = text.as_saved(data)
    if not saved.legible:
        raise Problem("invalid-args", f"{source} is not UTF-8, UTF-16 or Windows-1252.", "Save it as UTF-8.")
    return text.tidy(saved.text)


def _read_up_to(env: Env, what: str, file: str | None, size: int) -> bytes:
    if file and file != "-":
        with open(env.path(file), "rb") as opened:  # may be a pipe, as from <(...)
            return opened.read(size)
    if sys.stdin is None or sys.stdin.isatty():
        raise Problem("invalid-args", f"no {what} was given.", "Pipe it in, or use --file.")
    return sys.stdin.buffer.read(size)


def unreadable(stores: tuple[str, ...]) -> Problem | None:
    message = f"cannot read {', '.join(stores)}. The other memory stores were done; mend this and run again."
    return Problem("unreadable-memory-store", message) if stores else None


def memories(number: int) -> str:
    return counted(number, "feedback memory", "feedback memories")


def show_skipped(out: Screen, skipped: Sequence["Skipped"]) -> None:
    for reason, group in groupby(sorted(skipped, key=lambda each: each.reason), lambda each: each.reason):
        paths = [each.path for each in group]
        out.line((f"Skipped {len(paths)}: ", "yellow"), reason, hang=2)
        for folder, inside in groupby(paths, os.path.dirname):
            names = [os.path.basename(path) for path in inside]
            if out.width:
                out.line((f"{out.path(folder)}{os.sep}\n{', '.join(names)}", "dim"), indent=2)
            else:
                out.line("\n".join(os.path.join(folder, name) for name in names), indent=2)


def show_mentions(out: Screen, mentions: Sequence["Mention"]) -> None:
    if mentions:
        out.line(("These lines still name a removed memory:", "yellow"))
    for folder, group in groupby(mentions, lambda mention: Path(mention.path).parent):
        out.line((out.path(str(folder)), "dim"), indent=2)
        for mention in group:
            out.line(f"{Path(mention.path).name}:{mention.line}", (f" names {mention.memory}", "dim"), indent=4, hang=6)


def with_short_ids(out: Screen, summary: str) -> str:
    """A run's summary, which is stored with whole ids."""
    return re.sub(r"\b[0-9A-Z]{26}\b", lambda found: out.id(found[0]), summary)


def show_run(out: Screen, run: str | None) -> None:
    out.line((f"To take it back: feedback-tools undo {out.run_id(run)}" if run else "Nothing changed.", "dim"))


def show_redacted(out: Screen, count: int) -> None:
    if count:
        out.line((f"Redacted {counted(count, 'secret')}.", "yellow"))


def show_redactions(out: Screen, redactions: Sequence["Redaction"], indent: int = 2) -> None:
    for each in dict.fromkeys(redactions):
        out.line((f"{each.detector}: ", "dim"), each.context, indent=indent, hang=indent + 2)


def show_without_project(out: Screen, count: int) -> None:
    if count:
        out.line((f"The project of {counted(count, 'new lesson')} cannot be found.", "yellow"))
        out.line("To give one a project, once it is recorded: feedback-tools lessons edit ID --project DIR")


def show_filled(out: Screen, stores: Iterable["Filled"], addressed: str) -> None:
    """Says nothing where all goes to the store that was addressed, and may be sent from there."""
    for each in stores:
        if each.store != addressed:
            out.line(f"{counted(each.lessons, 'new lesson')} for store {each.store} instead, by its `repos`.")
        if each.held:
            held = f"{counted(each.held, 'lesson')} in store {each.store} will be held on this machine"
            out.line((held, "yellow"), ", and not sent to its remote.")
