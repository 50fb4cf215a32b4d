"""Deciding what the guards do about a moment, live or in a replay."""

from __future__ import annotations

from feedback_tools.guards.checks import after_call, after_report, is_owed
from feedback_tools.guards.guard import ASK, DENY, REMIND, WATCH, Guard, GuardIndex, fits_glob
from feedback_tools.guards.moment import Kind, Moment
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import EDITED, Session
from feedback_tools.guards.triggers import (
    Hit,
    command_hits,
    commands_before,
    commands_naming,
    commands_to_judge,
    fits_example,
    triggered,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from feedback_tools.guards.command import Command

_SWITCHES = ("git checkout", "git switch", "git branch -m", "git branch -M", "git stash branch", "gh pr checkout")
_ALLOWED, _PAUSED = "allowed", "paused"
# Ours, and in force wherever any guard is. No rule can have its name, so it cannot be allowed or paused.
_NO_PAUSING = Guard({"command": "feedback-tools", "action": DENY}, "rules pause")


class Decision:
    def __init__(
        self,
        session: Session,
        hits: Sequence[Hit] = (),
        acting: Sequence[Hit] = (),
        lifted: dict[str, str] | None = None,
    ) -> None:
        self.session = session  # after this moment
        self.hits = hits  # one for each guard that was set off, whether it acts or not
        self.action = acting[0].guard.action if acting else None  # with none, the call goes ahead
        self.guards = list({hit.guard.rule: hit.guard for hit in acting}.values())  # those that act, one to a rule
        self._lifted = lifted or {}  # the rules that the user has lifted, and how

    def action_of(self, hit: Hit) -> str:
        """As the log has it."""
        return WATCH if hit.guard.action == WATCH else self._lifted.get(hit.guard.rule, hit.guard.action)

    def quoted_rules(self) -> str:
        return "\n\n".join(f"The user's rule {guard.rule}: {guard.says.strip()}" for guard in self.guards)

    def for_agent(self, moment: Moment, *, user_is_told: bool = False) -> str:
        """Why it was held back. Unless the host shows the user our message, the agent must pass on the ways past."""
        if _NO_PAUSING in self.guards:
            return "The call was refused. Only the user may pause a rule, from their own shell."
        if moment.kind is Kind.STOP:
            return f"{self.quoted_rules()}\n\nSee to this before you finish, or tell the user why you cannot."
        if self.action == ASK:
            step = "The call was held. Ask the user: it is refused until they allow it."
        elif self.action == DENY:
            step = "The call was refused. Follow the rule; if you cannot, tell the user."
        else:
            step = "The call was held once, to remind you. If it keeps to the rule, make it again."
        if self.action != REMIND and not user_is_told:
            step += f' Only they can lift it, so pass this on: "{self._ways_past()}"'
        return f"{self.quoted_rules()}\n\n{step}"

    def for_user(self) -> str:
        if _NO_PAUSING in self.guards:
            return "feedback-tools: the agent was stopped from pausing a rule. Only you can, from your own shell."
        rules = ", ".join(f"your rule {guard.rule}" for guard in self.guards)
        if self.action == REMIND:
            return f"feedback-tools: the agent was reminded of {rules}"
        return f"feedback-tools: the agent was stopped by {rules}. {self._ways_past()}"

    def _ways_past(self) -> str:
        names = [guard.rule for guard in self.guards]
        prompts = " and ".join(f"`allow {name}`" for name in names)
        pauses = " and ".join(f"`feedback-tools rules pause {name}`" for name in names)
        lines = "the first line" if len(names) == 1 else "the first lines"
        return f"To let it through, send {prompts} as {lines} of your next prompt, or run {pauses} in your own shell."


def decide(
    guards: GuardIndex,
    moment: Moment,
    session: Session,
    places: Places,
    *,
    can_ask: bool = True,
    paused: Container[str] = (),
) -> Decision:
    """The strongest action wins. What a call does is noted in the session, unless the call is held back."""
    if moment.kind is Kind.PROMPT:
        session = after_report(guards, moment, session)
        return Decision(session if moment.agent else session.allowing(_rules_allowed_by(moment.text, guards)))
    if moment.kind is Kind.COMPACTION:
        return Decision(session.compacted(moment.agent))
    if moment.kind is Kind.RESULT:
        return Decision(after_report(guards, moment, session))
    commands = commands_to_judge(guards, moment)
    hits = _hits(guards, moment, commands, session, places)
    if pausing := _pausing_in(moment):
        return Decision(session, [*pausing, *hits], pausing)
    lifted = {hit.guard.rule: _PAUSED for hit in hits if hit.guard.rule in paused}
    lifted |= dict.fromkeys(session.allowed, _ALLOWED)
    in_force = [hit for hit in hits if hit.guard.rule not in lifted]
    acting = [] if moment.sent_back else _strongest(in_force, moment, session)
    action = acting[0].guard.action if acting else None
    if action == REMIND:
        for hit in acting:
            session = session.holding(moment.agent, hit.guard.rule)
    if action is None or (action == ASK and can_ask):
        session = after_call(guards, moment, commands, session)
    return Decision(session, hits, acting, lifted)


def _rules_allowed_by(prompt: str, guards: GuardIndex) -> list[str]:
    """One for each of its opening lines that is `allow NAME` and no more: a call may be held by several rules."""
    rules = []
    for line in prompt.strip().splitlines():
        match line.lower().split():
            case ["allow", name] if name in guards.rules:
                rules.append(name)
            case _:
                break
    return rules


def _pausing_in(call: Moment) -> list[Hit]:
    if "pause" not in call.command or "rules" not in call.command:
        return []
    commands = filter(_pauses_a_rule, commands_naming(["pause"], call.command))
    return [Hit(_NO_PAUSING, " ".join([each.program, *each.arguments]), call.folder) for each in commands][:1]


def _pauses_a_rule(command: Command) -> bool:
    """Our program may be named by a path or a variable, or be a script that is given to an interpreter."""
    words = command.operands if command.family in ("python", "bash") else [command.program, *command.operands]
    if words[1:3] != ["rules", "pause"] or command.has("--help"):
        return False
    program = words[0].rstrip("/").rpartition("/")[2]
    return program.startswith(("feedback-tools", "feedback_tools", "$", "`")) or program in ("src", "__main__.py")


def catches(guard: Guard, example: str) -> bool:
    """Of a command or a text, supposing that the file, tool, scope, branch and session were as the guard asks."""
    if guard.trigger != "command":
        return fits_example(guard, example)
    commands = commands_naming(guard.targets, example)
    owing = Session([(deed, "") for deed in guard.after or [EDITED]])
    for hit in command_hits(guard, Moment(Kind.CALL), commands, Places("~")):
        has_left_branch = guard.branch and _follows_a_switch(hit, commands)
        if not has_left_branch and is_owed(hit, commands, owing):
            return True
    return False


def _hits(guards: GuardIndex, moment: Moment, commands: list[Command], session: Session, places: Places) -> list[Hit]:
    hits = []
    for guard in guards.concerning(moment, [command.program for command in commands]):
        for hit in triggered(guard, moment, commands, places):
            if is_owed(hit, commands, session) and _is_on_branch(hit, commands, places) and _is_in_scope(hit, places):
                hits.append(hit)
                break
    return hits


def _strongest(hits: list[Hit], moment: Moment, session: Session) -> list[Hit]:
    """Those that act. A reminder that this agent has had does not."""
    for action in (DENY, ASK):
        if acting := [hit for hit in hits if hit.guard.action == action]:
            return acting
    return [hit for hit in hits if hit.guard.action == REMIND and not session.has_held(moment.agent, hit.guard.rule)]


def _is_in_scope(hit: Hit, places: Places) -> bool:
    limits = filter(None, (hit.guard.repos, hit.guard.store_repos))
    return all(hit.folder is not None and places.in_scope(repos, hit.folder) for repos in limits)


def _is_on_branch(hit: Hit, commands: list[Command], places: Places) -> bool:
    if not hit.guard.branch:
        return True
    if hit.folder is None or _follows_a_switch(hit, commands):
        return False
    branch = places.branch(hit.folder)
    return branch is not None and any(fits_glob(branch, name) for name in hit.guard.branch)


def _follows_a_switch(hit: Hit, commands: list[Command]) -> bool:
    switches = [command for command in commands_before(hit, commands) if any(map(command.runs, _SWITCHES))]
    return any("--" not in command.arguments[:-1] for command in switches)  # which only restores files
