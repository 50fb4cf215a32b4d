"""What each machine owes the agent, worked out from what the user did. It imports nothing of the product.

A machine knows a set of facts, which only grows. A lesson is named by its topic, a word that no other text holds.
"""

from dataclasses import dataclass

EVERYWHERE = "*"


@dataclass(frozen=True, eq=False)
class Told:
    """The user made a correction."""

    topic: str
    project: str
    session: str
    step: int


@dataclass(frozen=True, eq=False)
class Addressed:
    """The user dealt with a lesson by something other than a rule."""

    topic: str
    step: int


@dataclass(frozen=True, eq=False)
class Withdrawn:
    """A retraction or an undo. It can be withdrawn in its turn."""

    facts: frozenset
    step: int


def standing(known):
    """The facts that no standing withdrawal names. A withdrawal names only what came before it."""
    facts = set(known)
    withdrawals = [fact for fact in known if isinstance(fact, Withdrawn)]
    for withdrawal in sorted(withdrawals, key=lambda fact: fact.step, reverse=True):
        if withdrawal in facts:
            facts -= withdrawal.facts
    return facts


def about(known, topic, kind):
    return [fact for fact in standing(known) if isinstance(fact, kind) and fact.topic == topic]


def living(known, project=None):
    """The topics that live, in one project or in any."""
    tellings = [fact for fact in standing(known) if isinstance(fact, Told)]
    return {told.topic for told in tellings if project is None or told.project in (project, EVERYWHERE)}


def is_settled(known, topic):
    """Addressed, and not told again since."""
    last_told = max(told.step for told in about(known, topic, Told))
    return any(fix.step > last_told for fix in about(known, topic, Addressed))


def owed(known, project):
    """The topics that the brief or a loaded rule must give the agent in this project."""
    return {topic for topic in living(known, project) if not is_settled(known, topic)}
