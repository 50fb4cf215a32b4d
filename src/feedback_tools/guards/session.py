"""What came before a call in its session, as far as any guard cares."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

EDITED = ""  # a deed that no command can be named as
_EVERY_AGENT = "*"
_KEPT_OF_EACH = 8  # more than one, as the latest may yet be reported as failed


class Session:
    """Never changed in place. `Session(**json.loads(json.dumps(vars(session))))` is an equal one."""

    def __init__(self, deeds: Iterable[Sequence[str]] = (), held: Iterable[Sequence[str]] = ()) -> None:
        # Oldest first: EDITED or a command as a guard names it, and the call whose failure would take it back.
        self.deeds = [(deed, call_id) for deed, call_id in deeds]
        # An agent, and a rule of which it was reminded. With _EVERY_AGENT, a rule that the user has allowed.
        self.held = [(agent, subject) for agent, subject in held]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Session) and vars(self) == vars(other)

    def failed(self, call_id: str) -> Session:
        """Once the host has reported that this call failed. Until then it counts as a success."""
        if not call_id:
            return self
        return Session([(deed, by) for deed, by in self.deeds if by != call_id], self.held)

    def compacted(self, agent: str = "") -> Session:
        """Once this agent has forgotten what it was told."""
        return Session(self.deeds, [(who, subject) for who, subject in self.held if who != agent])

    def did(self, deed: str, call_id: str) -> Session:
        deeds = [*self.deeds, (deed, call_id)]
        alike = [each for each in deeds if each[0] == deed]
        if len(alike) > _KEPT_OF_EACH:
            deeds.remove(alike[0])
        return Session(deeds, self.held)

    def owes(self, commands: Sequence[str], after: Sequence[str]) -> bool:
        """Whether one of `after` ran, or without those a file was edited, and none of `commands` succeeded since."""
        for deed, _ in reversed(self.deeds):
            if deed in commands:
                return False
            if deed in (after or [EDITED]):
                return True
        return False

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
