"""The plan as decisions that a person can edit."""

import textwrap
from collections.abc import Iterator

from feedback_tools.base import yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line, printable
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.migration import review
from feedback_tools.intake.migration.decide import FORM
from feedback_tools.intake.migration.items import ROUTES, Item, MatchKind
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.store.registry import ShortIds


def editable(env: Env, pending: Plan) -> str:
    """For $EDITOR."""
    blocks = [f"# Change a route to {', '.join(ROUTES)}. Other keys: {', '.join(FORM.optional_keys)}.\n"]
    routes, event_ids = pending.routes(Destinations(env, pending.store)), ShortIds.of_events(env)
    for item in pending.items:
        fields = {FORM.spelt(key): value for key, value in vars(routes[item.id]).items()}
        if (original := fields["duplicateOf"]) and original not in routes:
            fields["duplicateOf"] = event_ids.short(original)
        indented = yamltext.dump({"id": item.id, **fields}).replace("\n", "\n  ").rstrip()
        about = "".join(map(_comment, _about(item, event_ids)))
        blocks.append(f"{about}- {indented}\n")
    return "\n".join(blocks)


def _about(item: Item, event_ids: ShortIds) -> Iterator[str]:
    """Enough to route a memory by: what it says, and what is most like it."""
    yield one_line(f"{item.source.label}: {item.summary}", 200)
    if (lead := review.lead(item)) != item.summary:
        yield lead
    if nearest := max(item.similar, key=lambda match: match.percent, default=None):
        ref = event_ids.short(nearest.ref) if nearest.kind is MatchKind.EVENT else nearest.ref
        yield f"Nearest: {nearest.kind} {ref} ({nearest.percent}%): {nearest.summary}"


def _comment(text: str) -> str:
    lines = textwrap.wrap(printable(one_line(text)), 78, subsequent_indent="  ", break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
