"""What came before a call in its session, as far as any guard cares."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

EDITED = ""  # a deed that no command can be named as
HEARD = " "  # and another: the host has shown that it reports every command's result
START = "start"  # in `after`, the session's own
DONE, FAILED = "", "failed"
# A check whose result is awaited: the call's status will be its own, shared with later commands, another's, or late.
LAST, CHAINED, HIDDEN, BACKGROUND = "last", "chained", "hidden", "background"
_EVERY_AGENT = "*"
_KEPT_OF_EACH = 8  # more than one, as the latest may yet be reported as failed


class Session:
    """Never changed in place. `Session(**json.loads(json.dumps(vars(session))))` is an equal one."""

    def __init__(self, deeds: Iterable[Sequence[str]] = (), held: Iterable[Sequence[str]] = ()) -> None:
        # Oldest first: EDITED or a command as a guard names it, the call whose result is to come, and how it stands.
        self.deeds = [(deed, call_id, state[0] if state else DONE) for deed, call_id, *state in deeds]
        # An agent, and a rule of which it was reminded. With _EVERY_AGENT, a rule that the user has allowed.
        self.held = [(str(agent), str(rule)) for agent, rule in held]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Session) and vars(self) == vars(other)

    def compacted(self, agent: str = "") -> Session:
        """Once this agent has forgotten what it was told."""
        return Session(self.deeds, [(who, subject) for who, subject in self.held if who != agent])

    def did(self, deed: str, call_id: str, state: str = DONE) -> Session:
        deeds = [*self.deeds, (deed, call_id, state)]
        alike = [each for each in deeds if each[0] == deed]
        if len(alike) > _KEPT_OF_EACH:
            deeds.remove(alike[0])
        return Session(deeds, self.held)

    def owes(self, commands: Sequence[str], after: Sequence[str]) -> bool:
        """Whether one of `after` ran, or without those a file was edited, and none of `commands` succeeded since."""
        # Where results are reported, a check without one never ran. Elsewhere it has the benefit of the doubt.
        counting = (DONE,) if self.hears_results else (DONE, LAST, CHAINED, HIDDEN)
        is_undone = False
        for deed, _, state in reversed(self.deeds):
            if deed in commands and state in counting and not is_undone:
                return False
            if deed in (after or [EDITED]) and state != FAILED:
                return True
            is_undone |= deed in commands and state == FAILED
        return START in after

    @property
    def hears_results(self) -> bool:
        return (HEARD, "", DONE) in self.deeds

    def has_held(self, agent: str, subject: str) -> bool:
        return (agent, subject) in self.held

    def holding(self, agent: str, subject: str) -> Session:
        return Session(self.deeds, [*self.held, (agent, subject)])

    @property
    def allowed(self) -> list[str]:
        return [rule for who, rule in self.held if who == _EVERY_AGENT]

    def allowing(self, rules: Iterable[str]) -> Session:
        """With these allowances in place of any earlier ones."""
        session = self.compacted(_EVERY_AGENT)
        for rule in rules:
            session = session.holding(_EVERY_AGENT, rule)
        return session
