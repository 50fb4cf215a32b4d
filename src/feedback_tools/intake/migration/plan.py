"""The plan: the proposed route of every feedback memory, and the decisions made since."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import files, formats, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories.memory import Skipped
from feedback_tools.memories.stores import MemoryStore

CAPTURE, RETAIN, DELETE = ROUTES = ("capture", "retain", "delete")


@dataclass(frozen=True)
class Decision:
    route: str
    reason: str | None = None
    impact: str | None = None
    mistake: bool = False
    target: str | None = None
    summary: str | None = None
    lesson: str | None = None
    duplicate_of: str | None = None  # an item's id or an event's


RETAINED_BEFORE = Decision(RETAIN, "it was retained in an earlier migration")
A_SUBAGENTS = Decision(RETAIN, "it is a subagent's, and a subagent gets no brief")


@dataclass(frozen=True)
class Match:
    kind: str
    ref: str
    summary: str
    percent: int  # how alike


@dataclass(frozen=True)
class Item:
    """A memory, with its text redacted."""

    id: str
    path: str
    source: MemoryStore
    sha256: str
    name: str
    summary: str
    body: str
    fingerprint: str
    secrets: int
    proposal: Decision
    decision: Decision | None = None
    similar: tuple[Match, ...] = ()
    entry_secrets: int = 0  # in its entry in the index

    @property
    def chosen(self) -> Decision:
        return self.decision or self.proposal


@dataclass(frozen=True)
class Part:
    """What a review page shows of an item: all of it, unless its body is longer than a page."""

    item: str
    start: int
    end: int


@dataclass(frozen=True)
class Plan:
    id: str
    store: str
    items: tuple[Item, ...]
    pages: tuple[tuple[Part, ...], ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    retained_before: int = 0
    set_aside: dict[str, Decision] = field(default_factory=dict)  # for items outside this plan's scope
    applied: bool = False

    @property
    def digest(self) -> str:
        """Changes with any decision, and with every new plan."""
        decided = [(item.id, item.decision) for item in self.items]
        return files.digest(ascii((self.id, decided)).encode())[:12]

    def routes(self) -> dict[str, Decision]:
        """Each item's decision, else its proposal; of exact copies, only one is proposed for capture."""
        routes = {item.id: item.chosen for item in self.items}
        for item in self.items:  # what the store has already is never captured again
            if routes[item.id].route == CAPTURE and item.proposal.duplicate_of:
                routes[item.id] = replace(item.proposal, mistake=routes[item.id].mistake)
        named = {decision.duplicate_of for decision in routes.values()}
        captures = [item for item in self.items if routes[item.id].route == CAPTURE and not item.secrets]
        # A guess to retain yields too, or the next run would find it an exact copy of the new event.
        guesses = [i for i in self.items if i.decision is None and i.proposal.route == RETAIN and not i.secrets]
        guesses = [item for item in guesses if item.proposal not in (RETAINED_BEFORE, A_SUBAGENTS)]
        captures.sort(key=lambda item: (item.decision is None, item.id not in named))
        originals = {item.fingerprint: item for item in reversed(captures)}
        for item in captures + guesses:
            if (original := originals.get(item.fingerprint, item)) is not item:
                reason = f"an exact copy of {original.id}"
                routes[item.id] = Decision(DELETE, reason, mistake=routes[item.id].mistake, duplicate_of=original.id)
        for item_id, decision in routes.items():
            if (target := routes.get(decision.duplicate_of or "")) and target.duplicate_of:
                routes[item_id] = replace(decision, duplicate_of=target.duplicate_of)
        return routes

    def counts(self) -> dict[str, int]:
        chosen = [decision.route for decision in self.routes().values()]
        return {route: chosen.count(route) for route in ROUTES}


def path_of(env: Env) -> Path:
    return env.state / "plan.json"


def save(env: Env, plan: Plan) -> None:
    state.save(path_of(env), plan, formats.PLAN)


def load(env: Env, *, applied_too: bool = False) -> Plan:
    path, next_step = path_of(env), "Make a new one: feedback-tools migrate plan"
    plan = state.load(path, Plan, formats.PLAN, next_step) if path.exists() else None
    if plan is None or (plan.applied and not applied_too):
        raise Problem("no-plan", "there is no pending plan. To make one: feedback-tools migrate plan")
    ids = {item.id for item in plan.items}
    routed = all(item.chosen.route in ROUTES for item in plan.items)
    placed = all(Path(item.path).is_relative_to(item.source.folder) and "\0" not in item.path for item in plan.items)
    if not (routed and placed and ids.issuperset(part.item for page in plan.pages for part in page)):
        raise Problem("damaged-file", f"cannot read {path}: it is damaged. {next_step}")
    return plan


def require_digest(plan: Plan, approved: str | None) -> None:
    if approved is not None and approved.strip() != plan.digest:
        raise Problem(
            "plan-changed",
            "the pending plan is not the one that was approved, so nothing was changed. "
            "Look at it again: feedback-tools migrate show",
        )
