"""The check of what reaches the project that `doctor` is run in."""

from collections.abc import Iterator

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted
from feedback_tools.hosts import projects
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.rules import brief, delivery
from feedback_tools.setup.check_hooks import lacks_only_trust
from feedback_tools.setup.checks import Check, about, passed, warning
from feedback_tools.store.registry import ShortIds


def this_project(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        if not lacks_only_trust(host):
            yield from (about(host, check) for check in _through(env, host))


def _through(env: Env, host: Host) -> Iterator[Check]:
    found = brief.reach(brief.holdings(env, host), projects.project_at(env, env.cwd))
    briefs = host.hooks.briefs_here()
    briefed, rules = 0, found.loaded_rules
    if briefs:
        briefed = len(brief.fitted(found.lessons, ShortIds.of_events(env), brief.room_for_lessons(found)))
        rules = found.rules
    message = f"in this project the agent gets {counted(briefed, 'lesson')} and {counted(len(rules), 'rule')}"
    missed = len(found.lessons) + len(found.rules) + len(found.omitted_rules) - briefed - len(rules)
    if not missed:
        yield passed("reach", message)
    elif briefs:
        yield warning("reach", f"{message}; the brief has no room for {missed:,} more", "/refine-guidance")
    else:
        yield warning("reach", f"{message}; no hook briefs {missed:,} more", "mend the hook, as above")
    if not briefs and (waiting := delivery.needing_the_brief(env)):
        finding = f"no start-up hook brings {counted(len(waiting), 'rule')} for some repositories"
        yield warning("rules", finding, "mend the hook, as above")
