"""The plan: the proposed route of every feedback memory, and the decisions made since."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from feedback_tools.base import files, formats, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.intake.migration.items import Decision, Excerpt, Item, Route
from feedback_tools.intake.migration.routes import Routes, settle
from feedback_tools.memories.memory import Skipped

_MAKE_ANOTHER = "Make a new one: feedback-tools migrate plan"


@dataclass(frozen=True)
class Plan:
    id: str
    store: str
    items: tuple[Item, ...]
    pages: tuple[tuple[Excerpt, ...], ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    retained_before: int = 0
    set_aside: dict[str, Decision] = field(default_factory=dict)  # for items outside this plan's scope
    applied: bool = False

    @property
    def digest(self) -> str:
        """Changes with any decision, and with every new plan."""
        decided = ", ".join(f"({item.id!a}, {_digested(item.decision)})" for item in self.items)
        return files.digest(f"({self.id!a}, [{decided}])".encode())[:12]

    def routes(self) -> Routes:
        return settle(self.items)

    def counts(self) -> dict[Route, int]:
        taken = Counter(decision.route for decision in self.routes().values())
        return {route: taken[route] for route in Route}

    def undecided(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.items if item.decision is None)


def _digested(decision: Decision | None) -> str:
    """This text must never change: a digest that one release showed is given back to the next."""
    if decision is None:
        return "None"
    impact = decision.impact.value if decision.impact else None
    return (
        f"Decision(route={decision.route.value!a}, reason={decision.reason!a}, impact={impact!a}, "
        f"mistake={decision.mistake!a}, target={decision.target!a}, summary={decision.summary!a}, "
        f"lesson={decision.lesson!a}, duplicate_of={decision.duplicate_of!a})"
    )


def path_of(env: Env) -> Path:
    return env.state / "plan.json"


def save(env: Env, plan: Plan) -> None:
    state.save(path_of(env), plan, formats.PLAN)


def load(env: Env, *, applied_too: bool = False) -> Plan:
    path = path_of(env)
    if not path.exists():
        raise _no_plan()
    plan = state.load(path, Plan, formats.PLAN, _MAKE_ANOTHER)
    if plan.applied and not applied_too:
        raise _no_plan()
    if not _is_sound(plan):
        raise Problem("damaged-file", f"cannot read {path}: it is damaged.", _MAKE_ANOTHER)
    return plan


def _no_plan() -> Problem:
    return Problem("no-plan", "there is no pending plan.", "To make one: feedback-tools migrate plan")


def _is_sound(plan: Plan) -> bool:
    ids = {item.id for item in plan.items}
    paged = {excerpt.item for excerpt in chain.from_iterable(plan.pages)}
    return paged <= ids and all(map(_lies_in_its_store, plan.items))


def _lies_in_its_store(item: Item) -> bool:
    return Path(item.path).is_relative_to(item.source.folder) and "\0" not in item.path


def require_digest(plan: Plan, approved: str | None) -> None:
    if approved is not None and approved.strip() != plan.digest:
        raise Problem(
            "plan-changed",
            "the pending plan is not the one that was approved, so nothing was changed.",
            "Look at it again: feedback-tools migrate show",
        )
