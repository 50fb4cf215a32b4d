"""A project's rules, and its own lessons, as Markdown that any agent can read."""

from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, files, markdown
from feedback_tools.base.checkouts import is_folder
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable
from feedback_tools.hosts import delivery, projects
from feedback_tools.records import guard_entries
from feedback_tools.records.projects import Origin, Project
from feedback_tools.records.rules import Rule, distinct, worded
from feedback_tools.rules import brief
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Rewrite, Steps, packed
from feedback_tools.store import owners, registry
from feedback_tools.store.catalog import Catalog, Heading


def rules_to_publish(env: Env, project: Project) -> tuple[list[Rule], int]:
    """Of those that apply there, with the number left out."""
    held = delivery.rules_in_force(env)
    foreign = [each for each in held if _is_foreign(env, project, each)]
    # A shared copy has lost its lessons, but its words still come from them.
    taught_elsewhere = {each.text for each in foreign if each.lessons}
    foreign += [each for each in held if not each.lessons and each.text in taught_elsewhere]
    applying = [each for each in held if each.applies_in(project)]
    rules = [each for each in applying if each not in foreign]
    return rules, len(distinct(applying)) - len(distinct(rules))


def wording_to_publish(env: Env, project: Project, catalog: Catalog, heading: Heading) -> str | None:
    """A lesson that came up under several owners is given in words that were said under this one, if it has any."""
    lesson = catalog.lesson(heading.id)
    if lesson is None:
        return None
    own = [each for each in lesson.sightings if _is_own(env, project, each.origin)]
    records = {each.record for each in own}
    if len(own) == len(lesson.sightings) or lesson.shown.id in records:
        return heading.line
    summaries = [event.summary for event in lesson.events if event.id in records and event.id in lesson.current]
    if summaries:
        return summaries[-1]
    return heading.line if any(each.fingerprint == lesson.shown.fingerprint for each in own) else None


def _is_foreign(env: Env, project: Project, rule: Rule) -> bool:
    """A team's rule is of whoever hosts its store. Lessons that cannot be found could be anyone's."""
    with env.or_warn():
        store = registry.resolve(env, rule.store)
        hosted = checkouts.remotes_of(store.path).own if store.team else None
        if hosted and not is_folder(hosted) and not _has_owner_of(project, hosted):
            return True
        if not rule.lessons:
            return False
        lessons = Catalog(env, store).lessons_behind(rule)
        return not any(_is_own(env, project, each.origin) for lesson in lessons for each in lesson.sightings)
    return bool(rule.lessons)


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


@dataclass(frozen=True)
class Exported:
    text: str
    omitted: int  # the rules that rest only on another owner's projects
    omitted_lessons: int  # those that have only the words that they were given there
    path: str | None = None
    run: str | None = None


def export(env: Env, folder: Path, into: Path | None, *, with_lessons: bool) -> Exported:
    project = projects.project_at(env, folder)
    if into is None:
        return _markdown(env, project, with_lessons=with_lessons)
    with changing(env) as changes:
        exported = _markdown(env, project, with_lessons=with_lessons)
        changes.make("export", f"exported to {env.tilde(into)}", _keeping_block(files.real(into), exported.text))
    for host in hosts.every(env):
        if cut := host.guidance.cut_off_bytes(into):
            env.warn(f"{host.title} will not read the end of {env.tilde(into)}: shorten it by {cut:,} bytes.")
    return replace(exported, path=str(into), run=changes.run)


def _markdown(env: Env, project: Project, *, with_lessons: bool) -> Exported:
    """It may be committed, so it names no store, machine, id or other repository."""
    rules, omitted = rules_to_publish(env, project)
    parts = ["## Rules"] if rules else []
    for rule in distinct(sorted(rules, key=lambda rule: rule.name)):
        parts += [f"### {rule.name}", worded(rule), *_guard_lines(rule)]
    wordings = _lesson_wordings(env, project, rules) if with_lessons else []
    if lines := [f"- {one_line(printable(wording))}" for wording in wordings if wording is not None]:
        parts += ["## Lessons", "Corrections made in this project. They win over any rule.", "\n".join(lines)]
    return Exported(markdown.disarmed("\n\n".join(parts)), omitted, wordings.count(None))


def _guard_lines(rule: Rule) -> list[str]:
    """As an indented block, in which a glob or an expression is not read as Markdown."""
    lines = [f"    {one_line(printable(guard_entries.describe(entry)))}" for entry in rule.guards]
    return ["Where feedback-tools is installed, it checks:", "\n".join(lines)] if lines else []


def _lesson_wordings(env: Env, project: Project, rules: list[Rule]) -> list[str | None]:
    """None for each that must be left out."""
    catalogs = {each: source.catalog for source in brief.sources(env, rules) for each in source.lessons_for(project)}
    lessons = brief.ranked(each for each in catalogs if each.from_here)
    return [wording_to_publish(env, project, catalogs[each], each) for each in lessons]


def _keeping_block(path: Path, text: str) -> Steps:
    old = files.read_if_present(path)
    new = markdown.with_block(path, old or b"", text)
    if new == (old or b""):
        return Steps()
    if len(new) > files.MAX_BYTES:
        raise Problem("too-large", f"{path} would be over the limit of 1 MB. Nothing was changed.", "Shorten it.")
    return Steps(rewrites=(Rewrite(str(path), None if old is None else packed(old), packed(new)),))
