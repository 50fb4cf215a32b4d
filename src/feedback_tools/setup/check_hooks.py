"""Checks that a host runs our hooks, and that they work."""

import os
from collections.abc import Iterator
from string import Template

from feedback_tools import hosts
from feedback_tools.base import guard_failure
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted
from feedback_tools.hosts import hook_file
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.rules import delivery
from feedback_tools.setup import bundle
from feedback_tools.setup.check_install import path_fix
from feedback_tools.setup.checks import Check, Health, about, passed, warning

_FIX = "feedback-tools doctor --fix"


def start_up_hook(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        if check := _start_up_hook_of(host):
            yield about(host, check)


def guards(env: Env) -> Iterator[Check]:
    rules = delivery.with_guards(env)
    findings = list(_faults_of_guard_hook(env))
    if rules:
        findings += filter(None, map(_why_unenforced, installed_hosts(env)))
    yield from findings or [passed("guards", f"{counted(len(rules), 'rule')} with guards")]


def _faults_of_guard_hook(env: Env) -> Iterator[Check]:
    if not delivery.guards_are_current(env):
        yield Check("guards", Health.FAIL, "the guards that the hook reads differ from your rules", _FIX)
    if failure := guard_failure.read(env.state):
        when, cause = failure
        finding = f"the guard hook failed at {when}, so a call went unchecked: {cause}"
        yield warning("guards", finding, f"once that is mended, or if it was a single odd call: {_FIX}")


def _why_unenforced(host: Host) -> Check | None:
    if not (host.hooks.enforces_guards() or host.hooks.project_plugin_runs() or lacks_only_trust(host)):
        return warning("guards", f"{host.title} does not run the hooks that enforce guards", _step_to_run_hooks(host))
    if any(_missing_program(host, line) for line in host.hooks.registered(host.hooks.guards)):
        return warning(
            "guards", "the guard hook cannot find the program, so no guard is enforced", hosts.install_command(host)
        )
    return None


def grants(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        yield from (warning(grant.name, grant.finding, grant.step) for grant in host.hooks.grants_needed())


def _start_up_hook_of(host: Host) -> Check | None:
    host.hooks.require_valid_settings()
    for line in host.hooks.registered(host.hooks.every):
        if finding := _missing_program(host, line):
            return finding
    if lacks_only_trust(host):
        return None
    if host.hooks.briefs_subagents():
        return passed("hook", "the agent gets the brief at start, and so do its subagents")
    if host.hooks.project_plugin_runs():
        return passed("hook", "the plugin gives the brief in this project, but not in others")
    if host.hooks.brief and all(map(host.hooks.runs, host.hooks.brief)):  # it has no hook for subagents
        return passed("hook", "the agent gets the brief at start")
    if host.hooks.briefs():
        return warning("hook", "the agent gets the brief at start, but its subagents do not", _step_to_run_hooks(host))
    return warning(
        "hook", "no start-up hook runs, so the agent does not see migrated lessons", _step_to_run_hooks(host)
    )


def _step_to_run_hooks(host: Host) -> str:
    return host.hooks.enable_step if hooks_are_off(host) else hosts.install_command(host)


def lacks_only_trust(host: Host) -> bool:
    """The check of grants names that cause once, so the others leave out what follows from it."""
    return (
        host.hooks.awaits_trust()
        and not host.hooks.are_off()
        and all(host.hooks.registered([hook]) for hook in host.hooks.every)
    )


def _missing_program(host: Host, line: str) -> Check | None:
    env = host.env
    if hook_file.is_portable(line):
        finding = f"our hook runs {bundle.program_link(env)}, which is gone"
        return (
            None if bundle.program_for_hooks(env) else Check("hook", Health.FAIL, finding, hosts.install_command(host))
        )
    named = Template(hook_file.program_in(line) or "").safe_substitute(env.variables)
    if not named or "$" in named:  # only the host can tell
        return None
    if not os.path.dirname(named):
        finding = f"our hook runs {named}, which is not on PATH"
        return None if bundle.program_on_path(env) else warning("hook", finding, path_fix(env))
    if env.path(named).exists():
        return None
    fix = f"{hosts.install_command(host)}; if you wrote that line yourself, mend it"
    return Check("hook", Health.FAIL, f"our hook runs {named}, which is gone", fix)


def hooks_are_off(host: Host) -> bool:
    """Whether our hooks are there, and the host's settings keep them from running."""
    return bool(host.hooks.registered(host.hooks.every) or host.hooks.plugin_enabled()) and host.hooks.are_off()
