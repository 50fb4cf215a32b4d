"""Lines that several commands print."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.base.text import counted
from feedback_tools.cli.screen import Screen

if TYPE_CHECKING:
    from feedback_tools.intake.batch.destinations import Filled

if TYPE_CHECKING:
    from feedback_tools.base.redaction import Redaction
    from feedback_tools.memories.memory import Skipped
    from feedback_tools.runs.indexes import Mention


def memories(number: int) -> str:
    return counted(number, "feedback memory", "feedback memories")


def show_skipped(out: Screen, skipped: Sequence["Skipped"]) -> None:
    for reason, group in groupby(sorted(skipped, key=lambda each: each.reason), lambda each: each.reason):
        paths = [each.path for each in group]
        out.line((f"Skipped {len(paths)}: ", "yellow"), reason, hang=2)
        for folder, inside in groupby(paths, os.path.dirname):
            names = [os.path.basename(path) for path in inside]
            shown = (
                [out.path(folder) + os.sep, ", ".join(names)] if out.width else [os.path.join(folder, n) for n in names]
            )
            out.line(("\n".join(shown), "dim"), indent=2)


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


def show_filled(out: Screen, stores: Iterable["Filled"], addressed: str) -> None:
    """Says nothing where all goes to the store that was addressed, and may be sent from there."""
    for each in stores:
        if each.store != addressed:
            out.line(f"{counted(each.lessons, 'new lesson')} for store {each.store} instead, by its `repos`.")
        if each.held:
            held = f"{counted(each.held, 'lesson')} in store {each.store} will be held on this machine"
            out.line((held, "yellow"), ", and not sent to its remote.")
