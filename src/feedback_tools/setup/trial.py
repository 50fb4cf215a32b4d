"""What the guards on this machine would do about a call, and why. Nothing is run or written."""

from collections.abc import Iterator
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.guards.decide import Decision, decide
from feedback_tools.guards.folder import pauses_in
from feedback_tools.guards.guard import CONDITIONS, WATCH, Guard, GuardIndex, program_of
from feedback_tools.guards.moment import Kind, Moment
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import EDITED, Session
from feedback_tools.hosts import delivery
from feedback_tools.records.projects import Scope
from feedback_tools.rules import listing
from feedback_tools.rules.listing import State
from feedback_tools.setup.checks import why_unenforced

_UNMET = {
    "with": "it applies only with the argument {}",
    "without": "it does not apply with the argument {}",
    "matches": "`matches` does not find {} in the text",
    "lacks": "`lacks` finds {} in the text",
    "branch": "it applies only on the branch {}",
    "unless-ran": "{} runs first in the same call",
}


@dataclass(frozen=True)
class Verdict:
    rule: str
    acts: bool
    why: str


@dataclass(frozen=True)
class Trial:
    action: str | None
    guards: tuple[Verdict, ...]
    notes: tuple[str, ...]  # why a host may not do as `action` says


def of_command(env: Env, folder: str, command: str) -> Trial:
    return _tried(env, Moment(Kind.CALL, folder=folder, tools=("Bash",), input={"command": command}, command=command))


def of_edit(env: Env, folder: str, file: str, added: str) -> Trial:
    fields = {"file_path": file, "new_string": added}
    return _tried(env, Moment(Kind.CALL, folder=folder, tools=("Edit",), input=fields, edits=((file, added),)))


def _tried(env: Env, call: Moment) -> Trial:
    in_force = delivery.with_guards(env)
    guards = [guard for rule in in_force for guard in rule.compiled()]
    paused = pauses_in(delivery.folder_of_guard_hook(env))
    index, places = GuardIndex(guards), Places(str(env.home), call.folder)
    decision = decide(index, call, _owing(index), places, paused=paused)
    verdicts = [
        _verdict(guard, decision, guard.rule in paused, call, places) for guard in guards if _names(guard, call, places)
    ]
    for listed in listing.list_rules(env, None, None).rules:
        waits = listed.state == State.UNSEEN and not any(map(listed.rule.says_the_same_as, in_force))
        if waits and any(_names(guard, call, places) for guard in listed.rule.compiled()):
            verdicts.append(Verdict(listed.rule.name, False, "its new text waits for: feedback-tools store sync"))
    return Trial(decision.action, tuple(verdicts), tuple(_obstacles(env)))


def _owing(guards: GuardIndex) -> Session:
    """A session in which every check is owed, as an example supposes."""
    return Session([(deed, "") for deed in (EDITED, *sorted(guards.causes - guards.checks))])


def _is_set_off(guard: Guard, call: Moment, places: Places) -> bool:
    index = GuardIndex([guard])
    return any(hit.guard is guard for hit in decide(index, call, _owing(index), places).hits)


def _names(guard: Guard, call: Moment, places: Places) -> bool:
    """Whether its trigger names one of the call's programs, its file or its tool."""
    targets = [program_of(each) if guard.trigger == "command" else each.lstrip("!") for each in guard.targets]
    return _is_set_off(Guard({guard.trigger: targets, "action": WATCH}), call, places)


def _verdict(guard: Guard, decision: Decision, is_paused: bool, call: Moment, places: Places) -> Verdict:
    if not any(hit.guard is guard for hit in decision.hits):
        why = "; ".join(_unmet(guard, call, places)) or "no one command or file meets all its conditions"
    elif guard.action == WATCH:
        why = "it is set off, but only watches"
    elif is_paused:
        why = f"it is paused. To end that: feedback-tools rules resume {guard.rule}"
    elif guard.action != decision.action:
        why = f"it would {guard.action}, but a guard that is stronger comes first"
    else:
        owed = f", while {' or '.join(guard.unless_ran)} is owed in the session" if guard.unless_ran else ""
        return Verdict(guard.rule, True, f"it would {guard.action}{owed}")
    return Verdict(guard.rule, False, why)


def _unmet(guard: Guard, call: Moment, places: Places) -> Iterator[str]:
    """Each part that fails, found by trying the guard with that part alone."""
    bare = {guard.trigger: guard.targets, "action": WATCH}
    if not _is_set_off(Guard(bare), call, places):
        yield f"it guards only {', '.join(guard.targets)}"
        return
    for key in [key for key in CONDITIONS if key in guard.written and key in _UNMET]:
        if not _is_set_off(Guard({**bare, key: guard.written[key]}), call, places):
            wanted = guard.written[key]
            yield _UNMET[key].format(" or ".join(wanted) if isinstance(wanted, list) else wanted)
    for whose, repos in (("its", guard.repos), ("its store's", guard.store_repos)):
        if not _is_set_off(Guard(bare, repos=repos), call, places):
            yield f"by {whose} `repos` it applies only {Scope(repos).describe()}"
    if not _is_set_off(Guard(bare, paths=guard.paths), call, places):
        yield f"by its `paths` it applies only to {', '.join(guard.paths)}"


def _obstacles(env: Env) -> Iterator[str]:
    hosts = delivery.served_hosts(env)
    for check in filter(None, map(why_unenforced, hosts)):
        yield f"{check.message}. To mend that: {check.fix}"
    if not hosts:
        yield "No hooks are installed, so no guard is enforced. To mend that: feedback-tools install"
    if not delivery.guards_are_current(env):
        yield "The guards that the hook reads differ from your rules. To mend that: feedback-tools doctor --fix"
