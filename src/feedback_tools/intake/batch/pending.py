"""The pending plan of a command. Each command has a file of its own, so none disturbs another."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem


class Approvable(Protocol):
    @property
    def applied(self) -> bool: ...

    @property
    def digest(self) -> str:
        """Changes with any decision, and with every new plan."""


P = TypeVar("P", bound=Approvable)


@dataclass(frozen=True)
class PlanFile(Generic[P]):
    command: str
    name: str  # in the state folder
    kind: type[P]
    is_sound: Callable[[P], bool]

    def path_of(self, env: Env) -> Path:
        return env.state / self.name

    def save(self, env: Env, plan: P) -> None:
        state.save(self.path_of(env), plan, state.PLAN)

    def load(self, env: Env, *, applied_too: bool = False) -> P:
        path = self.path_of(env)
        make_another = f"Make a new one: feedback-tools {self.command} plan"
        plan = state.load(path, self.kind, state.PLAN, make_another) if path.exists() else None
        if plan is None or (plan.applied and not applied_too):
            raise Problem("no-plan", "there is no pending plan.", f"To make one: feedback-tools {self.command} plan")
        if not self.is_sound(plan):
            raise Problem("damaged-file", f"cannot read {path}: it is damaged.", make_another)
        return plan

    def require_digest(self, plan: P, approved: str | None) -> None:
        if approved is not None and approved.strip() != plan.digest:
            raise Problem(
                "plan-changed",
                "the pending plan is not the one that was approved, so nothing was changed.",
                f"Look at it again: feedback-tools {self.command} show",
            )
