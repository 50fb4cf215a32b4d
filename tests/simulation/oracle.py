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
    at: tuple  # by its machine's clock
    seen: frozenset  # the facts that its machine knew
    inherits: frozenset = frozenset()  # the projects that what it replaced had reached
    may_inherit: frozenset = frozenset()  # those of a replaced rule that may have been gone already
    migrated_knowing: frozenset = frozenset()  # the facts that its machine knew when it recorded a memory


@dataclass(frozen=True, eq=False)
class Addressed:
    """The user dealt with a lesson by something other than a rule."""

    topic: str
    at: tuple
    seen: frozenset


@dataclass(frozen=True, eq=False)
class Deferred:
    """The user said "not now", knowing of the corrections in these sessions."""

    topic: str
    sessions: frozenset


@dataclass(frozen=True, eq=False)
class Withdrawn:
    """A retraction, a change of mind or an undo. It can be withdrawn in its turn."""

    facts: frozenset
    step: int
    sessions: frozenset = frozenset()  # of the corrections that the user took back


def standing(known):
    return _not_withdrawn(known) - in_doubt(known)


def in_doubt(known):
    """Copies of a retracted memory, where neither machine knew of the other's deed. Either outcome is accepted."""
    facts = _not_withdrawn(known)
    withdrawals = [fact for fact in facts if isinstance(fact, Withdrawn)]
    return {
        told
        for told in facts
        if isinstance(told, Told)
        and any(told.session in each.sessions and each not in told.migrated_knowing for each in withdrawals)
    }


def _not_withdrawn(known):
    """The facts that no standing withdrawal names. A withdrawal names only what came before it."""
    facts = set(known)
    withdrawals = [fact for fact in known if isinstance(fact, Withdrawn)]
    for withdrawal in sorted(withdrawals, key=lambda fact: fact.step, reverse=True):
        if withdrawal in facts:
            facts -= withdrawal.facts
    return facts


def about(known, topic, kind):
    return [fact for fact in standing(known) if isinstance(fact, kind) and fact.topic == topic]


def living(known):
    return {fact.topic for fact in standing(known) if isinstance(fact, Told)}


def doubted(known):
    return {told.topic for told in in_doubt(known)}


def ever_withdrawn(known):
    withdrawn = [fact for each in known if isinstance(each, Withdrawn) for fact in each.facts]
    return {fact.topic for fact in withdrawn if isinstance(fact, Told)}


def sessions_of(known, topic):
    return frozenset(told.session for told in about(known, topic, Told))


def reach(known, topic):
    return frozenset(place for told in about(known, topic, Told) for place in (told.project, *told.inherits))


def furthest_reach(known, topic):
    doubtful = {told.project for told in in_doubt(known) if told.topic == topic}
    return reach(known, topic).union(doubtful, *(told.may_inherit for told in about(known, topic, Told)))


def is_settled(known, topic):
    """Addressed, and not told again since."""
    tellings = about(known, topic, Told)
    return any(not any(follows(told, fix) for told in tellings) for fix in about(known, topic, Addressed))


def follows(told, fix):
    """Where neither machine knew of the other's deed, there are only the clocks to go by."""
    return told not in fix.seen and (fix in told.seen or told.at > fix.at)


def closed(known):
    """The topics that were addressed in the knowledge of all their corrections."""
    fixes = [fact for fact in standing(known) if isinstance(fact, Addressed)]
    return {fix.topic for fix in fixes if fix.seen.issuperset(about(known, fix.topic, Told))} - doubted(known)


def owed(known, project):
    """The topics that the brief or a loaded rule must give the agent in this project."""
    here = {topic for topic in living(known) if reach(known, topic) & {project, EVERYWHERE}}
    return {topic for topic in here if not is_settled(known, topic)}


def allowed(known, project):
    """The topics that the brief may hold in this project."""
    return {topic for topic in living(known) | doubted(known) if furthest_reach(known, topic) & {project, EVERYWHERE}}


def put_off(known):
    """The topics that were deferred, and not told again since."""
    deferrals = [fact for fact in standing(known) if isinstance(fact, Deferred)]
    return {each.topic for each in deferrals if sessions_of(known, each.topic) <= each.sessions} - doubted(known)


def due(known):
    """The topics that are ready unless a rule covers them: told twice, never addressed, and not put off as they are."""
    found = set()
    for topic in living(known):
        sessions = sessions_of(known, topic)
        new = sessions.difference(*(each.sessions for each in about(known, topic, Deferred)))
        if len(sessions) > 1 and new and not about(known, topic, Addressed):
            found.add(topic)
    return found
