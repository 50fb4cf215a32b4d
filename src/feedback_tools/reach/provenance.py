"""Which rules and lessons may be published in a project: none that only another owner's projects taught."""

from feedback_tools.base.env import Env
from feedback_tools.reach.reach import or_warn
from feedback_tools.records import rule_texts
from feedback_tools.records.origins import Origin
from feedback_tools.records.project import Project
from feedback_tools.records.rules import Rule
from feedback_tools.records.scope import is_folder
from feedback_tools.rules import accepted
from feedback_tools.rules.accepted import Accepted
from feedback_tools.store import checkouts, owners, registry
from feedback_tools.store.catalog import Catalog, Heading


def rules_to_publish(env: Env, project: Project) -> tuple[list[Rule], int]:
    """Of those that apply there, with the number left out."""
    held = accepted.all_of(env)
    foreign = [each for each in held if _is_foreign(env, project, each)]
    # A shared copy has lost its lessons, but its words still come from them.
    taught_elsewhere = {each.rule.text for each in foreign if each.rule.lessons}
    foreign += [each for each in held if not each.rule.lessons and each.rule.text in taught_elsewhere]
    applying = [each for each in held if each.rule.applies_in(project)]
    rules = [each.rule for each in applying if each not in foreign]
    return rules, len(rule_texts.distinct(each.rule for each in applying)) - len(rule_texts.distinct(rules))


def wording_to_publish(env: Env, project: Project, catalog: Catalog, heading: Heading) -> str | None:
    """A lesson that came up under several owners is given in words that were said under this one, if it has any."""
    lesson = catalog.lesson(heading.id)
    if lesson is None:
        return None
    own = [each for each in lesson.sightings if _is_own(env, project, each.origin)]
    if len(own) == len(lesson.sightings) or any(each.record == lesson.shown.id for each in own):
        return heading.line
    records = {each.record for each in own}
    summaries = [event.summary for event in lesson.events if event.id in records and event.id in lesson.current]
    if summaries:
        return summaries[-1]
    return heading.line if any(each.fingerprint == lesson.shown.fingerprint for each in own) else None


def _is_foreign(env: Env, project: Project, held: Accepted) -> bool:
    """A team's rule is of whoever hosts its store. Lessons that cannot be found could be anyone's."""
    with or_warn(env):
        store = registry.resolve(env, held.store)
        hosted = checkouts.remotes_of(store.path).own if store.team else None
        if hosted and not is_folder(hosted) and not _has_owner_of(project, hosted):
            return True
        if not held.rule.lessons:
            return False
        lessons = Catalog(env, store).lessons_behind(held.rule)
        return not any(_is_own(env, project, each.origin) for lesson in lessons for each in lesson.sightings)
    return bool(held.rule.lessons)


def _is_own(env: Env, project: Project, origin: Origin) -> bool:
    """A folder without a remote is nobody else's."""
    remote = owners.project_of(env, origin).remote
    if remote is None:
        return True
    return project.holds(origin) if remote.partition("/")[0] == owners.UNKNOWN else _has_owner_of(project, remote)


def _has_owner_of(project: Project, remote: str) -> bool:
    """A fork also goes by the name of its upstream."""
    if remote.lower() in map(str.lower, project.remotes):
        return True
    return project.remote is not None and owners.owner_of(remote.lower()) == owners.owner_of(project.remote.lower())
