"""Taking away what `install` deployed."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import guidance_block
from feedback_tools.hosts.host import HookChange, Host
from feedback_tools.rules import brief, delivery
from feedback_tools.setup import deployment, hook_setup, manifest, program
from feedback_tools.setup.manifest import Manifest
from feedback_tools.store import acceptances


@dataclass(frozen=True)
class Uninstalled:
    removed: tuple[str, ...]
    kept: tuple[str, ...]
    unbriefed: int  # lessons that stop reaching the agent
    unbriefed_rules: int  # likewise; only those for some repositories rely on the hook
    unguarded_rules: int  # those whose guards stop being enforced
    notes: tuple[str, ...]  # what is left for the user to do


def uninstall(env: Env) -> Uninstalled:
    with state.locked(env):
        known = manifest.load(env)
        silenced = _hosts_losing_the_brief(env)
        guards_stop = _guards_will_stop(env)
        lessons = _lessons_briefed(env, silenced)
        outcomes = _remove_hooks(env)
        blocks = _remove_blocks(env)
        deleted, kept = _remove_deployed(env, known)
    rules = delivery.needing_the_brief(env) if silenced else []
    unguarded = acceptances.with_guards(env) if guards_stop else []
    return Uninstalled(
        removed=_named_removals(deleted, outcomes, blocks),
        kept=tuple(map(str, kept)),
        unbriefed=len(lessons),
        unbriefed_rules=len(rules),
        unguarded_rules=len(unguarded),
        notes=tuple(chain.from_iterable(outcome.notes for outcome in outcomes.values())),
    )


def _hosts_losing_the_brief(env: Env) -> list[Host]:
    """A plugin goes on briefing."""
    return [host for host in hosts.every(env) if host.hooks.briefs() and not host.hooks.plugin_enabled()]


def _guards_will_stop(env: Env) -> bool:
    return any(host.hooks.enforces_guards() and not host.hooks.plugin_enabled() for host in hosts.every(env))


def _lessons_briefed(env: Env, by: list[Host]) -> set[str]:
    """In any project."""
    lessons: set[str] = set()
    for host in by:
        for source in brief.holdings(env, host).stores:
            headings = map(source.catalog.heading, source.catalog.ranked())
            lessons.update(heading.id for heading in headings if heading and not source.hides(heading))
    return lessons


def _remove_hooks(env: Env) -> dict[Path, HookChange]:
    """Damaged settings stop us only where they may hold our hooks."""
    outcomes = {}
    for host in hosts.every(env):
        path = host.hooks.file
        if path and (
            host.name == hosts.DEFAULT or host.hooks.registered(host.hooks.every) or guidance_block.is_installed(host)
        ):
            outcomes[path] = hook_setup.change(host, host.hooks.every, wanted=False)
    return outcomes


def _remove_blocks(env: Env) -> list[Path]:
    removed = []
    for path in (path for host in hosts.every(env) for path in host.guidance.block_files):
        try:
            if guidance_block.remove(env, path):
                removed.append(path)
        except (OSError, Problem) as error:
            env.warn(f"our block stays in {path}: {env.explain(error)}")
    return removed


def _remove_deployed(env: Env, known: Manifest) -> tuple[list[Path], list[Path]]:
    """The files that were deleted, and those that stay because the user has edited them."""
    ours = _deployed_here(env, known)
    untouched = list(filter(known.is_untouched, ours))
    edited = list(filter(known.is_edited, ours))
    deployment.remove(env, [path for path in ours if path not in edited])
    return untouched, edited


def _deployed_here(env: Env, known: Manifest) -> list[Path]:
    """What lies in the hosts' present folders, and the link unless another config folder's skills still need it."""
    folders: set[Path | None] = set()
    for host in hosts.every(env):
        folders |= {host.skills_folder, host.guidance.rules_folder}
    elsewhere = [path for path in known.paths if folders.isdisjoint(path.parents)]
    if elsewhere == [program.link(env)]:
        return known.paths
    return [path for path in known.paths if path not in elsewhere]


def _named_removals(deleted: list[Path], outcomes: dict[Path, HookChange], blocks: list[Path]) -> tuple[str, ...]:
    of_hooks = [f"{path} (our hooks)" for path, outcome in outcomes.items() if outcome.status.needs_writing]
    of_blocks = [f"{path} (our block)" for path in blocks]
    return (*map(str, deleted), *of_hooks, *of_blocks)
