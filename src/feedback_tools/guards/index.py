"""Guards, arranged once, so that a call meets only those that it could set off."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase

from feedback_tools.guards.call import Call
from feedback_tools.guards.guard import Guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.guards.command import Command


class GuardIndex:
    def __init__(self, guards: Iterable[Guard]) -> None:
        self._guards = list(guards)
        self.checks = {phrase for guard in self._guards for phrase in guard.unless_ran}
        self.causes = {phrase for guard in self._guards for phrase in guard.after}
        guarded = {phrase for guard in self._guards if guard.trigger == "command" for phrase in guard.targets}
        self.phrases = guarded | self.checks | self.causes  # every command that is guarded, or must be noted
        self._programs = set(map(_program_of, guarded))
        self._by_kind_of_call: dict[object, list[Guard]] = {}

    def concerning(self, call: Call, commands: list[Command]) -> list[Guard]:
        """Those whose trigger is this call's tool, program or kind, in their given order."""
        programs = frozenset(command.program for command in commands if command.program in self._programs)
        kind = (call.tool, programs, bool(call.edits), call.reply is None)
        if kind not in self._by_kind_of_call:
            self._by_kind_of_call[kind] = [guard for guard in self._guards if _concerns(guard, call, programs)]
        return self._by_kind_of_call[kind]


def _concerns(guard: Guard, call: Call, programs: frozenset[str]) -> bool:
    match guard.trigger:
        case "command":
            return any(_program_of(phrase) in programs for phrase in guard.targets)
        case "edit":
            return bool(call.edits)
        case "tool":
            return bool(call.tool) and any(fnmatchcase(call.tool, name) for name in guard.targets)
    return call.reply is not None


def _program_of(phrase: str) -> str:
    return posixpath.basename(phrase.split()[0])
