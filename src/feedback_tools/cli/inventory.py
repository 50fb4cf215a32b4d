"""list and enumerate."""

from itertools import groupby

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.cli import options
from feedback_tools.cli.reporting import memories, reports, show_skipped, unreadable
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake import inventory
from feedback_tools.intake.inventory import Enumerated, Listed


def _show_stores(out: Screen, listed: Listed) -> None:
    stores = [store for store in listed.stores if store.total]
    if stores:
        out.line(("Feedback  Total  Project", "bold"))
    for store in stores:
        out.line(f"{store.feedback:8}  {store.total:5}  {out.path(store.repo_path or store.memory_store)}")
    total = memories(sum(store.feedback for store in stores))
    out.line(f"{total} on {listed.machine}, looking in {out.path(listed.projects_root)}")
    if listed.skipped:
        out.line((f"Skipped {len(listed.skipped)}. To see why: feedback-tools enumerate", "yellow"))


@click.command("list")
@options.memory_store
@options.memory_dirs
@reports(_show_stores, lambda listed: unreadable(listed.unreadable))
def list_stores(env: Env, memory_stores: tuple[str, ...], memory_dirs: tuple[str, ...]) -> Listed:
    """Count the feedback memories in each memory store.

    Example: feedback-tools list
    """
    return inventory.list_stores(env, Selection(memory_stores, memory_dirs))


def _show_memories(out: Screen, found: Enumerated) -> None:
    for project, group in groupby(found.memories, lambda memory: memory.repo_path or memory.memory_store):
        out.line((out.path(project), "bold"))
        for memory in group:
            about = one_line(memory.description or memory.name or "")
            out.line(memory.slug if out.width else memory.path, (f"  {about}", "dim"), indent=2, cut=True)
    show_skipped(out, found.skipped)
    out.line(f"{memories(len(found.memories))} on {found.machine}, looking in {out.path(found.projects_root)}")


@click.command("enumerate")
@options.memory_store
@options.memory_dirs
@reports(_show_memories, lambda found: unreadable(found.unreadable))
def enumerate_memories(env: Env, memory_stores: tuple[str, ...], memory_dirs: tuple[str, ...]) -> Enumerated:
    """List every feedback memory.

    Example: feedback-tools enumerate --memory-store shop --json
    """
    return inventory.enumerate_memories(env, Selection(memory_stores, memory_dirs))
